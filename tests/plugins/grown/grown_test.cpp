// The predictors that grow by themselves: tree, boost and svm.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Not;

std::string rows(const std::string& header, int count, const std::function<std::string(int, Random&)>& row) {
  std::string csv = header + '\n';
  for (int i = 0; i < count; ++i) {
    Random random(7, i);
    csv += row(i, random) + '\n';
  }
  return csv;
}

/// A number with gaps, a category with gaps and a text, which all bear on the class `y`.
std::string mixed_rows(int count) {
  return rows("x,c,t,y", count, [](int, Random& random) {
    const double x = standard_normal(random);
    const auto c = random() % 6;
    const bool is_urgent = random() % 4 == 0;
    const double score = x + static_cast<double>(c % 2) + (is_urgent ? 2 : 0) + 0.3 * standard_normal(random);
    return fmt::format("{},{},{},{}", random() % 10 == 0 ? "" : fmt::to_string(x), c == 5 ? "" : fmt::format("c{}", c),
                       is_urgent ? "call now" : "call later", score < 0 ? "low" : (score < 1.5 ? "mid" : "top"));
  });
}

class Grown : public Workspace {
 protected:
  void skip_without_library(const std::string& model) {
    const std::string message = refusal(model, "x,c,t,y\n1,c,call,a\n2,d,call,b\n");
    if (message.find("install the Debian package lib") != std::string::npos) GTEST_SKIP() << message;
  }
  std::string shown(const Model& model) {
    Engine::save(model, folder / "shown.json");
    return shell("gdm show shown.json").out;
  }
  std::string refusal(const std::string& model, std::string_view csv) {
    return error_of([&] { fit(model, csv); });
  }
};

class EachGrown : public Grown, public ::testing::WithParamInterface<std::string> {
  void SetUp() override { skip_without_library(GetParam()); }
};

TEST_P(EachGrown, LearnsFromEveryKindOfInputAndAnswersAnyRow) {
  const Model model = fit(GetParam(), mixed_rows(600));
  const auto p = predict(model, "x,c,t\n-0.8,c0,later\n-0.8,c0,now\n1,c0,later\n1.2,c1,later\n", "p_low");
  EXPECT_GT(p[0], 0.7);
  EXPECT_LT(std::max({p[1], p[2], p[3]}), 0.2);
  EXPECT_GT(predict(model, "x,c,t\n1.2,c1,later\n", "p_top")[0], 0.6);
  for (const double odd : predict(model, "x,c,t\n,,\n1e308,new,unheard\n-1e308,,now\n", "p_mid")) {
    EXPECT_GT(odd, 0);
    EXPECT_LT(odd, 1);
  }
}

TEST_P(EachGrown, KeepsItsBitsThroughAFileAndOnAnyThreads) {
  const std::string csv = mixed_rows(600);
  const Model model = fit(GetParam(), csv);
  Engine::save(model, folder / "m.json");
  EXPECT_EQ(predict(engine.load(folder / "m.json"), csv, "p_mid"), predict(model, csv, "p_mid"));
  write("m.gdm", GetParam());
  const Outcome outcome =
      shell("gdm fit m.gdm t.csv -o 1.json --threads 1 && gdm fit m.gdm t.csv -o 2.json --threads 4 && cmp [12].json");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, Not(HasSubstr("#iter")));
}

