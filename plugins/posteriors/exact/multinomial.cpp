// `multinomial`. As in the density itself, a row is scored given its total, and drawn with a Poisson total.

#include "../../densities/draws.hpp"
#include "../../densities/running_sums.hpp"
#include "counts.hpp"
#include "shares.hpp"
#include "tails.hpp"

namespace gdm::plugins::exact {
namespace {

/// Calls `visit(outcome, count)` for each cell of a row that is present, or for each word in it.
template <class Visit>
void for_each_count(const Block& block, int row, const Visit& visit) {
  if (const Cells& words = block.columns[0]; words.starts != nullptr) {
    for (std::uint32_t entry = words.starts[row]; entry < words.starts[row + 1]; ++entry)
      visit(words.codes[entry], words.numbers[entry]);
    return;
  }
  for (int j = 0; j < std::ssize(block.columns); ++j) {
    if (!block.columns[j].missing(row)) visit(j, block.columns[j].numbers[row]);
  }
}

class MultinomialSums final : public FamilySums {
 public:
  explicit MultinomialSums(const Family& family)
      : family_(family),
        counts_(family.layout, family.values[0].role, static_cast<std::int64_t>(family.values[0].size)) {}

  void add(const Block& block, Groups groups) override {
    for_each_row(groups, [&](const Group& group, int row) {
      if (!is_whole(family_, block, group, row)) return;
      rows_ += group.weight(row);
      for_each_count(block, row, [&](int j, double x) { counts_.add(group.level, j, group.weight(row) * x); });
    });
  }

  void merge(FamilySums& later) override {
    auto& other = static_cast<MultinomialSums&>(later);
    counts_.merge(other.counts_);
    rows_ += other.rows_;
  }

  [[nodiscard]] State finish() override {
    State state = {{"rows", {rows_}}};
    counts_.save(state, "counts");
    return require_finite(std::move(state));
  }

 private:
  const Family& family_;
  CountTable counts_;
  double rows_ = 0;
};

/// The cells present in a row say nothing of the shares of those that are missing, each of which is therefore a
/// Poisson count whose mean is the length times a beta.
class DirichletMultinomial final : public Distribution {
 public:
  DirichletMultinomial(Concentrations alpha, double length)
      : alpha_(std::move(alpha)),
        length_(length),
        sums_(static_cast<std::ptrdiff_t>(alpha_.size()), static_cast<std::ptrdiff_t>(alpha_.outcomes)) {}

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    if (alpha_.outcomes == 0) return;
    for_each_row(groups,
                 [&](const Group& group, int row) { scores[group.slot][row] += score_row(block, row, own(group)); });
  }

  bool probability(const Block& /*block*/, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    for (const Group& group : groups) {
      const auto [a, b] = beta_of(group, column);
      std::map<std::pair<double, double>, double> known;
      for_each_row({&group, 1}, [&, a = a, b = b](const Group& /*group*/, int row) {
        const auto [place, is_new] = known.try_emplace({std::floor(lower[row]), std::floor(upper[row])});
        if (is_new) place->second = between(place->first.first, place->first.second, a, b);
        out[group.slot][row] = place->second;
      });
    }
    return true;
  }

  bool moments(const Block& /*block*/, int column, Groups groups, Panel means, Panel variances) const override {
    for (const Group& group : groups) {
      const auto [a, b] = beta_of(group, column);
      const double mean = length_ * a / (a + b);
      for (int i = 0; i < group.size; ++i) {
        means[group.slot][group.row(i)] = mean;
        variances[group.slot][group.row(i)] = mean + mean * length_ * b / (a + b) / (a + b + 1);
      }
    }
    return true;
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    if (columns[0].numbers.empty()) {
      sample_words(block.rows, groups, by_row, columns[0]);
      return true;
    }
    for_each_row(groups, [&](const Group& group, int row) {
      const std::vector<double> p = draw_dirichlet(by_row[row], alpha_.at(own(group)));
      for (std::size_t j = 0; j < p.size(); ++j) {
        if (std::isnan(columns[j].numbers[row])) columns[j].numbers[row] = draw_poisson(by_row[row], length_ * p[j]);
      }
    });
    return true;
  }

 private:
  [[nodiscard]] int own(const Group& group) const { return alpha_.size() > 1 ? group.level : 0; }

