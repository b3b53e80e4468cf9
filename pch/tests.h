#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "standard.h"
