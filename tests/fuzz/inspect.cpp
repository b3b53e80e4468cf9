#include <nlohmann/json.hpp>

#include "corefile/input_error.h"
#include "render/json.h"
#include "render/text.h"
#include "snapshot/take_snapshot.h"
#include "target.h"

void fuzz::inspect(const std::string &path) {
  static const auto binaries = inspector::open_binaries();
  try {
    const inspector::Snapshot snapshot =
        inspector::take_snapshot(path, {.with_locals = true, .binaries = binaries});
    const inspector::Diagnosis diagnosis = inspector::diagnose(snapshot);
    std::string json;
    inspector::render_json(snapshot, diagnosis, {},
                           [&json](std::string_view part) { json += part; });
    require(nlohmann::json::accept(json));
    for (const inspector::View &view :
         {inspector::View{}, {true, true, true, true, true, std::nullopt, true}})
      require(inspector::render_text(snapshot, diagnosis.findings, view, {}).find('\x1b') ==
              std::string::npos);
  } catch (const corefile::InputError &) {
    return;
  }
}
