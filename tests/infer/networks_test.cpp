// Variable elimination against sums over every assignment.

#include <fmt/format.h>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

/// Binary variables x0, x1, ..., each with some earlier ones as parents.
struct Network {
  Network(int size, std::uint64_t seed, const std::function<bool(int child, int parent, Random&)>& has_edge) : parents(size), p(size) {
    Random random(seed, 0);
    for (int child = 0; child < size; ++child) {
      for (int parent = 0; parent < child; ++parent) {
        if (has_edge(child, parent, random)) parents[child].push_back(parent);
      }
      for (int combination = 0; combination < 1 << parents[child].size(); ++combination) {
        std::vector<std::string> conditions;
        for (const int parent : parents[child]) conditions.push_back(fmt::format("x{} = {}", parent, combination >> conditions.size() & 1));
        text += fmt::format("x{}{}{} ~ bernoulli({})\n", child, conditions.empty() ? "" : " | ", fmt::join(conditions, ", "), p[child].emplace_back(random.uniform()));
      }
      header += fmt::format(",x{}", child);
    }
  }

  /// The probability that the bits in `known` are as in `values`.
  [[nodiscard]] double probability(unsigned known, unsigned values) const {
    double sum = 0;
    for (unsigned all = 0; all < 1U << p.size(); ++all) {
      double product = ((all ^ values) & known) == 0 ? 1 : 0;
      for (std::size_t child = 0; child < p.size(); ++child) {
        unsigned combination = 0;
        for (std::size_t i = 0; i < parents[child].size(); ++i) combination |= (all >> parents[child][i] & 1) << i;
        product *= (all >> child & 1) != 0 ? p[child][combination] : 1 - p[child][combination];
      }
      sum += product;
    }
    return sum;
  }

  std::vector<std::vector<int>> parents;
  std::vector<std::vector<double>> p;
  std::string text;
  std::string header = "id";
};

using Networks = Workspace;

TEST_F(Networks, MatchEnumerationUnderAnyGaps) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Network network(8, seed, [](int, int, Random& random) { return random() % 3 == 0; });
    Random random(seed, 1);
    std::string csv = network.header + '\n';
    std::vector<double> scores;
    std::vector<double> posteriors;
    for (int row = 0; row < (seed % 2 == 0 ? 300 : 2); ++row) {
      const auto known = static_cast<unsigned>(random() & 0xFF);
      const auto values = static_cast<unsigned>(random());
      csv += "1";
      for (int x = 0; x < 8; ++x) csv += (known >> x & 1) != 0 ? fmt::format(",{}", values >> x & 1) : ",";
      csv += '\n';
      scores.push_back(std::log(network.probability(known, values)));
      posteriors.push_back(network.probability(known | 8, values | 8) / network.probability(known & ~8U, values));
    }
    const Model model = fixed(network.text);
    EXPECT_THAT(score(model, csv), near(scores, 1e-12));
    Dataset data = table(csv);
    EXPECT_THAT(numbers(engine.predict(model, data, {.target = "x3"}), "p_1"), near(posteriors, 1e-12));
    const double expected = network.probability(0x82, 0x82) / network.probability(0x80, 0x80);
    EXPECT_NEAR(numbers(Engine::query(model, "P(x1 = 1 | x7 = 1)"), "p")[0], expected, 1e-12);
    const std::vector<double> drawn = numbers(engine.sample(model, {.rows = 40000, .given = "x7 = 1"}), "x1");
    EXPECT_NEAR(static_cast<double>(std::ranges::count(drawn, 1)) / 40000, expected, 0.01);  // four standard errors
  }
}

TEST_F(Networks, AChainOfMissingParentsIsLinear) {
  const Network chain(200, 1, [](int child, int parent, Random&) { return parent == child - 1; });
  double one = chain.p[0][0];
  for (int x = 1; x < 200; ++x) one = (1 - one) * chain.p[x][0] + one * chain.p[x][1];
  EXPECT_THAT(score(fixed(chain.text), chain.header + "\n1" + std::string(200, ',') + "1\n"), near({std::log(one)}, 1e-12));
}

TEST_F(Networks, AnIntractableRowIsRefusedWithItsPlace) {
  // Every pair of thirty variables has a child that is present, so their table would have 2^30 cells.
  const Network dense(30 + 435, 1, [](int child, int parent, Random&) {
    int later = 1;
    int pair = child - 30;
    for (; pair >= later; ++later) pair -= later;
    return child >= 30 && (parent == later || parent == pair);
  });
  std::string row = "1" + std::string(30, ',');
  for (int child = 0; child < 435; ++child) row += ",1";
  EXPECT_THAT(error_of([&] { score(fixed(dense.text), dense.header + '\n' + row); }), ::testing::ContainsRegex("t.csv:2: .* intractable"));
}

}  // namespace
}  // namespace gdm::test
