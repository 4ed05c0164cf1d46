#include <fmt/format.h>

#include <gdm/insight.hpp>
#include <iterator>
#include <numeric>
#include <sstream>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

std::string header(int bits) {
  std::string names = "b1";
  for (int i = 2; i <= bits; ++i) names += fmt::format(",b{}", i);
  return names;
}

/// Two patterns, the left half on or the right half, in shares of 0.7 and 0.3, with a tenth of the bits flipped.
std::string patterns(int bits, int rows, double gaps = 0) {
  Random random(1, 0);
  std::string csv = "side," + header(bits) + '\n';
  for (int row = 0; row < rows; ++row) {
    const bool left = row % 10 < 7;
    csv += left ? "left" : "right";
    for (int i = 0; i < bits; ++i) {
      const bool bit = ((2 * i < bits) == left) != (random.uniform() < 0.1);
      csv += random.uniform() < gaps ? "," : bit ? ",1" : ",0";
    }
    csv += '\n';
  }
  return csv;
}

std::string every_row(int bits) {
  std::string csv = header(bits) + '\n';
  for (int row = 0; row < 1 << bits; ++row) {
    for (int i = 0; i < bits; ++i) csv += fmt::format("{}{}", row >> i & 1, i + 1 < bits ? ',' : '\n');
  }
  return csv;
}

double mean_of(const std::vector<double>& x) { return std::reduce(x.begin(), x.end()) / static_cast<double>(x.size()); }

class Networks : public Workspace {
 protected:
  /// The mean of an awk expression over the rows that `gdm sample` draws from m.json.
  double drawn(const std::string& expression, const std::string& options = "-n 2000") {
    const Outcome outcome = shell("gdm sample m.json " + options + " | awk -F, 'NR > 1 { s += " + expression +
                                  " } END { print s / (NR - 1) }'");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return std::stod(outcome.out);
  }

  Model fit_and_save(const std::string& text, const std::string& csv) {
    Model model = fit(text, csv);
    Engine::save(model, folder / "m.json");
    return model;
  }
};
using Rbm = Networks;
using Gan = Networks;

TEST_F(Rbm, ProbabilitiesSumToOneWhicheverLayerIsSmaller) {
  for (const int hidden : {3, 30}) {
    const Model model = fit(fmt::format("b* ~ rbm(hidden = {})", hidden), patterns(6, 300));
    std::vector<double> p = score(model, every_row(6));
    for (double& each : p) each = std::exp(each);
    EXPECT_NEAR(mean_of(p) * 64, 1, 1e-12);
    EXPECT_NEAR(std::exp(score(model, header(6) + "\n,,1,0,0,0\n")[0]), p[4] + p[5] + p[6] + p[7], 1e-12);
  }
}

// The patterns' entropy is that of the side and of each bit's flip.
TEST_F(Rbm, LearnsThroughGaps) {
  const double entropy = -0.7 * std::log(0.7) - 0.3 * std::log(0.3) - 12 * (0.1 * std::log(0.1) + 0.9 * std::log(0.9));
  EXPECT_NEAR(mean_of(score(fit("b* ~ rbm(hidden = 4)", patterns(12, 3000, 0.3)), patterns(12, 3000))), -entropy, 0.15);
}

// With 29 missing cells the sum is annealed. Each visible unit is tied to one hidden unit, so the exact sum is a
// product.
TEST_F(Rbm, AnnealingFindsAnExactSum) {
  constexpr int units = 30;
  const Layout layout{.columns = std::vector<ColumnInfo>(units, {.kind = Kind::category, .levels = {"0", "1"}}),
                      .options = {{{"hidden", {.number = units}}}}};
  std::vector<double> numbers(2 + 3 * units + units * units);
  double exact = 0;
  for (int i = 0; i < units; ++i) {
    const double a = numbers[2 + i] = -1;
    const double b = numbers[2 + 2 * units + i] = -0.05 * i;
    const double w = numbers[2 + 3 * units + i * units + i] = 3;
    exact += i == 0 ? std::log(std::exp(a) + std::exp(a + b + w))
                    : std::log(1 + std::exp(a) + std::exp(b) + std::exp(a + b + w));
  }
  const Named<Density> rbm(*engine.registry().find(PluginKind::density, "rbm"));
  const std::int32_t on = 1;
  std::vector<Cells> columns(units, {.codes = &empty_code, .complete = false});
  columns[0].codes = &on;
  const Group group{.size = 1};
  double sum = 0;
  rbm->bind(layout, {{.numbers = numbers}})->score({1, columns}, {&group, 1}, {.data = &sum}, Need::absolute);
  EXPECT_NEAR(sum, exact, 0.15);
  numbers.pop_back();
  EXPECT_THAT(error_of([&] { (void)rbm->bind(layout, {{.numbers = numbers}}); }), HasSubstr("damaged"));
}

