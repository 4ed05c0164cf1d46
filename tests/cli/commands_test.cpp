#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::Not;

class Commands : public Workspace {
 protected:
  Commands() {
    write("t.csv", RandomTable(200, 0).csv());
    write("bayes.gdm", "y ~ categorical()\nu, v | y ~ normal()\n");
    write("logistic.gdm", "f ~ bernoulli(p = logistic(linear(u, v, g)))\nfit lbfgs()\n");
    EXPECT_EQ(shell("gdm fit bayes.gdm t.csv -o m.json").status, 0);
  }

  void expect_failure(const std::string& command, int status, const std::string& message) {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(outcome.err, ContainsRegex(message)) << command;
  }
};

TEST_F(Commands, BadUsageIsStatusTwo) {
  expect_failure("gdm", 2, "a command is needed");
  expect_failure("gdm predcit m.json t.csv", 2, "did you mean 'predict'");
  expect_failure("gdm fit bayes.gdm t.csv", 2, "--output is required");
  expect_failure("gdm eval m.json t.csv --jsno", 2, "did you mean '--json'");
  expect_failure("gdm eval m.json t.csv --threads 0", 2, "--threads");
  expect_failure("gdm eval m.json t.csv --separator ab", 2, "--separator");
  expect_failure("gdm predict m.json t.csv --abstain 2", 2, "not a probability");
  expect_failure("gdm show m.json --format xml", 2, "xml");
  expect_failure("gdm fit bayes.gdm t.csv -o ./t.csv", 2, "overwrite the input");
}

TEST_F(Commands, BadFilesAreStatusOne) {
  expect_failure("gdm predict m.json absent.csv", 1, "absent.csv");
  expect_failure("gdm predict m.json .", 1, "directory");
  expect_failure("gdm predict bayes.gdm t.csv", 1, "has not been fitted");
  expect_failure("gdm fit m.json t.csv -o n.json", 1, "a fitted file");
  expect_failure("gdm fit bayes.gdm t.csv -o absent/m.json", 1, "cannot write");
  expect_failure("cut -d, -f1-3 t.csv | gdm predict m.json -", 1, "needs a column 'v'");
  expect_failure("gdm predict m.json t.csv > /dev/full", 1, "No space");
  expect_failure("head -c 300 m.json > n.json; gdm show n.json", 1, "cut short");
  expect_failure(R"(sed 's/"version": 1/"version": 2/' m.json > n.json; gdm show n.json)", 1, "newer gdm");
  expect_failure(R"(sed 's/"sd":\[/"sd":[-/' m.json > n.json; gdm show n.json)", 1, "'sd'");
}

TEST_F(Commands, AFailedFitLeavesTheEarlierFile) {
  const std::string before = read_file(folder / "m.json");
  expect_failure("head -1 t.csv | gdm fit bayes.gdm - -o m.json", 1, "no rows");
  expect_failure("ulimit -f 1; gdm fit bayes.gdm t.csv -o m.json", 1, "cannot write");
  EXPECT_EQ(read_file(folder / "m.json"), before);
  EXPECT_THAT(shell("ls -A").out, Not(HasSubstr(".part")));
}

TEST_F(Commands, PredictionNeverLooksAtTheTarget) {
  EXPECT_EQ(shell("sed '2,$s/^./junk/' t.csv | gdm predict m.json - 2>&1").out, shell("gdm predict m.json t.csv").out);
}

TEST_F(Commands, WhereKeepsRowsAndTheirLines) {
  write("few.csv", "id,u,v,g\n007,1,1,p\n008,2,2,q\n009,3,3,p\n");
  EXPECT_EQ(shell("gdm predict m.json few.csv --keep id --where 'g = \"p\" and u > 1' | cut -d, -f1").out, "id\n009\n");
  write("positive.gdm", "log(u - 3) ~ normal()\n");
  expect_failure("gdm fit positive.gdm few.csv --where 'u > 2' -o n.json", 1, "few.csv:4:");
}

TEST_F(Commands, TimingsEndStandardError) {
  EXPECT_THAT(shell("gdm score m.json t.csv --timings").err, ContainsRegex(R"(\{"read": [0-9.]+, "compute": [0-9.]+, "write": [0-9.]+\}
$)"));
}

TEST_F(Commands, ControlCharactersDoNotReachStandardError) {
  write("escape.csv", "u,v\n1,\x1b[2J\n");
  expect_failure("gdm predict m.json escape.csv", 1, R"('\\x1b\[2J')");
}

TEST_F(Commands, EveryHelpHasExamples) {
  for (const std::string command : {"", "check", "fit", "predict", "score", "eval", "sample", "query", "impute", "explain", "show", "plugin list"}) {
    EXPECT_THAT(shell("gdm " + command + " --help").out, HasSubstr("Examples:\n  gdm " + command));
  }
}

TEST_F(Commands, HooksRunInOrderAndCanStopTheFit) {
  write("h.lua", R"(
    local first
    return {
      on_start = function(state) first = state.objective; io.write("start ", state.iteration, "; ") end,
      on_iteration = function(state) io.write(state.iteration, "; "); if state.iteration == 2 then return "stop" end end,
      on_finish = function(state) print(first - 200 * math.log(2) < 1e-9, state.objective < first, state.elapsed >= 0) end,
    })");
  EXPECT_THAT(shell("gdm fit logistic.gdm t.csv --hooks h.lua -o n.json").out,
              ::testing::StartsWith("start 0; 1; 2; true\ttrue\ttrue\nFitted 200 rows by lbfgs in 2 iterations (stopped by a hook)"));
}

TEST_F(Commands, AFaultyHookWritesNoFile) {
  for (const auto& [script, message] : {std::pair{"return { on_finish = function()\n error('boom') end }", "h.lua:2: boom.*traceback"},
                                        {"return {", "h.lua:1:"},
                                        {"return 1", "must return a table"},
                                        {"return { on_iteraton = print }", "did you mean 'on_iteration'"}}) {
    write("h.lua", script);
    expect_failure("gdm fit logistic.gdm t.csv --hooks h.lua -o n.json", 1, message);
    EXPECT_FALSE(std::filesystem::exists(folder / "n.json"));
  }
}

TEST_F(Commands, ABrokenPluginStopsOnlyTheModelsThatNeedIt) {
  ASSERT_EQ(shell("mkdir extra; echo junk > extra/junk.so; cp " GDM_BUILD "/lib*/gdm/plugins/links_logistic.so extra").status, 0);
  EXPECT_EQ(shell("gdm fit bayes.gdm t.csv --plugins extra -o n.json").status, 0);
  EXPECT_THAT(shell("GDM_PLUGIN_PATH=extra gdm plugin list").err, HasSubstr("junk.so' was not loaded"));
  expect_failure("gdm check logistic.gdm --plugins extra", 1, "'logistic' is defined twice");
}

}  // namespace
}  // namespace gdm::test
