// `gdm plugin new` and `gdm plugin test`, and the errors that broken plugins give.

#include "kit_workspace.hpp"

namespace gdm::test {
namespace {

class Kit : public Workspace {
 protected:
  Kit() {
    write("t.csv", "g,t,x\na,1,0.5\na,2,1.5\na,4,3\nb,3,1\nb,5,4\nb,6,2.5\n");
    std::filesystem::create_directory_symlink(test_plugins, folder / "built");
  }

  void expect_error(const std::string& command, const std::string& pattern) {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_THAT(outcome.out + outcome.err, ::testing::ContainsRegex(pattern)) << command;
  }

  /// The model fails, while one that needs only gdm's own plugins does not.
  void expect_fit_error(const std::string& model, const std::string& plugins, const std::string& pattern) {
    SCOPED_TRACE(model);
    write("m.gdm", model);
    expect_error("gdm fit m.gdm t.csv -o m.json --plugins " + plugins, pattern);
    EXPECT_FALSE(std::filesystem::exists(folder / "m.json"));
    write("own.gdm", "x ~ gamma(mean = exp(linear(t)))");
    EXPECT_EQ(shell("gdm fit own.gdm t.csv -o own.json --plugins " + plugins).status, 0);
  }
};

TEST_F(Kit, ANewProjectBuildsAgainstTheInstalledPackageAndPassesItsTest) {
  const Outcome outcome =
      shell("set -e; cmake --install " GDM_BUILD
            " --prefix installed; installed/bin/gdm plugin new rayleigh\n"
            "sed -i -E 's,^  // ( *static |  +return |\\}),  \\1,' rayleigh/rayleigh.cpp\n"  // its suggestions too
            "cmake -S rayleigh -B b -DCMAKE_PREFIX_PATH=$PWD/installed -DCMAKE_BUILD_TYPE=Debug\n"
            "cmake --build b; ctest --test-dir b --verbose --no-tests=error\n"
            "test -s rayleigh/README.md -a -s installed/share/gdm/syntax/gdm.tmLanguage.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("density rayleigh.*cdf.*1 plugin passed"));
}

TEST_F(Kit, NewRefusesBadAndTakenNames) {
  for (const std::string name : {"''", "../up", "2nd", "a-b", "'a b'"})
    expect_error("gdm plugin new " + name, "cannot name a plugin");
  expect_error("gdm plugin new normal", "the density 'normal' exists");
  expect_error("gdm plugin new gumbel --plugins built/gumbel", "the density 'gumbel' exists");
  expect_error("gdm plugin new test", "reserved by CMake");
  expect_error("gdm plugin new tune", "reserved by the model language");
  expect_error("mkdir mine; gdm plugin new mine", "'mine' exists already");
  expect_error("touch file; gdm plugin new file", "'file' exists already");
  EXPECT_TRUE(std::filesystem::is_empty(folder / "mine"));
}

TEST_F(Kit, TestTakesALibraryOrAFolder) {
  EXPECT_THAT(shell("gdm plugin test built/gumbel/kit_gumbel.so").out, ::testing::EndsWith("1 plugin passed\n"));
  const Outcome nested =
      shell("mkdir -p b/deep; cp built/gumbel/*.so " GDM_BUILD "/lib*/libgdm.so b/deep; gdm plugin test b");
  EXPECT_EQ(nested.status, 0) << nested.out << nested.err;
  expect_error("cp b/deep/kit_gumbel.so b/copy.so; gdm plugin test b", "defined twice.*2 of 2 plugins failed");
  expect_error("mkdir empty; gdm plugin test empty", "there is no plugin in 'empty'");
  expect_error("gdm plugin test absent", "'absent' does not exist");
  expect_error("gdm plugin test t.csv", "FAILED: .*t.csv.*not a shared library");
  expect_error("gdm plugin test built/outdated", "FAILED: .*version");
}

TEST_F(Kit, ALibraryThatCannotBeLoadedIsNamed) {
  ASSERT_EQ(shell("mkdir junk cut dangling; echo junk > junk/a.so; head -c 9000 built/gumbel/*.so > cut/a.so; ln -s "
                  "a.so dangling/a.so")
                .status,
            0);
  expect_fit_error("x ~ gumbel()", "junk", "junk/a.so' was not loaded: it is not a shared library");
  expect_fit_error("x ~ gumbel()", "cut", "cut/a.so' was not loaded: it is cut short");
  expect_fit_error("x ~ gumbel()", "dangling", "dangling/a.so' was not loaded");
  expect_fit_error("x ~ gumbel()", "built/outdated", "kit_outdated.so' was not loaded: it was built with version");
  expect_fit_error("x ~ lost()", "built/faulty", "ThrowsInDescribe of '.*kit_faulty.so' was not loaded: .*type int");
  expect_fit_error("x ~ normal()\nfit lost()", "built/faulty", "ThrowsInSuitability of .* was not loaded: boom");
}

TEST_F(Kit, APluginThatIsNamedTwiceOrMissingIsNamed) {
  ASSERT_EQ(shell("mkdir two; cp built/gumbel/*.so two/a.so; cp two/a.so two/b.so").status, 0);
  expect_fit_error("x ~ gumbel()", "two", "'gumbel' is defined twice, in '.*a.so' and in '.*b.so'");
  ASSERT_EQ(shell("gdm fit m.gdm t.csv -o m.json --plugins built/gumbel").status, 0);
  expect_error("gdm score m.json t.csv", "m.json.*unknown density 'gumbel'.*--plugins DIR");
}

TEST_F(Kit, APluginThatThrowsInAFitIsNamed) {
  const auto expect_named = [&](const std::string& model, const std::string& pattern) {
    expect_fit_error(model, "built/faulty", pattern);
  };
  expect_named("x ~ throws_in_bind()", "'throws_in_bind' failed: boom");
  expect_named("x | g ~ throws_in_estimate()", "'throws_in_estimate' failed: boom");
  expect_named("x ~ throws_in_score()", "'throws_in_score' failed: it threw a value of type int");
  expect_named("x ~ throws_in_score(mean = exp(linear(t)))", "'throws_in_score' failed");
  expect_named("t ~ normal(mean ~ throws_in_score(1))", "'throws_in_score' failed");
  expect_named("t ~ poisson(rate = exp(linear(x)))\nfit throws_in_minimise()", "'throws_in_minimise' failed");
}

TEST_F(Kit, ADensityThatGivesNoNumberInAFitIsNamed) {
  for (const char* model :
       {"x ~ no_number()", "x ~ no_number(mean = exp(linear(t)))",
        "latent c ~ categorical(levels = 2)\nx | c ~ no_number()", "t ~ normal(mean ~ no_number(1))"})
    expect_fit_error(model, "built/faulty", "'no_number'");
}

TEST_F(Kit, APluginThatFailsInAQuestionIsNamed) {
  const auto expect_named = [&](const std::string& density, const std::string& command, const std::string& pattern) {
    write("m.gdm", "x ~ " + density + "(3)");
    expect_error("gdm " + command + " --plugins built/faulty", "'" + density + "'.*" + pattern);
  };
  expect_named("throws_in_score", "score m.gdm t.csv", "type int");
  expect_named("throws_in_score", "sample m.gdm -n 5", "type int");
  expect_named("throws_in_estimate", "query m.gdm 'P(x > 1)'", "boom");
  expect_named("throws_in_estimate", "sample m.gdm -n 5", "no number for a draw");
  expect_named("no_number", "score m.gdm t.csv", "no number");
  expect_named("no_number", "query m.gdm 'E(x)'", "mass");
  expect_named("no_constant", "sample m.gdm -n 5", "mass of 3");
}

}  // namespace
}  // namespace gdm::test
