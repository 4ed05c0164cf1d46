// The derivatives of the densities of categories and vectors, against differences of their scores.

#include <numeric>

#include "direct.hpp"

namespace gdm::test {
namespace {

struct Case {
  std::string name;
  std::string density;
  Kind kind;
  int width;

  friend void PrintTo(const Case& own, std::ostream* out) { *out << own.name; }  // NOLINT
};

const std::vector<Case> cases = {
    {"categorical", "categorical", Kind::category, 3},
    {"bernoulli", "bernoulli", Kind::category, 2},
    {"bernoulli_words", "bernoulli", Kind::counts, 3},
    {"multinomial", "multinomial", Kind::number, 3},
    {"multinomial_words", "multinomial", Kind::counts, 3},
    {"mvnormal", "mvnormal", Kind::number, 4},
    {"mvstudent", "mvstudent", Kind::number, 4},
    {"dirichlet", "dirichlet", Kind::number, 4},
    {"ordinal", "ordinal", Kind::category, 4},
};

constexpr int row_count = 19;

class Slopes : public ::testing::TestWithParam<Case> {
 protected:
  Slopes() {
    std::iota(order.begin(), order.end(), 0);
    for (double& weight : weights) weight = 2 * random.uniform() - 0.5;
    weights[3] = 0;
  }

  RowList make_rows(bool with_gaps) {
    RowList rows(row_count, Row(own.kind == Kind::category ? 1 : own.width));
    for (Row& row : rows) {
      for (double& cell : row) cell = own.width * random.uniform();
      const double total = std::accumulate(row.begin(), row.end(), 0.0);
      for (double& cell : row) {
        if (density->support() != real) cell = density->support() == unit ? cell / total : std::floor(cell);
        if (with_gaps && random.uniform() < 0.3) cell = missing_number;
      }
    }
    for (Row& row : rows) {
      if (with_gaps && (&row == &rows[5] || (own.kind == Kind::counts && std::isnan(row[0]))))
        std::ranges::fill(row, missing_number);
    }
    return rows;
  }

  std::vector<double> make_numbers(const Parameter& parameter) {
    const int width = own.width;
    std::vector<double> numbers(parameter.shape == Shape::square                               ? width * width
                                : parameter.shape == Shape::between_levels                     ? width - 1
                                : parameter.shape == Shape::scalar && own.kind != Kind::counts ? 1
                                                                                               : width);
    for (double& number : numbers) number = (0.1 + 0.8 * random.uniform()) * (parameter.domain == positive ? 5 : 1);
    const double total = std::accumulate(numbers.begin(), numbers.end(), 0.0);
    for (double& number : numbers) number /= parameter.domain == simplex ? total : 1;
    if (parameter.domain == increasing) std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    for (int i = 0; i < width && parameter.domain == covariance; ++i) {
      numbers[i * width + i] += 2.5;
      for (int j = 0; j < i; ++j) numbers[i * width + j] = numbers[j * width + i];
    }
    return numbers;
  }

  /// `roles` has a digit in base 3 for each parameter.
  Values make_values(int roles, int levels) {
    Values values;
    for (const Parameter& parameter : density.description.parameters) {
      Value& value = values.emplace_back(value_of(make_numbers(parameter), static_cast<Role>(roles % 3)));
      for (int level = 1; level < levels && value.role == Role::learned; ++level)
        std::ranges::copy(make_numbers(parameter), std::back_inserter(value.numbers));
      roles /= 3;
    }
    return values;
  }

  static double weighted_score(const Distribution& bound, const Block& block, Groups groups) {
    std::vector<double> scores(groups.size() * block_stride);
    bound.score(block, groups, {.data = scores.data()}, Need::absolute);
    double sum = 0;
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i)
        sum += group.weight(group.row(i)) * scores[group.slot * block_stride + group.row(i)];
    }
    return sum;
  }

