// What gdm's own densities of one number promise beyond the conformance battery, which tests/kit runs on them.

#include <fmt/format.h>

#include <numbers>

#include "model/quadrature.hpp"
#include "questions.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using Numbers = std::vector<double>;
using Roles = std::vector<Role>;

std::vector<const Density*> densities_of_one_number() {
  std::vector<const Density*> found;
  const Registry registry;
  for (const Registry::Entry& entry : registry.entries()) {
    const auto* density = dynamic_cast<const Density*>(entry.plugin);
    if (dynamic_cast<const Differentiable*>(density) == nullptr || is_categorical(density->support())) continue;
    found.push_back(density);
    if (density->alternative() != nullptr) found.push_back(density->alternative());
  }
  return found;
}

class Battery : public Workspace, public testing::WithParamInterface<const Density*> {
 protected:
  /// Ordinary values, which differ a little from level to level.
  Numbers example(int level = 0) const {
    Numbers at;
    for (const Parameter& parameter : parameters) {
      const double shift = 1.5 * static_cast<double>(at.size()) + 0.25 * level;
      const Domain domain = parameter.domain;
      at.push_back(domain == count  ? 12
                   : domain == unit ? 0.2 + shift / 10
                   : domain == real ? 0.7 + shift
                                    : 2.6 + shift);
    }
    return at;
  }

  Values values_at(const Numbers& at) const {
    Values values;
    for (const double value : at) values.push_back({.role = Role::fixed, .numbers = {value}});
    return values;
  }

  std::shared_ptr<const Distribution> bound(const Numbers& at) const {
    return complete_by_quadrature(density.bind({}, values_at(at)), density.support());
  }

  /// The same density, known by its score alone. That of an angle repeats, so it is cut to one turn.
  std::shared_ptr<const Distribution> integrated(const Numbers& at) const {
    const auto formula = [own = bound(at), centre = at[0], is_angle = name == "vonmises"](double x) {
      return is_angle && std::abs(x - centre) > std::numbers::pi ? -infinity : log_density(*own, x);
    };
    return complete_by_quadrature(std::make_shared<ScoreOnly>(formula), density.support());
  }

  /// Every mix of roles that leaves something to learn, starting with all learned. A count is always fixed.
  std::vector<Roles> all_roles() const {
    std::vector<Roles> mixes = {{}};
    for (const Parameter& parameter : parameters) {
      std::vector<Roles> longer;
      for (const Roles& mix : mixes) {
        for (const Role role : {Role::learned, Role::shared, Role::fixed}) {
          if (parameter.domain != count || role == Role::fixed) longer.emplace_back(mix).push_back(role);
        }
      }
      mixes = longer;
    }
    mixes.pop_back();
    return mixes;
  }

  /// A fixed value is that of the level which keeps both levels' rows inside a uniform's bounds.
  double fixed_value(std::size_t p) const { return example(p == 0 ? 0 : 1)[p]; }

  std::string model_text(const Roles& roles) const {
    std::vector<std::string> arguments;
    for (std::size_t p = 0; p < roles.size(); ++p) {
      const char* parameter = parameters[p].name;
      if (roles[p] == Role::shared) arguments.push_back(fmt::format("shared {}", parameter));
      if (roles[p] == Role::fixed) arguments.push_back(fmt::format("{} = {}", parameter, fixed_value(p)));
    }
    return fmt::format("weight w\ng ~ categorical()\nx | g ~ {}({})\n", name, fmt::join(arguments, ", "));
  }

  /// Whether a model with these roles means this form of the density: it must name a parameter that only this has.
  bool can_be_written(const Roles& roles) const {
    const Description usual = engine.registry().find(PluginKind::density, name)->description;
    for (std::size_t p = 0; p < roles.size(); ++p) {
      if (std::string_view(usual.parameters[p].name) != parameters[p].name && roles[p] == Role::learned) return false;
    }
    return true;
  }

