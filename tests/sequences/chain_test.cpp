#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using ::testing::AllOf;
using Chains = Workspace;

constexpr std::array initial = {0.5, 0.3, 0.2};
constexpr std::array<std::array<double, 3>, 3> moves = {{{0.7, 0.2, 0.1}, {0.1, 0.5, 0.4}, {0.3, 0.0, 0.7}}};
constexpr std::array rates = {1.0, 4.0, 9.0};
const std::string three_states = R"(sequence id
latent s ~ markov(levels = 3, initial = [0.5, 0.3, 0.2], transition = [[0.7, 0.2, 0.1], [0.1, 0.5, 0.4], [0.3, 0, 0.7]])
k | s = "1" ~ poisson(1)
k | s = "2" ~ poisson(4)
k | s = "3" ~ poisson(9)
)";

/// Every path of states, one by one. A negative count is missing.
struct Enumeration {
  explicit Enumeration(const std::vector<int>& counts) : first_state(counts.size()) {
    double best = 0;
    std::vector<int> path(counts.size());
    for (int code = 0; code < std::pow(3, counts.size()); ++code) {
      double p = 1;
      for (std::size_t t = 0, rest = code; t < counts.size(); ++t, rest /= 3) {
        const int s = path[t] = static_cast<int>(rest % 3);
        p *= t == 0 ? initial[s] : moves[path[t - 1]][s];
        if (counts[t] >= 0) p *= std::exp(counts[t] * std::log(rates[s]) - rates[s] - std::lgamma(counts[t] + 1));
      }
      total += p;
      for (std::size_t t = 0; t < counts.size(); ++t) first_state[t] += path[t] == 0 ? p : 0;
      if (p > best) best = p, best_path = path;
    }
    for (double& p : first_state) p /= total;
  }

  double total = 0;
  std::vector<double> first_state;
  std::vector<int> best_path;
};

std::string rows_of(const std::vector<int>& counts, int id = 1) {
  std::string rows;
  for (const int count : counts) rows += fmt::format("{},{}\n", id, count < 0 ? "" : std::to_string(count));
  return rows;
}

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

TEST_F(Chains, SmoothingScoresAndTheBestPathMatchEnumeration) {
  const Model model = fixed(three_states);
  for (const std::vector<int>& counts : {std::vector{2}, {0, 3, 12, 5, 1, 2, 7}, {6, -1, -1, 2, 11, 3, -1}}) {
    const Enumeration expected(counts);
    const std::string csv = "id,k\n" + rows_of(counts);
    EXPECT_NEAR(sum(score(model, csv)), std::log(expected.total), 1e-10);
    EXPECT_THAT(predict(model, csv, "p_1"), near(expected.first_state, 1e-10));
    Dataset data = table(csv);
    const Table result = engine.predict(model, data);
    const Column& labels = *result.columns[0];
    for (int t = 0; t < std::ssize(counts); ++t)
      EXPECT_EQ(labels.info.levels[labels.code(t)], std::to_string(expected.best_path[t] + 1)) << t;
  }
}

TEST_F(Chains, FilteringEqualsSmoothingThePastAlone) {
  const std::vector<int> counts = {0, 3, 12, -1, 1, 2};
  Dataset data = table("id,k\n" + rows_of(counts));
  const std::vector<double> filtered = numbers(engine.predict(fixed(three_states), data, {.filter = true}), "p_1");
  for (int t = 0; t < std::ssize(counts); ++t)
    EXPECT_NEAR(filtered[t], Enumeration({counts.begin(), counts.begin() + t + 1}).first_state[t], 1e-10);
}

TEST_F(Chains, AForecastEqualsSmoothingOverEmptyRows) {
  Dataset data = table("id,k\n" + rows_of({0, 3, 12}));
  const std::vector<double> all = Enumeration({0, 3, 12, -1, -1}).first_state;
  EXPECT_THAT(numbers(engine.predict(fixed(three_states), data, {.ahead = 2}), "p_1"), near({all[3], all[4]}, 1e-10));
}

TEST_F(Chains, SequencesAreIndependentAcrossBlocks) {
  const std::vector<int> counts = {0, 3, 12, 5, 1, 2, 7};
  std::string csv = "id,k\n";
  for (int id = 0; id < 500; ++id) csv += rows_of(counts, id);
  const Enumeration expected(counts);
  const Model model = fixed(three_states);
  EXPECT_NEAR(sum(score(model, csv)), 500 * std::log(expected.total), 1e-7);
  const std::vector<double> smoothed = predict(model, csv, "p_1");
  for (std::size_t row = 0; row < smoothed.size(); ++row)
    ASSERT_NEAR(smoothed[row], expected.first_state[row % counts.size()], 1e-10) << row;
}