  /// For every mix of roles, with and without gaps.
  void check(int levels, Groups groups) {
    const Layout layout = layout_of(own.kind, own.width, levels);
    for (const bool with_gaps : {false, true}) {
      const MadeBlock made(layout, make_rows(with_gaps), 0);
      for (int roles = 0; roles < std::pow(3, density.description.parameters.size()); ++roles) {
        SCOPED_TRACE(::testing::Message() << "roles " << roles << ", gaps " << with_gaps);
        const Values values = make_values(roles, levels);
        const auto bound = density->bind(layout, values);
        double one_by_one = 0;
        for (Group group : groups) {
          group.slot = 0;
          one_by_one += weighted_score(*bound, made.block(), {&group, 1});
        }
        ASSERT_NEAR(weighted_score(*bound, made.block(), groups), one_by_one, 1e-10);
        Values slopes = zeros_like(values);
        density.as<Sloped>()->add_slopes(*bound, values, made.block(), groups.first(1), slopes);
        density.as<Sloped>()->add_slopes(*bound, values, made.block(), groups.subspan(1), slopes);
        expect_slopes(density.description, values, slopes, [&](const Values& moved) {
          return weighted_score(*density->bind(layout, moved), made.block(), groups);
        });
      }
    }
  }

  const Case& own = GetParam();
  const Named<Density> density = density_named(own.density);
  Random random{1, 0};
  std::array<std::uint16_t, row_count> order{};
  std::array<double, row_count> weights{};
};

TEST_P(Slopes, UnderAnObservedParent) {
  check(4, std::vector<Group>{{.level = 2, .size = 7, .rows = &order[12], .weights = weights.data()},
                              {.level = 0, .size = 9, .rows = &order[3], .weights = weights.data()},
                              {.level = 3, .size = 2, .rows = order.data()}});
}

TEST_P(Slopes, UnderSomeLevelsOfAHiddenParent) {
  check(3, std::vector<Group>{{.level = 2, .slot = 0, .size = row_count, .weights = weights.data()},
                              {.level = 0, .slot = 1, .size = row_count}});
}

TEST_P(Slopes, WithALevelForEachRow) {
  std::vector<Group> groups = {{.size = 1}};
  for (int row = 1; row < 7; ++row)
    groups.push_back({.level = row, .size = 1, .rows = &order[row], .weights = weights.data()});
  check(7, groups);
}

TEST_P(Slopes, VanishAtTheEstimateWithItsPseudoRows) {
  Layout layout = layout_of(own.kind, own.width, 2);
  layout.options.written["smoothing"] = {.number = 0.7};
  const MadeBlock made(layout, make_rows(own.kind != Kind::number), 0);
  const std::vector<Group> groups = {{.size = row_count}, {.level = 1, .size = 15, .rows = &order[4]}};
  Values values = make_values(0, 2);
  if (own.density == "mvstudent") values[2] = value_of({5}, Role::fixed);
  std::unique_ptr<Distribution> bound;
  for (int pass = 0; pass < 100; ++pass) {
    const Values current = values;
    const auto statistics = density.as<Estimating>()->statistics(layout, current, bound.get());
    statistics->add(made.block(), groups);
    Estimate result;
    statistics->estimate(values, result);
    bound = density->bind(layout, values);
  }
  const Sloped& sloped = *density.as<Sloped>();
  Values slopes = zeros_like(values);
  sloped.add_pseudo_rows(layout, values, slopes);
  expect_slopes(density.description, values, slopes, [&](const Values& moved) {
    Values unused = moved;
    return sloped.add_pseudo_rows(layout, moved, unused);
  });
  sloped.add_slopes(*bound, values, made.block(), groups, slopes);
  for (std::size_t p = 0; p < slopes.size(); ++p) {
    for (const int level : {0, 1}) {
      const std::span<const double> all = slopes[p].at(level);
      // In a simplex only their differences count.
      for (const double slope : all)
        EXPECT_NEAR(slope, density.description.parameters[p].domain == simplex ? all[0] : 0, 1e-7);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, Slopes, ::testing::ValuesIn(cases), [](const auto& each) { return each.param.name; });

TEST(NormalSlopes, IgnoreColumnsLeftOutAndRowsWithoutWeight) {
  const Named<Density> normal = density_named("mvnormal");
  const Layout layout = layout_of(Kind::number, 2);
  const Values values = {value_of({7, 1}), value_of({0, 0, 0, 0.25})};
  const MadeBlock made(layout, RowList{{9, 2}, {9, 1e308}}, 0);
  const std::array<double, 2> weights = {1, 0};
  Values slopes = zeros_like(values);
  normal.as<Sloped>()->add_slopes(*normal->bind(layout, values), values, made.block(),
                                  std::vector<Group>{{.size = 2, .weights = weights.data()}}, slopes);
  EXPECT_THAT(slopes[0].numbers, near({0, 4}, 1e-12));
  EXPECT_THAT(slopes[1].numbers, near({0, 0, 0, (16 - 4) / 2.0}, 1e-12));
}

}  // namespace
}  // namespace gdm::test
