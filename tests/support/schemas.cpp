#include "support/schemas.h"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "support/crash.h"

namespace tests {
namespace {

// The published schema allows new keys, but a report must have none that it leaves undescribed.
void forbid_other_keys(nlohmann::json &schema) {
  if (schema.contains("properties")) schema["additionalProperties"] = false;
  for (nlohmann::json &part : schema) {
    if (part.is_structured()) forbid_other_keys(part);
  }
}

}  // namespace

bool follows_schema(const std::vector<std::string> &reports, const std::string &name) {
  const Path folder = fresh_folder();
  auto schema = nlohmann::json::parse(output_of(ompd_core() + " schema " + name));
  forbid_other_keys(schema);
  write_file(folder / "schema", schema.dump());
  std::string command = "/usr/bin/python3 -W ignore -m jsonschema " + quoted(folder / "schema");
  for (std::size_t index = 0; index < reports.size(); ++index) {
    write_file(folder / std::to_string(index), reports[index]);
    command += " -i " + quoted(folder / std::to_string(index));
  }
  const Output output = run(command);
  INFO(output.err);
  CHECK((output.status == 0) == output.err.empty());
  return output.status == 0;
}

}  // namespace tests
