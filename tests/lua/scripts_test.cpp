// Runs each `cases.NAME` of the Lua files beside this one, and tests what only a whole process shows.

#include <sstream>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::ContainsRegex;

const std::string here = GDM_SOURCE "/tests/lua/";

/// "FILE CASE".
std::vector<std::string> cases() {
  const std::string mark = "function cases.";
  std::vector<std::string> found;
  for (const std::string file : {"objects", "training", "library"}) {
    std::istringstream lines(read_file(here + file + ".lua"));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(mark)) found.push_back(file + ' ' + line.substr(mark.size(), line.find('(') - mark.size()));
    }
  }
  return found;
}

class Case : public Workspace, public ::testing::WithParamInterface<std::string> {};

TEST_P(Case, Passes) {
  const Outcome outcome = shell("gdm run '" + here + "check.lua' " + GetParam());
  EXPECT_EQ(outcome.out, "passed\n") << outcome.err;
  EXPECT_EQ(outcome.status, 0);
}

INSTANTIATE_TEST_SUITE_P(Lua, Case, ::testing::ValuesIn(cases()), [](const auto& each) {
  std::string name = each.param;
  std::ranges::replace(name, ' ', '_');
  return name;
});

using Scripts = Workspace;

TEST_F(Scripts, GetTheirArgumentsAndSeed) {
  write("s.lua", "#!/usr/bin/env -S gdm run\nprint(arg[0], gdm.seed, #arg, ...)");
  EXPECT_EQ(shell("gdm run s.lua a fit --seed 7 -- --epochs 2").out, "s.lua\t7\t4\ta\tfit\t--epochs\t2\n");
  EXPECT_EQ(shell("gdm run").status, 2);
}

TEST_F(Scripts, FailWithTheirLineAndOneTraceback) {
  write("s.lua", R"lua(local model = gdm.parse("x ~ normal()")
    local hooks = { on_finish = function(state)
      state:fitted():query("P(y > 1)") end }
    model:fit(gdm.table({ x = { 1, 2 } }), { hooks = hooks }):save("m.json"))lua");
  const Outcome outcome = shell("gdm run s.lua");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("^error: s.lua:3: .*stack traceback.*s.lua:4"));
  EXPECT_EQ(outcome.err.find("traceback"), outcome.err.rfind("traceback"));
  EXPECT_FALSE(std::filesystem::exists(folder / "m.json"));
}

TEST_F(Scripts, StopAtAnInterrupt) {
  write("loop.lua", "while true do pcall(function() while true do end end) end");
  write("fit.lua", R"lua(
    local model = gdm.parse("x ~ normal(mean = linear(z))\nfit sgd(rate = 1e-9, iterations = 1e9, tolerance = 0)")
    model:fit(gdm.table({ x = { 1, 2, 5, 3 }, z = { 1, 2, 3, 4 } })):save("m.json"))lua");
  for (const std::string script : {"loop.lua", "fit.lua"})
    EXPECT_EQ(shell("timeout --preserve-status -k 5 -s INT 0.3 gdm run " + script).status, 130) << script;
  EXPECT_FALSE(std::filesystem::exists(folder / "m.json"));
}

TEST_F(Scripts, FindTheLibraryInAnInstallationThatWasMoved) {
  write("s.lua", "print(select(2, require('gdm.bootstrap')))");
  EXPECT_THAT(shell("cmake --install " GDM_BUILD " --prefix a >log && mv a b && b/bin/gdm run s.lua").out,
              HasSubstr("/b/share/gdm/lua/gdm/bootstrap.lua"));
}

}  // namespace
}  // namespace gdm::test
