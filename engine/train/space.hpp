#pragma once

// What the elements of a well-scaled vector z mean: each is a step from an origin in a parameter's coordinate.

#include "model/model.hpp"

namespace gdm {

/// A run of z that makes up one parameter at one level, or one output's weights.
struct Unknown {
  const PriorSpec* prior = nullptr;
  Domain domain = real;
  std::size_t first = 0;
  std::size_t count = 0;  // a simplex's first logit is 0, and not among them
  std::size_t size = 0;   // of its numbers
};

struct Space {
  /// Adds a parameter that starts at `numbers`, or near them if they are not valid. `scale(i)` is the size of a typical
  /// step in its i-th number, or in a covariance's i-th column. Returns its place among the unknowns.
  std::size_t add_parameter(const PriorSpec* prior, Domain domain, std::span<const double> numbers,
                            const std::function<double(std::size_t)>& scale);
  void add_weights(const std::vector<Weight>& weights, const std::vector<PriorPtr>& priors);

  [[nodiscard]] std::vector<double> coordinates(const Unknown& unknown, std::span<const double> at) const;
  void write_numbers(const Unknown& unknown, std::span<const double> at, std::span<double> numbers) const;
  /// Moves `z` to these numbers, unless they are not valid.
  void set_numbers(const Unknown& unknown, std::span<const double> numbers);
  /// Adds `factor` times a gradient by the unknown's coordinates to one by z.
  void add_gradient(const Unknown& unknown, std::span<const double> by_coordinate, double factor,
                    std::span<double> by_z) const;

  std::vector<Unknown> unknowns;
  std::vector<double> origins;  // a coordinate is origin + unit * z
  std::vector<double> units;
  std::vector<double> z;  // where the fit stands
};

/// The parameters of a factor's density that are neither fixed nor have a formula.
class FreeValues {
 public:
  /// `scales` has a typical step for each of the factor's columns.
  FreeValues(const Factor& factor, Values start, std::vector<double> scales);

  /// Adds a level's own parameters to the space, or with -1 those that are shared.
  void add(int level, Space& space);
  /// Its place among the unknowns; none if it is not free.
  [[nodiscard]] std::optional<std::size_t> find(int parameter, int level) const;
  /// Calls `visit` with each unknown of a free parameter, and where its numbers start: a matrix may have one for each
  /// row.
  void for_parts(const Space& space, int parameter, int level,
                 const std::function<void(const Unknown&, std::size_t)>& visit) const;
  [[nodiscard]] Values at(const Space& space, std::span<const double> z) const;
  /// Takes those of `values` that have the right size.
  void move_to(const Values& values, Space& space) const;

 private:
  const Line* line_;
  Values values_;
  std::vector<double> scales_;
  std::vector<std::vector<std::optional<std::size_t>>> places_;  // by parameter, then by level unless it is shared
};

}  // namespace gdm