  static int weight_of(std::size_t row) { return 1 + static_cast<int>(row % 3); }

  /// With weights of `unit_weight` times 1, 2 and 3.
  std::string csv(double unit_weight) const {
    std::string text = "g,x,w\n";
    for (const int level : {0, 1}) {
      for (std::size_t i = 0; i < rows[level].size(); ++i) {
        text += fmt::format("{},{},{}\n", level, rows[level][i], unit_weight * weight_of(i));
      }
    }
    return text;
  }

  double likelihood(const Values& values) const {
    double sum = 0;
    for (const int level : {0, 1}) {
      Numbers at;
      for (const Value& value : values) at.push_back(value.at(level)[0]);
      const auto distribution = bound(at);
      for (std::size_t i = 0; i < rows[level].size(); ++i)
        sum += weight_of(i) * log_density(*distribution, rows[level][i]);
    }
    return sum;
  }

  const Density& density = *GetParam();
  const std::string name = density.describe().name;
  const std::vector<Parameter> parameters = density.describe().parameters;
  const std::array<Numbers, 2> rows = {draws(*bound(example(0)), 250, 1), draws(*bound(example(1)), 200, 2)};
};

TEST_P(Battery, ProbabilitiesAndMomentsFollowFromTheScore) {
  const auto own = bound(example());
  const auto expected = integrated(example());
  Numbers points(rows[0].begin(), rows[0].begin() + 12);
  points.insert(points.end(), {-infinity, -1, 0, 0.5, 1, 30, infinity});
  for (const double lower : points) {
    for (const double upper : points) {
      ASSERT_NEAR(probability(*own, lower, upper), probability(*expected, lower, upper), 1e-9) << lower << ' ' << upper;
    }
  }
  const auto to_nine_digits = [](double x) {
    return testing::NanSensitiveDoubleNear(x, std::isfinite(x) ? 1e-9 * std::abs(x) : 0);
  };
  EXPECT_THAT(moments(*own).first, to_nine_digits(moments(*expected).first));
  EXPECT_THAT(moments(*own).second, to_nine_digits(moments(*expected).second));
}

TEST_P(Battery, TheEstimateIsAMaximumUnderAnyRoles) {
  for (const Roles& roles : all_roles()) {
    if (!can_be_written(roles)) continue;
    SCOPED_TRACE(model_text(roles));
    const Model model = fit(model_text(roles), csv(0.37));
    EXPECT_EQ(model.record.termination, Termination::converged);
    EXPECT_EQ(notes.text, "");
    const Values& best = model.factors[1].values;
    const double top = likelihood(best);
    ASSERT_TRUE(std::isfinite(top));
    for (std::size_t p = 0; p < best.size(); ++p) {
      for (std::size_t i = 0; i < best[p].numbers.size() && roles[p] != Role::fixed; ++i) {
        for (const double factor : {0.9, 0.9999, 1.0001, 1.1}) {
          Values moved = best;
          moved[p].numbers[i] *= factor;
          EXPECT_LE(likelihood(moved), top + 1e-8) << parameters[p].name << " times " << factor;
        }
      }
    }
  }
}

TEST_P(Battery, ALevelOfOneRowHasAFiniteEstimate) {
  for (const Roles& roles : all_roles()) {
    if (!can_be_written(roles)) continue;
    SCOPED_TRACE(model_text(roles));
    const std::string text = csv(1) + fmt::format("2,{},1\n", rows[0][0]);
    const Model model = fit(model_text(roles), text);
    EXPECT_EQ(model.record.termination, Termination::converged);
    EXPECT_LT(std::abs(score(model, text).back()), 15);
  }
}

INSTANTIATE_TEST_SUITE_P(Densities, Battery, testing::ValuesIn(densities_of_one_number()), [](const auto& test) {
  const Description description = test.param->describe();
  return description.name + '_' + description.parameters.back().name;
});

}  // namespace
}  // namespace gdm::test
