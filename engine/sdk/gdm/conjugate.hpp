#pragma once

// The ability of a method to give a factor's posterior by formula, without an objective.

#include <gdm/density.hpp>

namespace gdm {

/// A prior with nothing to learn.
struct FixedPrior {
  std::string name;  // of its density; empty for none, which is flat in the parameter's own scale
  const Prior* density = nullptr;
  Values parameters;
};

/// One factor of a model.
///
/// Its *unknowns* are, for each parameter in turn: its numbers if it is `constant` and not fixed, or its weights if it
/// is `linear`.
///
/// Its blocks hold its own columns; then a number for each parameter that is not `constant`, which is its value or
/// for a `linear` one its offset; and with a `linear` parameter, how many of the row's levels training never saw, and
/// the feature that each weight multiplies. Only its own columns have missing cells.
struct Family {
  enum class Source : std::uint8_t {
    constant,
    column,  // known in each row
    linear,  // an offset plus weights times features, with no link; only in a factor with one level
  };

  std::string density;
  std::vector<std::string> parameters;  // their names
  // The next three are by parameter. Before a table is known, `values` has only roles and `layout` only options.
  std::vector<Source> sources;
  std::vector<FixedPrior> priors;
  Values values;
  Layout layout;
  std::vector<FixedPrior> weights;  // their priors; before a table is known, each of those that the model writes
  FixedPrior unseen;                // of a level that training never saw
};

/// The posterior of one unknown. The interval is the central 95%.
struct Marginal {
  double mean, sd, lower, upper;
};

/// Immutable, and called from many threads at once.
class GDM_VISIBLE SolvedFamily {
 public:
  virtual ~SolvedFamily() = default;
  /// The distribution of a new row, averaged over the posterior. It is `Tabulated` for a category.
  [[nodiscard]] virtual std::shared_ptr<const Distribution> predictive() const = 0;
  [[nodiscard]] virtual std::vector<Marginal> marginals() const = 0;
  /// Writes one draw of all the unknowns.
  virtual void draw(Random& random, std::span<double> unknowns) const = 0;
};

/// What determines the posterior, over a range of rows. One thread uses it at a time.
class GDM_VISIBLE FamilySums {
 public:
  virtual ~FamilySums() = default;
  virtual void add(const Block& block, Groups groups) = 0;
  virtual void merge(FamilySums& later) = 0;
  /// Finite numbers only. Throws `ArgumentError` if the posterior is improper.
  [[nodiscard]] virtual State finish() = 0;
};

/// A further base class for an `Optimiser`, whose `minimise` is then never called.
class GDM_VISIBLE Conjugate {
 public:
  virtual ~Conjugate() = default;
  [[nodiscard]] virtual bool solves(const Family& family) const = 0;
  /// `family` outlives the result.
  [[nodiscard]] virtual std::unique_ptr<FamilySums> sums(const Family& family) const = 0;
  /// The result keeps no reference to the arguments. Throws `Error` if the state does not suit the family.
  [[nodiscard]] virtual std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const = 0;
};

}  // namespace gdm