// The test sums over the 2^22 states of the hidden layer itself, in Gray's order.
TEST_F(Rbm, TheAnnealedPartitionFunctionIsWithinItsError) {
  constexpr int units = 22;
  fit_and_save("b* ~ rbm(hidden = 22, steps = 500)", patterns(units, 500));
  std::istringstream listed(shell("gdm show m.json --format csv | tail -n +2 | cut -d, -f5").out);
  const std::vector<double> x{std::istream_iterator<double>(listed), {}};
  ASSERT_EQ(x.size(), 2 + 2 * units + units * units);
  std::vector<double> odds(units);
  std::transform(&x[2], &x[2 + units], odds.begin(), [](double a) { return std::exp(a); });
  std::vector<double> factors[2];
  for (std::size_t i = 2 + units; i < x.size(); ++i) {
    factors[0].push_back(std::exp(-x[i]));
    factors[1].push_back(std::exp(x[i]));
  }
  double total = 0;
  double own = 1;
  for (unsigned count = 1, state = 0; count <= 1U << units; ++count) {
    total += std::accumulate(odds.begin(), odds.end(), own, [](double product, double o) { return product * (1 + o); });
    const int j = std::countr_zero(count) % units;
    const std::vector<double>& factor = factors[(state ^= 1U << j) >> j & 1];
    own *= factor[j];
    for (int i = 0; i < units; ++i) odds[i] *= factor[units + i * units + j];
  }
  EXPECT_GT(x[1], 0);
  EXPECT_LT(x[1], 0.05);
  EXPECT_NEAR(x[0], std::log(total), 3 * x[1]);
}

TEST_F(Rbm, DrawsVisitBothModesAndFollowGivenCells) {
  for (const int hidden : {4, 16}) {  // drawn exactly, and by annealed chains
    const Model model = fit_and_save(fmt::format("b* ~ rbm(hidden = {})", hidden), patterns(16, 1000));
    const std::string rest(14, ',');
    const std::vector<double> logs = score(model, header(16) + "\n1," + rest + "\n1,1" + rest + '\n');
    EXPECT_NEAR(std::exp(logs[0]), 0.66, 0.1);
    EXPECT_NEAR(drawn("$1"), std::exp(logs[0]), 0.04);
    EXPECT_NEAR(drawn("$2", "-n 1000 --given 'b1 = 1'"), std::exp(logs[1] - logs[0]), 0.04);
  }
}

TEST_F(Rbm, ClassifiesAndRevealsItsUnits) {
  const Model model = fit_and_save("side ~ categorical()\nb* | side ~ rbm(hidden = 2)", patterns(8, 400));
  const std::string rows = header(8) + "\n1,1,1,1,0,0,0,0\n0,,0,0,1,1,,1\n";
  EXPECT_THAT(predict(model, rows, "p_left"), near({1, 0}, 0.01));
  write("q.csv", rows);
  EXPECT_THAT(shell("gdm predict m.json q.csv --hidden").out, HasSubstr("hidden_1,hidden_2\n"));
}

TEST_F(Rbm, SettlesUnderALatentParent) {
  const Model model =
      fit("latent z ~ categorical(levels = 2)\nb* | z ~ rbm(hidden = 2, steps = 400)\nfit em(restarts = 2)",
          patterns(8, 300));
  const std::vector<double> p = predict(model, header(8) + "\n1,1,1,1,0,0,0,0\n0,0,0,0,1,1,1,1\n", "p_1");
  EXPECT_GT(std::abs(p[0] - p[1]), 0.9);
  EXPECT_THAT(notes.text, ::testing::Not(HasSubstr("converge")));
}

