// The reports that are for browsers and other programs.
#include <doctest/doctest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/crash.h"
#include "support/schemas.h"

namespace tests {
namespace {

using Json = nlohmann::json;

const std::string markup = "<img src=x onerror=document.title='hit'>\"&amp;`[a](b)";

// A deadlock whose file, function and program all have markup in their names.
const Crash &hostile_crash() {
  static const Crash crash = [] {
    const Path folder = fresh_folder();
    const Path source = folder / (markup + ".c");
    std::filesystem::copy_file(source_file("testdata/faults/hangs.c"), source);
    const Path built =
        build_stoppable("gcc -O2 -I" + quoted(source_file("testdata/faults")), source);
    std::string bytes = read_file(built);
    for (std::size_t at = 0; (at = bytes.find("opposite_order", at)) != std::string::npos;)
      bytes.replace(at, 14, "<b>x</b><hr>\"'");
    write_file(folder / markup, bytes);
    std::filesystem::permissions(folder / markup, std::filesystem::perms::owner_all);
    return Crash(folder / markup, quoted(Path("<b>x</b><hr>\"'")), "STOP_AFTER=700000");
  }();
  return crash;
}

// What a script that is added to the page returns, once the page's own has run.
Json in_browser(const std::string &page, const std::string &script,
                const std::string &options = "") {
  const Path folder = fresh_folder();
  write_file(folder / "page.html", page +
                                       "<script>document.body.textContent = 'RESULT' + "
                                       "encodeURIComponent(JSON.stringify((() => {" +
                                       script + "})())) + '@'</script>");
  const std::string document = output_of(
      "timeout 60 chromium --headless --disable-gpu --disable-quic --no-first-run "
      "--disable-background-networking "
      "--disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND' " +
      std::string(geteuid() == 0 ? "--no-sandbox " : "") + options + " --user-data-dir=" +
      quoted(folder / "profile") + " --dump-dom " + quoted(folder / "page.html") +
      " | python3 -c 'import sys, urllib.parse as p; "
      "print(p.unquote(sys.stdin.read().split(\"RESULT\")[1].split(\"@\")[0]))'");
  return Json::parse(document);
}

const std::string survey = R"(
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shown = () => all('.fold').filter((fold) => !fold.hidden).length;
  const result = {title: document.title, text: document.body.innerText, injected: all('img,b,hr').length,
    scripts: all('script').length, cells: all('.map a').length, nodes: all('svg rect').length, folds: shown(),
    paper: getComputedStyle(document.body).backgroundColor, loaded: performance.getEntriesByType('resource').length};
  document.getElementById('unfold').click();
  result.open = all('.fold[open]').length;
  filter.value = 'NO such words';
  filter.dispatchEvent(new Event('input'));
  result.filtered = shown();
  return result;)";

TEST_SUITE_BEGIN("pipelines");

TEST_CASE("the page shows markup in names as text, and folds and filters, in light and dark") {
  const std::string page = hostile_crash().report("--html");
  const Json light = in_browser(page, survey);
  CHECK(light["title"].get<std::string>().starts_with(markup));
  CHECK(contains(light["text"], "<b>x</b><hr>"));
  CHECK(contains(light["text"], "Likely deadlock"));
  CHECK((light["injected"] == 0 && light["scripts"] == 2 && light["loaded"] == 0));
  CHECK(light["nodes"] >= 4);
  CHECK((light["folds"] >= 2 && light["open"] == light["folds"] && light["filtered"] == 0));
  CHECK(light["paper"] == "rgb(255, 255, 255)");

  const Json dark =
      in_browser(output_of(ompd_core() + " triage --html " + quoted(hostile_crash().core)), survey,
                 "--blink-settings=preferredColorScheme=0");
  CHECK(contains(dark["text"], markup));
  CHECK((dark["injected"] == 0 && dark["folds"] == 1 && dark["filtered"] == 0));
  CHECK(dark["paper"] == "rgb(21, 24, 29)");
}

TEST_CASE("the page works at 2,048 threads") {
  const Crash crash(build("gcc -g -O2 -fopenmp", "arrivals.c"), "threads 2048",
                    "OMP_STACKSIZE=64K MALLOC_ARENA_MAX=1");
  const std::string page = crash.report("--html");
  CHECK(page.size() < 400000);
  CHECK(in_browser(page, survey)["cells"] == 2048);
}

TEST_CASE("Graphviz reads the graphs, which have the cycle and the dependences") {
  const auto edges = [](const std::string &dot) {
    const Path file = fresh_folder() / "graph";
    write_file(file, dot);
    return output_of(
        "dot -Tsvg " + quoted(file) +
        " >/dev/null && gvpr 'E { print($.tail.label, \"|\", $.label, \"|\", $.head.label) }' " +
        quoted(file));
  };
  const std::string waits = edges(hostile_crash().report("--dot waits"));
  CAPTURE(waits);
  CHECK(contains(waits, "lock queue_lock\\n|likely held by|thread 2"));
  CHECK(contains(waits, "lock table_lock\\n|likely held by|thread 1"));
  const std::string tasks =
      edges(Crash(build_witnessed(both_runtimes[0], "tasks.c"), "detach").report("--dot tasks"));
  CHECK((contains(tasks, "|depends on|") && contains(tasks, "|created|")));
}

TEST_CASE("Markdown keeps names as text") {
  const Path file = fresh_folder() / "report.md";
  const Crash crash(build_stoppable(both_runtimes[0], "faults/crashes.c"), "null_read");
  for (const Crash *one : {&hostile_crash(), &crash}) {
    write_file(file, one->report("--markdown"));
    const std::string page =
        output_of("cmark --unsafe " + quoted(file) + " | grep -o '<[a-z0-9]*[ >]' | tr -d '\\n'");
    CHECK(page == "<h3><p><code><pre><code ");
  }
}

TEST_CASE("a Sentry event has the fingerprint, the threads and the debug images") {
  const Crash crash(build_stoppable(both_runtimes[1], "faults/crashes.c"), "null_read");
  const std::string text = crash.report("--sentry");
  CHECK(follows_schema({text, hostile_crash().report("--sentry")}, "sentry"));
  const Json event = Json::parse(text);
  const Json report = Json::parse(crash.report("--json"));
  CHECK(event["fingerprint"] == Json::array({report["signature"]}));
  CHECK(event["threads"]["values"].size() == report["threads"].size());
  const Json &exception = event["exception"]["values"][0];
  CHECK(exception["thread_id"] == report["crash"]["tid"]);
  CHECK(exception["stacktrace"]["frames"].back()["lineno"] ==
        report["findings"][0]["locations"][0]["line"]);
  const Json &image = event["debug_meta"]["images"][0];
  CHECK(image["code_file"] == crash.program.string());
  CHECK(image["debug_id"].get<std::string>() + '\n' ==
        output_of("eu-readelf -n " + quoted(crash.program) +
                  " | python3 -c 'import sys, uuid; "
                  "print(uuid.UUID(bytes_le=bytes.fromhex(sys.stdin.read().split(\"Build "
                  "ID:\")[1].split()[0])[:16]))'"));
}

TEST_CASE("--fail-on sets the exit status by severity, and the report still comes") {
  const auto status = [](const Crash &crash, const std::string &severity) {
    const Output output =
        run(ompd_core() + " inspect --fail-on " + severity + ' ' + quoted(crash.core));
    CHECK_FALSE(output.out.empty());
    return output.status;
  };
  const Crash slow(build_stoppable(both_runtimes[0], "faults/hangs.c"), "endless_iteration",
                   "STOP_AFTER=700000");
  CHECK(status(hostile_crash(), "error") == 3);
  CHECK(status(slow, "error") == 0);
  CHECK(status(slow, "warning") == 3);
}

TEST_CASE(
    "it works as the kernel runs a handler: from a pipe, with no other stream, folder or "
    "environment") {
  const Crash &crash = hostile_crash();
  const Path folder = fresh_folder();
  for (const auto &[command, output] : {std::pair<std::string, Path>("shrink", folder / "core"),
                                        {"inspect --json", folder / "report"}})
    output_of("cd / && cat " + quoted(crash.core) + " | env -i " + ompd_core() + ' ' + command +
              " - --sysroot /proc/self/root -o " + quoted(output) + " >&- 2>&-");
  CHECK(read_file(folder / "report") == crash.report("--json"));
  CHECK(output_of(ompd_core() + " inspect --json " + quoted(folder / "core")) ==
        crash.report("--json"));
}

TEST_CASE("the recipes in the manual give their answers") {
  const Path folder = fresh_folder();
  std::filesystem::create_directory(folder / "cores");
  std::filesystem::copy_file(hostile_crash().core, folder / "cores/core");
  const std::string start =
      "cd " + quoted(folder) + " && PATH=" + quoted(Path(OMPD_CORE_PROGRAM).parent_path()) +
      ":$PATH && sed -n '/^## Recipes/,$p' " + quoted(source_file("docs/pipelines.md"));
  const std::string signature = Json::parse(hostile_crash().report("--json"))["signature"];
  const std::string shell =
      output_of(start + " | sed -n '/^```sh/,/^```$/{//!p}' >recipe && bash -eo pipefail recipe");
  CHECK((contains(shell, signature) && contains(shell, "wait_lock")));
  CHECK(contains(output_of(start + " | sed -n '/^```python/,/^```$/{//!p}' | python3"), signature));
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