TEST_F(Chains, ALongSequenceDoesNotUnderflow) {
  const Model model = fixed(
      "sequence id\nlatent s ~ markov(levels = 2, initial = [0.5, 0.5], "
      "transition = [[0.9, 0.1], [0.2, 0.8]])\nk | s ~ poisson(3)\n");
  EXPECT_NEAR(sum(score(model, "id,k\n" + rows_of(std::vector(200'000, 0)))), -600'000, 1e-4);
}

TEST_F(Chains, EmAndTheGradientFindTheSameMaximumAndDrawsFollowTheModel) {
  write("true.gdm", three_states);
  const std::string learned = "sequence id\nlatent s ~ markov(levels = 3)\nk | s ~ poisson()\n";
  const Outcome drawn = shell("gdm sample true.gdm -n 6000 --length 200 | cut -d, -f1,3");
  ASSERT_EQ(drawn.status, 0) << drawn.err;
  const double truth = sum(score(fixed(three_states), drawn.out));
  const double by_em = sum(score(fit(learned, drawn.out), drawn.out));
  // Twice the gain over the truth is about chi-squared with 11 degrees of freedom.
  EXPECT_GT(by_em, truth);
  EXPECT_LT(by_em, truth + 20);
  EXPECT_NEAR(sum(score(fit(learned + "fit lbfgs()\n", drawn.out), drawn.out)), by_em, 0.5);
}

TEST_F(Chains, AWeightEqualsRepeatedSequences) {
  const std::string model = "sequence id\ns ~ markov()\n";
  const std::string probe = "id,s\n1,a\n1,b\n1,b\n1,a\n";
  EXPECT_THAT(score(fit("weight w\n" + model, "id,s,w\n1,a,2\n1,b,2\n2,b,1\n2,b,1\n"), probe),
              near(score(fit(model, "id,s\n1,a\n1,b\n3,a\n3,b\n2,b\n2,b\n"), probe), 1e-12));
}

TEST_F(Chains, ALagStopsAtTheStartOfItsSequence) {
  const Model model = fit("sequence id\ny ~ normal(mean = linear(lag(x, 1)))\n",
                          "id,x,y\n1,1,\n1,2,3\n1,3,5.5\n1,9,7\n2,2,\n2,0,4.5\n");
  EXPECT_NEAR(estimate(model, "mean", "lag(x, 1)"), 2, 1e-8);
  EXPECT_NEAR(estimate(model, "mean", "intercept"), 1, 1e-8);
}

TEST_F(Chains, AVocabularyThatTellsWordsApartByCaseMatchesThemExactly) {
  std::string csv = "word\nMay\nmay\n";
  for (int i = 0; i < 2000; ++i) csv += fmt::format("w{}\n", i);
  EXPECT_THAT(score(fit("word ~ categorical()\n", csv), "word\nw7\nW7\n"), near({-std::log(2002), 0}, 1e-12));
}

TEST_F(Chains, AnIdThatComesBackNamesItsRow) {
  EXPECT_THAT(error_of([&] { fit("sequence id\ns ~ markov()\n", "id,s\n1,a\n2,b\n1,a\n"); }),
              AllOf(HasSubstr(":4"), HasSubstr("comes back after a gap")));
}

TEST_F(Chains, AnImpossibleSequenceNamesItsRow) {
  write("m.gdm",
        "sequence\nlatent s ~ markov(levels = 2, initial = [1, 0], transition = [[1, 0], [0, 1]])\n"
        "k | s = \"1\" ~ bernoulli(0)\nk | s = \"2\" ~ bernoulli(1)\n");
  write("t.csv", "k\n0\n0\n1\n");
  EXPECT_THAT(shell("gdm predict m.gdm t.csv").err, HasSubstr("t.csv:4"));
}

/// p(y | x) over all eight labellings of three rows sums to one, and gives the marginals and the best path.
TEST_F(Chains, AFieldMatchesEnumeration) {
  const Model model = fit("sequence id\ny ~ crf(linear(x, weights ~ normal(0, 1)))\n",
                          "id,x,y\n1,0.1,a\n1,0.9,b\n1,0.7,b\n1,0.2,b\n2,0.4,a\n2,0.6,a\n2,1.5,b\n3,-1,a\n3,0.8,a\n");
  const auto labelled = [](int code) {
    return fmt::format("id,x,y\n1,0.3,{}\n1,1.2,{}\n1,-0.4,{}\n", "ab"[code & 1], "ab"[code >> 1 & 1], "ab"[code >> 2]);
  };
  std::vector<double> paths(8);
  std::vector<double> marginals(3);
  for (int code = 0; code < 8; ++code) {
    paths[code] = std::exp(sum(score(model, labelled(code))));
    for (int t = 0; t < 3; ++t) marginals[t] += (code >> t & 1) * paths[code];
  }
  EXPECT_NEAR(sum(paths), 1, 1e-12);
  EXPECT_THAT(predict(model, labelled(0), "p_b"), near(marginals, 1e-12));
  Dataset data = table(labelled(0));
  const Table result = engine.predict(model, data);
  const auto best = std::ranges::max_element(paths) - paths.begin();
  for (int t = 0; t < 3; ++t) EXPECT_EQ(result.columns[0]->code(t), best >> t & 1);
}

/// Without a prior on it, the intercept's gradient is zero where the expected count of a level is the one seen.
TEST_F(Chains, AFittedFieldExpectsTheCountsThatItSaw) {
  const std::string csv = "id,x,y\n1,0.1,a\n1,0.9,b\n1,0.7,b\n1,0.2,b\n2,0.4,a\n2,0.6,a\n2,1.5,b\n3,-1,a\n3,0.8,a\n";
  EXPECT_NEAR(sum(predict(fit("sequence id\ny ~ crf(linear(x, weights ~ normal(0, 1)))\n", csv), csv, "p_b")), 4, 1e-3);
}

}  // namespace
}  // namespace gdm::test