TEST_F(Networks, AWeightOfThreeIsThreeCopies) {
  for (const std::string line : {"a, b ~ rbm(hidden = 2, steps = 100)", "a, b ~ gan(steps = 100)"}) {
    fit_and_save("weight w\n" + line, "a,b,w\n0,1,3\n1,1,1\n0,0,0\n1,0,2\n");
    const std::string weighted = shell("gdm sample m.json -n 50 | cut -d, -f1,2").out;
    fit_and_save(line, "a,b\n0,1\n0,1\n0,1\n1,1\n1,0\n1,0\n");
    EXPECT_EQ(shell("gdm sample m.json -n 50").out, weighted);
  }
}

TEST_F(Networks, KeepTheirBitsOnAnyThreadsAndThroughAFile) {
  for (const std::string density : {"rbm(hidden = 30, steps = 100)", "gan(steps = 100)"}) {
    const std::string text = "side ~ categorical()\nb* | side ~ " + density;
    const Model model = fit_and_save(text, patterns(30, 3000));
    write("m.gdm", text);
    EXPECT_EQ(shell("for n in 1 3; do gdm fit m.gdm t.csv --threads $n -o $n.json; done; cmp 1.json 3.json").status, 0);
    EXPECT_EQ(shell("gdm fit m.gdm t.csv --seed 9 -o 9.json; cmp 1.json 9.json").status, 1);
    Engine::save(engine.load(folder / "m.json"), folder / "again.json");
    EXPECT_EQ(read_file(folder / "again.json"), read_file(folder / "m.json"));
  }
}

// Of the 344 penguins, 152 are Adelie and 68 Chinstrap. The Gentoo weigh 5076 g on average, and all live on Biscoe.
TEST_F(Gan, CoversATableWithCategoriesAndGaps) {
  fit_and_save("species..sex ~ gan(steps = 3000)", read_file(GDM_SOURCE "/examples/penguins/penguins.csv"));
  EXPECT_NEAR(drawn("$1 == \"Adelie\""), 152 / 344.0, 0.05);
  EXPECT_NEAR(drawn("$1 == \"Chinstrap\""), 68 / 344.0, 0.05);
  EXPECT_NEAR(drawn("($1 == \"Gentoo\") * $6") / drawn("$1 == \"Gentoo\""), 5076, 150);
  EXPECT_LT(drawn("$1 == \"Gentoo\" && $2 != \"Biscoe\""), 0.02);
  EXPECT_EQ(drawn("$3 == \"\" || $7 == \"\" || $6 != int($6)"), 0);
}

TEST_F(Gan, DrawsEachClassAndKeepsTheGapBetweenModes) {
  Random random(1, 0);
  std::string csv = "c,x\n";
  for (int row = 0; row < 600; ++row)
    csv += fmt::format("{},{}\n", row % 2, standard_normal(random) + (row % 2 == 0 ? 100 : row % 10 == 1 ? -6 : 6));
  fit_and_save("c ~ categorical()\nx | c ~ gan(hidden = [32, 32], steps = 2000)", csv);
  EXPECT_NEAR(drawn("$2", "-n 2000 --given 'c = 0'"), 100, 0.2);
  EXPECT_NEAR(drawn("($2 < 0)", "-n 2000 --given 'c = 1'"), 0.2, 0.03);
  EXPECT_LT(drawn("($2 * $2 < 4)", "-n 2000 --given 'c = 1'"), 0.02);
}

TEST_F(Gan, HasNoScore) {
  const Model model = fit("x, y ~ gan(steps = 20)", "x,y\n1,2\n2,1\n3,5\n");
  EXPECT_THAT(error_of([&] { score(model, "x,y\n1,2\n"); }), HasSubstr("'gan' draws rows but has no score"));
}

}  // namespace
}  // namespace gdm::test
