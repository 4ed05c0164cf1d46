#pragma once

// The interfaces of a density. Most authors need none of them: see <gdm/plugin.hpp>.

#include <gdm/description.hpp>
#include <gdm/random.hpp>
#include <memory>
#include <optional>
#include <set>
#include <span>

namespace gdm {

/// What a density is applied to. A density that is not `joint` gets one column at a time.
struct Layout {
  std::vector<ColumnInfo> columns;
  int levels = 1;            // combinations of the parents' levels
  bool has_parents = false;  // also set for the chain of a column, and never under a prior: it chooses defaults
  Options options;
};

enum class Role : std::uint8_t { learned, shared, fixed };

/// One parameter's numbers: `size` for each level, or for all levels at once unless it is `learned`.
struct Value {
  Role role = Role::learned;
  std::size_t size = 1;
  std::vector<double> numbers;
  std::vector<std::string> names = {};  // of a `named` parameter, whose `size` is their number

  [[nodiscard]] std::size_t offset(int level) const { return role == Role::learned ? size * level : 0; }
  [[nodiscard]] std::span<const double> at(int level) const { return {numbers.data() + offset(level), size}; }
  [[nodiscard]] std::span<double> at(int level) { return {numbers.data() + offset(level), size}; }
};

/// In the order of the description. The engine owns them, so it can save, show and copy any model.
using Values = std::vector<Value>;

/// `relative` scores may leave out any term that is the same in all of a row's groups.
enum class Need : std::uint8_t { absolute, relative };

/// A density at given values. Immutable, and called from many threads at once.
class GDM_VISIBLE Distribution {
 public:
  virtual ~Distribution() = default;

  /// Adds the log-density of each group's rows to `scores[group.slot]`. Missing cells are integrated out.
  virtual void score(const Block& block, Groups groups, Panel scores, Need need) const = 0;

  // Each of the rest returns false if it is not implemented. For one number the engine then works from `score`.
  // The first two ask about a number that is missing in every row of the groups, given each row's present cells.

  /// Writes P(lower < x <= upper) to `out[group.slot]`. The bounds are by row of the block, and may be infinite.
  virtual bool probability(const Block& /*block*/, int /*column*/, Groups /*groups*/, const double* /*lower*/,
                           const double* /*upper*/, Panel /*out*/) const {
    return false;
  }
  /// Writes to `means[group.slot]` and `variances[group.slot]`: infinity where one diverges, NaN where it is undefined.
  virtual bool moments(const Block& /*block*/, int /*column*/, Groups /*groups*/, Panel /*means*/,
                       Panel /*variances*/) const {
    return false;
  }
  /// Draws the missing cells of each group's rows, given those present. No row is in two groups. The writers of numbers
  /// and categories arrive with the block's cells; a column of counts is wholly missing, and all rows are in groups.
  virtual bool sample(const Block& /*block*/, Groups /*groups*/, std::span<Random> /*by_row*/,
                      std::span<CellWriter> /*columns*/) const {
    return false;
  }
};

/// The distribution of a category, which inference can sum over.
class GDM_VISIBLE Tabulated : public Distribution {
 public:
  /// Adds log p(k) for every level k of the K to `scores[group.slot * K + k]`. The column's cells are not read.
  virtual void tabulate(const Block& block, Groups groups, Panel scores) const = 0;
};

class GDM_VISIBLE Density : public Plugin {
 public:
  [[nodiscard]] virtual Domain support() const = 0;
  /// Whether it models its columns together.
  [[nodiscard]] virtual bool joint() const { return false; }
  /// Whether its column may be a sparse vector of counts. Such a column is then its only one.
  [[nodiscard]] virtual bool takes_counts() const { return false; }
  /// Whether the order of its column's levels has a meaning, so that words need a written order.
  [[nodiscard]] virtual bool ordered() const { return false; }
  /// The same density under other parameters, which the engine uses where a model names one of those.
  [[nodiscard]] virtual const Density* alternative() const { return nullptr; }
  /// Throws `ArgumentError` if the values are not valid. The result keeps no reference to the arguments.
  [[nodiscard]] virtual std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const = 0;
};

/// A made-up row that stands for a repair.
struct ExtraRow {
  int level = 0;
  double x = 0;
  double weight = 0;
};

class Workshop;

struct Estimate {
  enum class Status : std::uint8_t {
    exact,
    another_pass,  // exact after one more pass, which starts from these values
    iterate,       // one step of EM over cells that are missing
    start,         // only a start: the engine optimises from here, by `Differentiable` or `Sloped`
  };

