#include "render/json.h"

#include <array>
#include <nlohmann/json.hpp>

#include "render/words.h"

namespace inspector {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

template <class T>
Json or_null(const std::optional<T> &value) {
  return value ? Json(*value) : Json();
}
Json or_null(const std::string &text) { return text.empty() ? Json() : Json(text); }
Json line_or_null(unsigned line) { return line == 0 ? Json() : Json(line); }

template <class Enum, class... Names>
const char *name_of(Enum value, Names... names) {
  return std::array{names...}.at(static_cast<std::size_t>(value));
}

const char *name_of(Provenance provenance) {
  return name_of(provenance, "read", "inferred", "unknown");
}

template <class Items, class Convert>
Json array_of(const Items &items, Convert convert) {
  Json array = Json::array();
  for (const auto &item : items) array.push_back(convert(item));
  return array;
}

Json location_json(const Location &location) {
  if (!location.known()) return nullptr;
  return {{"file", or_null(location.file)},
          {"line", line_or_null(location.line)},
          {"function", or_null(location.function)}};
}

Json crash_json(const Crash &crash) {
  return {{"signal", crash.signal},
          {"signal_number", crash.signal_number},
          {"tid", crash.tid},
          {"address", crash.address ? Json(hex(crash.address->value)) : Json()},
          {"code", or_null(crash.code)},
          {"sender_pid", or_null(crash.sender_pid)}};
}

Json runtime_json(const Runtime &runtime) {
  return {{"kind", runtime.kind},
          {"path", runtime.path},
          {"version", nullptr},
          {"layout_known", runtime.layout_known}};
}

Json openmp_json(const OpenMpThread &openmp) {
  const bool placed = openmp.region || openmp.idle();
  return {{"thread_num", or_null(openmp.thread_num)},
          {"region", or_null(openmp.region)},
          {"state", openmp.state},
          {"provenance",
           {{"region", name_of(placed ? Provenance::read : Provenance::unknown)},
            {"state",
             name_of(openmp.state == "undefined" ? Provenance::unknown : Provenance::inferred)}}}};
}

Json construct_json(const Construct &construct) {
  return {{"kind", or_null(name_of(construct.kind, "", "parallel", "task"))},
          {"file", or_null(construct.file)},
          {"line", line_or_null(construct.line)}};
}

Json frame_json(const Frame &frame) {
  return {{"pc", hex(frame.pc.value)},
          {"module", or_null(frame.module)},
          {"module_address", frame.module.empty() ? Json() : Json(hex(frame.module_address))},
          {"function", or_null(frame.location.function)},
          {"file", or_null(frame.location.file)},
          {"line", line_or_null(frame.location.line)},
          {"inlined", frame.inlined},
          {"symbol", or_null(frame.symbol)},
          {"construct", frame.construct ? construct_json(*frame.construct) : Json()},
          {"owner", name_of(frame.owner, "program", "runtime", "system")},
          {"signal_trampoline", frame.signal_trampoline},
          {"provenance", name_of(frame.provenance)}};
}

Json stack_json(const Snapshot &snapshot, const Stack &stack) {
  Json frames = array_of(stack.frames, [&](FrameId id) { return frame_json(snapshot.frames[id]); });
  for (const Recursion &recursion : stack.recursions) {
    frames[recursion.start]["recursion"] = {{"frames", recursion.length},
                                            {"count", recursion.count}};
  }
  return {{"frames", std::move(frames)},
          {"end", name_of(stack.end, "complete", "no_unwind_info", "missing_memory", "corrupt",
                          "too_deep")}};
}

Json region_json(const Region &region) {
  return {
      {"parent", or_null(region.parent)},
      {"level", region.level},
      {"active_level", region.active_level},
      {"size", region.size},
      {"location", location_json(region.location)},
      {"runtime", region.runtime},
      {"primary_tid", or_null(region.primary)},
      {"encountering_thread_num", or_null(region.encountering_thread_num)},
      {"provenance",
       {{"team", name_of(Provenance::read)}, {"location", name_of(region.location_provenance)}}}};
}

}  // namespace

std::string render_json(const Snapshot &snapshot) {
  const ProcessFacts &process = snapshot.process;
  Json report;
  report["schema_version"] = schema_version;
  report["process"] = {{"pid", or_null(process.pid)},
                       {"executable", or_null(process.executable)},
                       {"arch", process.arch},
                       {"rank", or_null(process.rank)}};
  report["crash"] = snapshot.crash ? crash_json(*snapshot.crash) : Json();
  report["runtimes"] = array_of(snapshot.runtimes, runtime_json);
  report["threads"] = array_of(snapshot.threads, [&](const Thread &thread) -> Json {
    return {{"tid", thread.tid},
            {"stack", thread.stack},
            {"location",
             thread.place ? location_json(snapshot.frames[*thread.place].location) : Json()},
            {"openmp", thread.openmp ? openmp_json(*thread.openmp) : Json()}};
  });
  report["stacks"] =
      array_of(snapshot.stacks, [&](const Stack &stack) { return stack_json(snapshot, stack); });
  report["regions"] = array_of(snapshot.regions, region_json);
  report["warnings"] = array_of(snapshot.warnings, [](const Warning &warning) -> Json {
    return {{"kind", warning.kind}, {"message", warning.message}};
  });
  // Escaping all but ASCII keeps a name's control characters harmless when the JSON is printed.
  return report.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace inspector
