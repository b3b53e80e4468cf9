#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

namespace {

// Names each skipped test with its reason, and ends with the line that CI reads.
class Totals : public doctest::ConsoleReporter {
 public:
  using ConsoleReporter::ConsoleReporter;

  void test_case_skipped(const doctest::TestCaseData &test) override {
    if (!test.m_skip) return;
    ++skipped_;
    s << "skipped: " << test.m_name << ": " << test.m_description << '\n';
  }

  void test_run_end(const doctest::TestRunStats &totals) override {
    ConsoleReporter::test_run_end(totals);
    s << totals.numTestCasesPassingFilters - totals.numTestCasesFailed << " passed, "
      << totals.numTestCasesFailed << " failed";
    if (skipped_ != 0) s << ", " << skipped_ << " skipped";
    s << '\n';
  }

 private:
  int skipped_ = 0;
};

}  // namespace

REGISTER_REPORTER("totals", 1, Totals);