  Status status = Status::exact;
  /// Arrives holding the findings of the previous step: a repair that came and went would keep EM from settling.
  std::set<Finding> findings;
  /// The options in force, for the summary. One that the model does not write is then passed on as if it did.
  std::map<std::string, double> settings;
  /// With `start`: rows to add to the objective, and the size of a typical step in a `real` parameter.
  std::vector<ExtraRow> extra_rows;
  double scale = 1;
  /// For a density that iterates by itself over rows that it has kept: see <gdm/workshop.hpp>.
  Workshop* workshop = nullptr;
};

/// What a density keeps of a range of rows: sums if they suffice, else the rows themselves.
/// One thread uses it at a time.
class GDM_VISIBLE Statistics {
 public:
  virtual ~Statistics() = default;
  virtual void add(const Block& block, Groups groups) = 0;
  /// `later` is of the same type and covers the rows that follow. It is discarded afterwards.
  virtual void merge(Statistics& later) = 0;
  /// Sets the values that are not fixed.
  virtual void estimate(Values& values, Estimate& result) = 0;
};

/// Where the levels of an earlier fit are among those of a later one, which may have more.
struct Renumbering {
  std::vector<int> levels;                 // of the parents
  std::vector<std::vector<int>> outcomes;  // for each column, of its own levels
};

/// Statistics that are sums, which `fit --update` can go on from.
class GDM_VISIBLE Resumable {
 public:
  virtual ~Resumable() = default;
  /// Called before `estimate`. Empty if these statistics do not determine the estimate.
  [[nodiscard]] virtual State save() = 0;
  /// Adds what an earlier fit saved. Throws `Error` if it does not suit `renumbering`.
  virtual void resume(const State& saved, const Renumbering& renumbering) = 0;
};

/// The ability to learn from rows.
class GDM_VISIBLE Estimating {
 public:
  virtual ~Estimating() = default;
  /// `current` is this density at `values`, or null in the first pass, when only the fixed values are set.
  /// All three outlive the result.
  [[nodiscard]] virtual std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                               const Distribution* current) const = 0;
};

/// The ability to be fitted by an optimiser, for a density of one number with scalar parameters.
class GDM_VISIBLE Differentiable {
 public:
  virtual ~Differentiable() = default;
  /// Adds the group's weighted log-density, then its gradient and Hessian by the coordinates, to `sums`.
  virtual void add_derivatives(const Cells& cells, const Group& group, std::span<const double> coordinates,
                               std::span<double> sums) const = 0;
};

/// The same for any other density, to first order. Priors, posteriors, conditional training and, without a `Response`,
/// regression all work from it.
class GDM_VISIBLE Sloped {
 public:
  virtual ~Sloped() = default;
  /// Adds the derivative of the groups' weighted log-density by each number that is not fixed to `slopes`, which is
  /// laid out like `values`. Each number counts as free, in a simplex and in a symmetric matrix too. `bound` is this
  /// density at `values`. Missing cells are integrated out, as in its `score`.
  virtual void add_slopes(const Distribution& bound, const Values& values, const Block& block, Groups groups,
                          Values& slopes) const = 0;
  /// The same for the rows that an option such as `smoothing` makes up. Returns their log-density.
  virtual double add_pseudo_rows(const Layout& /*layout*/, const Values& /*values*/, Values& /*slopes*/) const {
    return 0;
  }
};

/// Each row's log-density and its derivatives by that row's coordinates, up to `order`.
struct Derivatives {
  Order order = Order::value;
  /// Second derivatives may be replaced by their expectations, as in Fisher's scoring.
  bool expected = false;
  double* value = nullptr;
  Panel first;
  Panel second;  // the diagonal or the triangle
};

/// The coordinates of all of a density's parameters, one after another, for each row. They may be overwritten.
struct RowCoordinates {
  Panel panel;
  int width = 0;
  unsigned varying = ~0U;  // a bit for each parameter; without it, the parameter is the same in all the rows
};

/// The ability of a density of one column to take parameters that differ from row to row, as a regression's do.
class GDM_VISIBLE Response {
 public:
  virtual ~Response() = default;
  /// What is written for a cell that is missing, or outside the support, is ignored.
  virtual void differentiate(const Cells& cells, int rows, RowCoordinates at, const Derivatives& out) const = 0;
  /// The parameter, if any, that only scales the variance. Where a regression learns one value for it, standard errors
  /// take the dispersion from Pearson's residuals, as R's `lm` and `glm` do.
  [[nodiscard]] virtual std::optional<int> dispersion() const { return std::nullopt; }
};

/// The response of a classifier.
class GDM_VISIBLE CategoricalResponse : public Response {
 public:
  /// Writes the log-probability of every level.
  virtual void log_probabilities(int rows, RowCoordinates at, Panel out) const = 0;
};

/// Where a function has a corner, and half the change of its slope there.
struct Kink {
  double at = 0;
  double slope = 0;
};

/// The ability to be a prior. Its own parameters have one level.
class GDM_VISIBLE Prior {
 public:
  /// The derivatives of a log-prior, which it adds to.
  struct Slopes {
    std::span<double> first;   // by each x; at a kink, the mean of both sides
    std::span<double> second;  // by each x twice
    Values& parameters;        // as in `Sloped::add_slopes`
  };

  virtual ~Prior() = default;
  /// The sum of the log-densities of the points in `x`, which lie inside the support and have `size` numbers each:
  /// 1 unless the density is `joint`. -infinity if the parameters are not valid.
  [[nodiscard]] virtual double log_prior(const Values& parameters, std::span<const double> x, std::size_t size,
                                         Slopes out) const = 0;
  /// The domain that a joint density's points must have, or `real` for any.
  [[nodiscard]] virtual Domain point_domain() const { return real; }
  /// Where the parameters narrow the support.
  [[nodiscard]] virtual Bounds bounds(const Values& /*parameters*/) const { return {}; }
  /// A peak of the log-density that is a corner. An estimate can then lie exactly there.
  [[nodiscard]] virtual std::optional<Kink> kink(const Values& /*parameters*/) const { return std::nullopt; }
};

}  // namespace gdm
