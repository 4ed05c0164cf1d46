// The estimate of a density of one number. It is judged by its likelihood, which needs no standard errors and holds
// even where the parameters cannot be told apart.

#include <fmt/format.h>

#include <numeric>

#include "kit/checks.hpp"

namespace gdm::kit {
namespace {

using Roles = std::vector<Role>;

constexpr int levels = 2;
constexpr auto wrong_estimate =
    "estimate, statistics or mean_log_density disagrees with log_density; the estimate is the maximum-likelihood one, "
    "so a variance divides by n";

/// Rows drawn at a point, by turns at two levels, and the fits of them under various roles.
class Sample {
 public:
  Sample(const Bench& bench, const Named<Density>& usual, const Point& truth)
      : rows(truth.rows(400, 6)), bench_(bench), usual_(usual), truth_(truth) {}

  /// All that can be learned, and then each parameter in turn shared or fixed.
  [[nodiscard]] std::vector<Roles> roles() const {
    Roles free;
    for (const Parameter& parameter : truth_.parameters) {
      // A model chooses the alternative form by naming a parameter that only that has.
      const bool is_usual = std::ranges::any_of(usual_.description.parameters, [&](const Parameter& other) {
        return std::string_view(other.name) == parameter.name;
      });
      free.push_back(parameter.domain == count ? Role::fixed : is_usual ? Role::learned : Role::shared);
    }
    std::vector<Roles> mixes = {free};
    for (std::size_t p = 0; p < free.size(); ++p) {
      for (const Role role : {Role::shared, Role::fixed}) {
        if (role > free[p]) mixes.emplace_back(free)[p] = role;
      }
    }
    std::erase_if(mixes, [&](const Roles& mix) {
      return std::ranges::count(mix, Role::fixed) == std::ssize(mix) || !accepts(mix);
    });
    return mixes;
  }

  [[nodiscard]] Trial trial(const Roles& roles) const {
    std::vector<std::string> arguments;
    for (std::size_t p = 0; p < roles.size(); ++p) {
      const char* name = truth_.parameters[p].name;
      if (roles[p] == Role::shared) arguments.push_back(fmt::format("shared {}", name));
      if (roles[p] == Role::fixed) arguments.push_back(fmt::format("{} = {}", name, truth_.at[p]));
    }
    Trial result{.model = fmt::format("x | g ~ {}({})", usual_.name(), fmt::join(arguments, ", ")),
                 .header = "g,x",
                 .lines = {}};
    for (std::size_t i = 0; i < rows.size(); ++i) result.lines.push_back(fmt::format("{},{}", i % levels, rows[i][0]));
    return result;
  }

  /// A likelihood with corners, a moving support or several peaks can defeat the engine's optimiser. That is no fault
  /// of the plugin, so it is only written to `shortfall`.
  void check(const Roles& roles, std::string& shortfall) const {
    const Trial own = trial(roles);
    const Model model = bench_.fit(own);
    const Values& best = model.factors.back().values;
    const std::string at = fmt::format("{}, on {} rows drawn at {}", own.name(), rows.size(), truth_.name());
    const bool is_closed = model.record.method.empty();
    const double top = likelihood(best);
    const double of_truth = likelihood(truth_.values());
    // Twice the gain is about chi-squared, with a degree of freedom for each number that is learned.
    const double most_gain = 30 + 4.0 * levels * static_cast<double>(roles.size());
    const bool is_short = top < of_truth - 1e-3;
    if (is_short && !is_closed) {
      shortfall = fmt::format(
          "gdm's optimiser stops {:.3g} below the log-likelihood of the true values\nfor {}\n"
          "An estimate member would give the maximum.",
          of_truth - top, at);
    } else if (is_short || !(top < of_truth + most_gain)) {
      throw Failure{
          .expected = fmt::format("a log-likelihood a little above that of the true values, {:.9g}", of_truth),
          .found = fmt::format("{:.9g}, for {}", top, name(best)),
          .at = at,
          .slip = wrong_estimate};
    }
    if (is_closed) check_maximum(best, at);
  }

  const RowList rows;

 private:
  [[nodiscard]] bool accepts(const Roles& roles) const {
    Values values = truth_.values();
    for (std::size_t p = 0; p < roles.size(); ++p) {
      values[p].role = roles[p];
      if (roles[p] != Role::fixed) values[p].numbers = {missing_number};
    }
    try {
      return dynamic_cast<const Estimating&>(*truth_.density).statistics(truth_.own.layout, values, nullptr) != nullptr;
    } catch (const ArgumentError&) {
      return false;
    }
  }

  [[nodiscard]] Point point_at(const Values& values, int level) const {
    Numbers at;
    for (const Value& value : values) at.push_back(value.at(level)[0]);
    return {*truth_.density, at};
  }

  [[nodiscard]] std::string name(const Values& values) const {
    return fmt::format("({}) and ({})", point_at(values, 0).name(), point_at(values, 1).name());
  }

  [[nodiscard]] double likelihood(const Values& values) const try {
    double sum = 0;
    for (int level = 0; level < levels; ++level) {
      const Numbers scores = point_at(values, level).own.scores(rows);
      for (std::size_t i = level; i < scores.size(); i += levels) sum += scores[i];
    }
    return sum;
  } catch (const ArgumentError&) {
    return -infinity;
  }

  void check_maximum(const Values& best, const std::string& at) const {
    const double top = likelihood(best);
    for (std::size_t p = 0; p < best.size(); ++p) {
      for (std::size_t i = 0; i < best[p].numbers.size() && best[p].role != Role::fixed; ++i) {
        for (const double factor : {0.9, 1.1, 0.99, 1.01, 0.999, 1.001}) {
          Values moved = best;
          moved[p].numbers[i] *= factor;
          if (!contains(truth_.parameters[p].domain, moved[p].numbers[i]) || !(likelihood(moved) > top + 1e-6))
            continue;
          throw Failure{.expected = fmt::format("the maximum of the likelihood at the estimate, {}", name(best)),
                        .found = fmt::format("a log-likelihood higher by {:.3g} with {} times {}",
                                             likelihood(moved) - top, truth_.parameters[p].name, factor),
                        .at = at,
                        .slip = wrong_estimate};
        }
      }
    }
  }

  const Bench& bench_;
  const Named<Density>& usual_;
  const Point& truth_;
};

}  // namespace

void check_estimates(const Bench& bench, const Named<Density>& usual, const Points& points, Verdicts& verdicts) {
  if (dynamic_cast<const Estimating*>(points[0].density) == nullptr) return;
  const Sample first(bench, usual, points[0]);
  if (first.roles().empty()) return;
  verdicts.run("recovery", [&] {
    std::string shortfall;
    for (const Point& point : points) {
      const Sample sample(bench, usual, point);
      for (const Roles& roles : sample.roles()) sample.check(roles, shortfall);
    }
    if (!shortfall.empty()) throw Skip{shortfall};
  });
  check_learning(bench, first.trial(first.roles()[0]), first.rows, verdicts);
}

}  // namespace gdm::kit
