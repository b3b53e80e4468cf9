// The installed tree, away from the checkout.
#include <doctest/doctest.h>

#include "support/crash.h"
#include "support/installed.h"

namespace tests {
namespace {

Path sample() { return build("gcc -g -O2 -fopenmp", "sample.c"); }

void check_main_jobs(const Path &prefix) {
  const Crash crash(sample(), "");
  const std::string tool = "cd /; ulimit -c 0; env -i " + quoted(prefix / "bin/ompd-core");
  CHECK(output_of(tool + " inspect " + quoted(crash.core)) == crash.report());
  const std::string recorded = run(tool + " run --record -- " + quoted(sample())).err;
  CHECK(contains(recorded, "What happened just before"));
  CHECK(contains(output_of(tool + " run --record -- /usr/bin/env"), prefix));
}

// What bash offers for the last of these words.
std::string completions(const std::string &words) {
  const Path script = fresh_folder() / "script";
  write_file(script,
             "source " +
                 quoted(installed_tree() / "share/bash-completion/completions/ompd-core.bash") +
                 "\nCOMP_WORDS=(ompd-core " + words + R"()
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _ompd_core ompd-core "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo -n "${COMPREPLY[*]}")");
  return output_of("cd " + quoted(script.parent_path()) + " && bash script");
}

TEST_SUITE_BEGIN("install");

TEST_CASE("the tarball works wherever it is moved, and needs only glibc") {
  const Path moved = fresh_folder() / "with a blank";
  output_of("cp -a " + quoted(installed_tree()) + ' ' + quoted(moved));
  check_main_jobs(moved);
  const std::string libraries =
      output_of("cd " + quoted(moved) + " && ldd bin/* $(find . -name 'libompd*.so') | grep '=>'");
  CHECK(contains(libraries, "libdw"));
  for (const std::string &line : lines_of(libraries)) {
    CAPTURE(line);
    CHECK((contains(line, moved) || contains(line, "libc.so") || contains(line, "libm.so")));
  }
}

TEST_CASE("the Debian package works, and names the libraries that it needs") {
  const Path root = fresh_folder();
  output_of("dpkg-deb -x " + quoted(debian_package()) + ' ' + quoted(root));
  check_main_jobs(root / "usr");
  const std::string depends = output_of("dpkg-deb -f " + quoted(debian_package()) + " Depends");
  for (const char *name : {"libc6", "libdw1", "libelf1", "libzydis"})
    CHECK(contains(depends, name));
  for (const std::string name : {"report", "triage", "sentry"})
    CHECK(read_file(root / "usr/share/ompd-core" / (name + ".schema.json")) ==
          output_of(ompd_core() + " schema " + name));
}

TEST_CASE("a C program builds against libompd through pkg-config") {
  const Path folder = fresh_folder();
  write_file(folder / "tool.c", R"(#include <ompd_extension.h>
    int main(void) { ompd_word_t v = 0; return ompd_get_api_version(&v) || v != 201811; })");
  const std::string found = output_of(
      "cd " + quoted(folder) + " && export PKG_CONFIG_PATH=$(find " + quoted(installed_tree()) +
      " -name pkgconfig) && gcc tool.c $(pkg-config --cflags --libs ompd) && "
      "export LD_LIBRARY_PATH=$(pkg-config --variable=libdir ompd) && ./a.out && ldd a.out");
  CHECK(contains(found, "libompd.so.0 => " + installed_tree().string()));
}

TEST_CASE("the manual page and the completions have every option") {
  const Path share = installed_tree() / "share";
  const Output page =
      run("groff -ww -man -Tascii -P-cbou -rLL=500n " + quoted(share / "man/man1/ompd-core.1"));
  CHECK(page.err == "");
  // This stands in for zsh's own function, which needs a terminal.
  const std::string zsh =
      R"(zsh -fc '_arguments() { print -l -- "$@" }; CURRENT=3; words=(x $1 -); source $0' )" +
      quoted(share / "zsh/site-functions/_ompd-core");
  for (const std::string command : {"inspect", "triage", "merge", "shrink", "run", "schema"}) {
    const std::string by_bash = completions(command + " --") + ' ';
    const std::string by_zsh = output_of(zsh + ' ' + command);
    for (const std::string &option : lines_of(output_of(
             ompd_core() + ' ' + command + " --help | grep -oP '^ +(-., )?\\K--[a-z-]+'"))) {
      INFO(command, " ", option);
      CHECK((contains(page.out, option) && contains(by_bash, option + ' ') &&
             contains(by_zsh, option + '[')));
    }
  }
  CHECK(completions("s") == "shrink schema");
  CHECK(completions("inspect --view t") == "threads tasks");
  CHECK(completions("inspect --json scr") == "script");
  CHECK(completions("schema tr") == "triage");
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