  [[nodiscard]] std::pair<double, double> beta_of(const Group& group, int column) const {
    return {alpha_.at(own(group))[column], complements(alpha_.at(own(group)))[column]};
  }

  [[nodiscard]] double score_row(const Block& block, int row, int level) const {
    const std::span<const double> alpha = alpha_.at(level);
    const bool is_sparse = block.columns[0].starts != nullptr;
    double total = 0;
    double present = 0;
    for_each_count(block, row, [&](int j, double x) {
      total += is_sparse || contains(count, x) ? x : infinity;
      present += alpha[j];
    });
    if (total == infinity) return -infinity;
    DirichletMultinomialScore score(total, is_sparse ? alpha_.totals[level] : present);
    for_each_count(block, row, [&](int j, double x) { score.add(x, alpha[j]); });
    return score.log_probability();
  }

  [[nodiscard]] double between(double lower, double upper, double a, double b) const {
    if (!(lower < upper)) return 0;
    return average_over_beta(a, b, [&](double p, double /*q*/) {
      const double mean = length_ * p;
      const auto tail = [&](Side side, double x) -> double {
        if (x < 0 || x == infinity) return (x < 0) == (side == Side::above) ? 1 : 0;
        return gamma_tail(side == Side::above ? Side::below : Side::above, x + 1, mean);
      };
      return std::max(lower + 1 > mean ? tail(Side::above, lower) - tail(Side::above, upper)
                                       : tail(Side::below, upper) - tail(Side::below, lower),
                      0.0);
    });
  }

  void sample_words(int rows, Groups groups, std::span<Random> by_row, CellWriter& out) const {
    std::array<int, block_rows> levels{};
    for_each_row(groups, [&](const Group& group, int row) { levels[row] = own(group); });
    out.absent.assign(rows, 0);
    out.starts.assign(1, 0);
    for (int row = 0; row < rows; ++row) {
      for (const auto& [word, times] : draw_words(levels[row], by_row[row])) {
        out.codes.push_back(word);
        out.numbers.push_back(times);
      }
      out.starts.push_back(static_cast<std::uint32_t>(out.codes.size()));
    }
  }

  /// A text shorter than the vocabulary comes from Polya's urn, where each word drawn is put back with a copy.
  [[nodiscard]] std::map<int, double> draw_words(int level, Random& random) const {
    std::map<int, double> counts;
    if (alpha_.outcomes == 0) return counts;
    if (length_ > static_cast<double>(alpha_.outcomes)) {
      const std::vector<double> p = draw_dirichlet(random, alpha_.at(level));
      for (int word = 0; word < std::ssize(p); ++word) {
        if (const double times = draw_poisson(random, length_ * p[word]); times > 0) counts[word] = times;
      }
      return counts;
    }
    const std::span<const double> sums =
        sums_.along(level, [&](std::ptrdiff_t each, std::ptrdiff_t word) { return alpha_.at(each)[word]; });
    std::vector<int> drawn(static_cast<std::size_t>(draw_poisson(random, length_)));
    for (int i = 0; i < std::ssize(drawn); ++i) {
      const double place = random.uniform() * (i + alpha_.totals[level]);
      ++counts[drawn[i] = place < i ? drawn[static_cast<int>(place)] : draw_index(sums, random)];
    }
    return counts;
  }

  Concentrations alpha_;
  double length_;
  RunningSums sums_;
};

class MultinomialFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    return family.density == "multinomial" && has_dirichlet_prior(family, 0);
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    return std::make_unique<MultinomialSums>(family);
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    const Value& p = family.values[0];
    std::vector<double> counts = saved_counts(state, "counts", family.layout, p.role, p.size);
    const double rows = array_of(state, "rows", 1)[0];
    const double length =
        family.layout.options.number("length", rows > 0 ? std::reduce(counts.begin(), counts.end()) / rows : 0);
    const Concentrations alpha(std::move(counts), p.size, family.priors[0], smoothing_of(family.layout));
    return solved_shares(alpha, Unknowns::all, std::make_shared<DirichletMultinomial>(alpha, length));
  }
};

}  // namespace

const Conjugate& multinomial_family() {
  static const MultinomialFamily family;
  return family;
}

}  // namespace gdm::plugins::exact