TEST_P(EachGrown, RefusesADamagedStateOrStaysFinite) {
  const std::string csv = mixed_rows(60);
  Model model = fit(GetParam(), csv);
  State& state = model.factors[0].predictors[0][0];
  const State whole = state;
  const auto load = [&] {
    Engine::save(model, folder / "m.json");
    return engine.load(folder / "m.json");
  };
  for (const auto& [name, saved] : whole) {
    state = whole;
    state[name].push_back(0);
    EXPECT_THROW(load(), Error) << name;
    state.erase(name);
    EXPECT_THROW(load(), Error) << name;
    for (const double wrong : {-1.0, 0.5, 3.0, 4e9, 1e308}) {
      for (const std::size_t place : {std::size_t{0}, saved.size() / 2, saved.size() - 1}) {
        state = whole;
        state[name][place] = wrong;
        std::optional<Model> damaged;
        try {
          damaged = load();
        } catch (const Error&) {
          continue;
        }
        EXPECT_THAT(predict(*damaged, csv, "p_mid"), Each(::testing::Ge(0))) << name << ' ' << wrong;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, EachGrown,
                         ::testing::Values("y ~ categorical(p = tree(x, c, words(t), depth = 5, min_rows = 5))",
                                           "y ~ categorical(p = softmax(boost(x, c, words(t), rounds = 30, depth = 3, "
                                           "row_share = 0.8, column_share = 0.8)))",
                                           "y ~ svm(x, c, words(t))"),
                         [](const auto& each) { return (std::array{"tree", "boost", "svm"}[each.index]); });

using Tree = Grown;

TEST_F(Tree, SmoothsLeavesTowardsTheTable) {
  const std::string csv = "x,y\n1,a\n2,a\n3,a\n5,b\n6,b\n";
  // The table's share of b is (2 + 1/2) / 6, and a leaf gets one row of it.
  const std::vector<double> expected = {2.5 / 6 / 4, (2 + 2.5 / 6) / 3};
  for (const char* density : {"categorical", "bernoulli"}) {
    const Model model = fit(fmt::format("y ~ {}(p = tree(x))", density), csv);
    EXPECT_THAT(predict(model, "x\n3.99\n4.01\n", "p_b"), near(expected, 1e-12));
    EXPECT_NEAR(estimate(model, density[0] == 'b' ? "p" : "p[b]", "x > 4"), expected[1], 1e-12);
  }
  EXPECT_THAT(shown(fit("y ~ categorical(p = tree(x))", csv)), HasSubstr("x <= 4 or missing: a 0.896, b 0.104\n"));
}

TEST_F(Tree, SplitsLevelsIntoSubsetsAndSendsTheUnknownWithTheMajority) {
  const std::string csv =
      rows("c,y", 70, [](int i, Random&) { return fmt::format("c{},{}", i % 7, i % 7 % 2 == 1 ? "odd" : "even"); });
  const Model model = fit("y ~ categorical(p = tree(c, depth = 1, smoothing = 0))", csv);
  EXPECT_THAT(predict(model, "c,z\nc0,0\nc1,0\nc4,0\nc5,0\nnew,0\n,0\n", "p_odd"), near({0, 1, 0, 1, 0, 0}, 1e-9));
  EXPECT_THAT(shown(model), HasSubstr("c in {c1, c3, c5}:"));
}

TEST_F(Tree, SendsGapsToTheBetterSide) {
  const std::string model = "y ~ categorical(p = tree(x, depth = 1, smoothing = 0))";
  const std::string questions = "x,z\n1,0\n4,0\n,0\n";
  EXPECT_THAT(predict(fit(model, "x,y\n1,a\n2,b\n3,b\n4,b\n,a\n"), questions, "p_a"), near({1, 0, 1}, 1e-9));
  EXPECT_THAT(predict(fit(model, "x,y\n1,a\n2,a\n3,a\n4,b\n,b\n"), questions, "p_a"), near({1, 0, 0}, 1e-9));
  EXPECT_THAT(predict(fit(model, "x,y\n1,a\n2,a\n3,a\n4,a\n,b\n"), questions, "p_a"), near({1, 1, 0}, 1e-9));
}

TEST_F(Tree, BringsLeavesToTheirMaximum) {
  // The groups' means are 2, 40 and 10,000, and their mean squares about those are 1, 9 and 10,000.
  const std::string csv = rows("x,y", 300, [](int i, Random&) {
    const int x = i < 200 ? 0 : (i < 290 ? 1 : 2);
    return fmt::format("{},{}", x, std::array{2, 40, 10000}[x] + (i % 2 * 2 - 1) * std::array{1, 3, 100}[x]);
  });
  const std::string groups = "x\n0\n1\n2\n";
  for (const char* density : {"normal(mean = {})", "poisson(rate = {})", "gamma(mean = {})"}) {
    const Model model = fit("y ~ " + fmt::format(fmt::runtime(density), "tree(x, smoothing = 0)"), csv);
    EXPECT_THAT(predict(model, groups, "y"), near({2, 40, 10000}, 1e-3)) << density;
  }
  const Model both = fit("y ~ normal(mean = tree(x, smoothing = 0), sd = tree(x, smoothing = 0))", csv);
  EXPECT_THAT(predict(both, groups, "sd"), near({1, 3, 100}, 1e-3));
  EXPECT_THAT(notes.text, Not(HasSubstr("still moving")));
}

TEST_F(Tree, KeepsARateOfZerosAboveZero) {
  const std::string csv = rows("x,y", 40, [](int i, Random&) { return i < 20 ? "0,0" : "1,4"; });
  const double rate = predict(fit("y ~ poisson(rate = tree(x))", csv), "x\n0\n", "y")[0];
  EXPECT_NEAR(20 * rate, std::log(2 / rate) / 10, 1e-5);  // where the likelihood's slope meets the prior's
}

TEST_F(Tree, TakesAWeightAsRepeatedRowsInAnyUnits) {
  const auto csv = [](bool repeats, double unit, double origin) {
    return rows("x,z,w,k,y", 1500, [&](int i, Random& random) {
      const double x = random.uniform();
      const auto z = random() % 3;
      const double y = std::sin(6 * x) + static_cast<double>(z) + standard_normal(random);
      const int weight = 1 + i % 3;
      const std::string row = fmt::format("{},{},{},{},{}", origin + unit * x, z, repeats ? 1 : weight,
                                          y > 1 ? "a" : "b", origin + unit * y);
      return fmt::to_string(fmt::join(std::vector(repeats ? weight : 1, row), "\n"));
    });
  };
  const std::string plain = csv(false, 1, 0);
  const std::string classes = "weight w\nk ~ categorical(p = tree(x, z))";
  const std::vector<double> p = predict(fit(classes, plain), plain, "p_a");
  EXPECT_THAT(predict(fit(classes, csv(true, 1, 0)), plain, "p_a"), near(p, 1e-12));
  EXPECT_THAT(predict(fit(classes, csv(false, 1e3, 1e9)), csv(false, 1e3, 1e9), "p_a"), near(p, 1e-12));

  const std::string numbers = "weight w\ny ~ normal(mean = tree(x, z))";
  const std::vector<double> means = predict(fit(numbers, plain), plain, "y");
  EXPECT_THAT(predict(fit(numbers, csv(true, 1, 0)), plain, "y"), near(means, 1e-6));
  std::vector<double> tiny = predict(fit(numbers, csv(false, 1e-9, 0)), csv(false, 1e-9, 0), "y");
  for (double& mean : tiny) mean *= 1e9;
  EXPECT_THAT(tiny, near(means, 1e-6));
}

TEST_F(Tree, KeepsToMinRowsAndMinGain) {
  const std::string csv = "x,y\n1,a\n2,b\n3,b\n4,b\n";
  EXPECT_THAT(shown(fit("y ~ categorical(p = tree(x, min_rows = 2))", csv)), HasSubstr("x > 2.5"));
  // The best split gains log 4 + 3 log 4/3 = 2.249.
  EXPECT_THAT(shown(fit("y ~ categorical(p = tree(x, min_gain = 2.24))", csv)), HasSubstr("x > 1.5"));
  EXPECT_THAT(shown(fit("y ~ categorical(p = tree(x, min_gain = 2.26))", csv)), HasSubstr("all rows"));
}

class Boost : public Grown {
  void SetUp() override { skip_without_library("x ~ normal(mean = boost(c))"); }
};

TEST_F(Boost, TakesNewtonsStepByNumbersLevelsAndGaps) {
  const Model model = fit(
      "y ~ bernoulli(p = logistic(boost(x, rounds = 1, depth = 1, rate = 0.5, l2 = 3)))",
      rows("x,y", 40, [](int i, Random&) { return i < 10 ? ",b" : (i < 20 ? "1000000000.1,b" : "1000000000.2,a"); }));
  const double p = 1 / (1 + std::exp(-0.5 * 10 / (5 + 3)));  // each side has G = 10 and H = 5
  EXPECT_THAT(predict(model, "x,z\n1000000000.1,0\n1000000000.2,0\n,0\n", "p_b"), near({p, 1 - p, p}, 1e-6));

  const Model levels = fit("y ~ bernoulli(p = logistic(boost(c, rounds = 1, depth = 1, rate = 0.5, l2 = 3)))",
                           rows("c,y", 40, [](int i, Random&) { return fmt::format("c{},{}", i % 8, "ab"[i % 2]); }));
  EXPECT_THAT(predict(levels, "c\nc0\nc1\nc6\nc7\n", "p_b"), near({1 - p, p, 1 - p, p}, 1e-6));
}

TEST_F(Boost, LearnsAMeanAndASpreadInAnyUnits) {
  for (const double unit : {1e-12, 1e12}) {
    const std::string csv = rows("x,y", 4000, [&](int, Random& random) {
      const double x = 6 * random.uniform() - 3;
      return fmt::format("{},{}", x, unit * (1e6 + std::sin(x) + (x < 0 ? 0.2 : 2) * standard_normal(random)));
    });
    const Model model = fit("y ~ normal(mean = boost(x, depth = 2), sd = exp(boost(x, depth = 2)))", csv);
    const std::vector<double> sd = predict(model, "x\n-1.5\n1.5\n", "sd");
    EXPECT_NEAR(sd[0] / unit, 0.2, 0.04);
    EXPECT_NEAR(sd[1] / unit, 2, 0.4);
    EXPECT_NEAR(predict(model, "x\n-1.5\n", "y")[0] / unit - 1e6, std::sin(-1.5), 0.1);
  }
}

TEST_F(Boost, StopsEarlyOnNoise) {
  const std::string csv = rows(
      "x,y", 1000, [](int, Random& random) { return fmt::format("{},{}", random.uniform(), standard_normal(random)); });
  const auto widest = [&](const char* model) {
    return std::ranges::max(predict(fit(model, csv), csv, "y"), {}, [](double x) { return std::abs(x); });
  };
  EXPECT_LT(std::abs(widest("y ~ normal(mean = boost(x))")), 0.5);
  EXPECT_GT(std::abs(widest("y ~ normal(mean = boost(x, holdout = 0))")), 1);
}

TEST_F(Boost, KeepsItsBitsWhenXGBoostUsesThreads) {
  write("t.csv", rows("a,b,c,d,e,f,g,h,y", 36000, [](int, Random& random) {
          std::array<std::uint64_t, 8> x{};
          for (auto& cell : x) cell = random() % 50;
          return fmt::format("{},{}", fmt::join(x, ","), static_cast<double>(x[0] * x[1]) * random.uniform());
        }));
  write("m.gdm", "y ~ normal(mean = boost(others, rounds = 5, holdout = 0, column_share = 0.5))");
  const Outcome outcome = shell(
      "gdm fit m.gdm t.csv -o 1.json --threads 1 && gdm fit m.gdm t.csv -o 2.json && cmp [12].json && "
      "gdm fit m.gdm t.csv -o 3.json --seed 5 && ! cmp -s [13].json");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

class Svm : public Grown {
  void SetUp() override { skip_without_library("y ~ svm(x)"); }
};

TEST_F(Svm, PutsTheBoundaryAmidTheWidestMargin) {
  for (const std::int64_t origin : {0LL, 1'000'000'000LL}) {
    const std::string csv = rows("x,y", 30, [&](int i, Random&) {
      return i < 25 ? fmt::format("{},a", origin - i) : fmt::format("{},b", origin + i - 21);
    });
    const Model model = fit(R"(y ~ svm(x, kernel = "linear", cost = 10))", csv);
    const auto amid = static_cast<double>(origin) + 2;
    EXPECT_THAT(predict(model, fmt::format("x\n{}\n{}\n", amid - 0.01, amid + 0.01), "y"), ElementsAre(0, 1));
  }
}

TEST_F(Svm, AgreesWithScikitLearn) {
  const std::string csv = read_file(GDM_SOURCE "/examples/svm/iris.csv");
  // The rows that its SVC gets wrong with the same kernel, and its numbers of support vectors.
  const auto wrong_rows = [&](const Model& model) {
    const std::vector<double> labels = predict(model, csv, "species");
    std::vector<int> wrong;
    for (int row = 0; row < 150; ++row) {
      if (const int actual = row / 50; labels[row] != actual) wrong.push_back(row);
    }
    return wrong;
  };
  const Model rbf = fit("species ~ svm(others)", csv);
  EXPECT_THAT(wrong_rows(rbf), ElementsAre(77, 83, 106, 138));
  EXPECT_THAT(shown(rbf), HasSubstr("support vectors of versicolor: 29\n"));
  EXPECT_THAT(wrong_rows(fit(R"(species ~ svm(others, kernel = "linear", cost = 0.1))", csv)),
              ElementsAre(77, 83, 106, 126, 138));
  EXPECT_THAT(wrong_rows(fit(R"(species ~ svm(others, kernel = "polynomial", degree = 2, gamma = 0.02))", csv)),
              ElementsAre(77, 83, 106, 126, 138));
}

TEST_F(Svm, IsCalibrated) {
  // Classes at -1 and 1 with unit noise have log-odds of 2x.
  const std::string csv = rows("x,y", 2000, [](int i, Random& random) {
    return fmt::format("{},{}", i % 2 * 2 - 1 + standard_normal(random), "ab"[i % 2]);
  });
  const Model model = fit(R"(y ~ svm(x, kernel = "linear"))", csv);
  EXPECT_THAT(predict(model, "x\n-1\n0.25\n1.5\n", "p_b"), near({0.119, 0.622, 0.953}, 0.04));
}

TEST_F(Svm, RefusesWhatLibsvmCannotDo) {
  const std::string csv = "x,w,y\n1,1,a\n2,2,b\n3,1,a\n";
  EXPECT_THAT(refusal("weight w\ny ~ svm(x)", csv), HasSubstr("cannot weight rows"));
  EXPECT_THAT(refusal("y ~ svm(x, degree = 2)", csv), HasSubstr("this kernel has no degree"));
  EXPECT_THAT(refusal("y ~ categorical(p = softmax(svm(x) + linear(w)))", csv), HasSubstr("svm"));
  EXPECT_THAT(refusal("w ~ normal(mean = svm(x))", csv), HasSubstr("svm"));
  EXPECT_THAT(refusal(R"(y ~ svm(x, kernel = "linear"))", "x,y\n-1e20,a\n1e20,b\n"), HasSubstr("scale("));
  EXPECT_THAT(refusal("y ~ svm(x)", rows("x,y", 100'001, [](int i, Random&) { return i % 2 == 0 ? "1,a" : "2,b"; })),
              HasSubstr("at most 100,000 rows"));
}

}  // namespace
}  // namespace gdm::test
