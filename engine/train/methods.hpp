#pragma once

// Which methods can fit a model, and which of them is the default.

#include <gdm/conjugate.hpp>

#include "model/spec.hpp"

namespace gdm {

/// How a method goes about a model.
enum class Route : std::uint8_t {
  none,
  alternate,  // by EM
  descend,    // on the factors that have no closed form
  joint,      // on all the factors at once, with what the rows hide summed out
  sample,     // the same, for a posterior
  solve,      // by formulas
};

class Methods {
 public:
  Methods(const Spec& spec, const Registry& registry) : spec_(spec), registry_(registry) {}

  struct Choice {
    Named<Optimiser> method;
    Route route = Route::none;
  };

  /// The method that the model names, or else the most suitable. `job` describes the learners, and says whether the
  /// rows hide anything; `whole` has the size of all the factors. Throws `dsl::Diagnostic`, which names the methods
  /// that can, if that one cannot fit the model.
  [[nodiscard]] Choice choose(const Job& job, const Job& whole) const;
  /// The most suitable for one objective, of those that give a point.
  [[nodiscard]] Named<Optimiser> best_for(const Job& job) const;
  /// At most so many iterations of that method, which no hook or progress bar sees.
  void improve(Objective& objective, int iterations) const;
  /// Within EM a few steps are enough, since the next expectation moves the optimum anyway.
  [[nodiscard]] std::function<void(Objective&)> partial_step() const;
  /// What is known of a job without a table.
  [[nodiscard]] Job least_job(bool hidden) const;
  /// Of a prior, if the model learns one; such a model has no useful mode.
  [[nodiscard]] std::string learned_scale() const;

 private:
  /// Sets `reason`, which completes "this model, which ...", if there is no route.
  Route route(const Named<Optimiser>& method, const Job& job, const Job& whole, std::string& reason) const;
  Route exact_route(const Conjugate& method, const Job& job, std::string& reason) const;
  [[nodiscard]] std::vector<Named<Optimiser>> all() const;

  const Spec& spec_;
  const Registry& registry_;
};

}  // namespace gdm
