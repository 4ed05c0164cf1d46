#pragma once

#include <memory>

#include "model/call.hpp"

namespace gdm {

/// A density as a prior. Its parameters that are not fixed are learned, once for the whole factor.
struct PriorSpec {
  std::string path;  // of what it is the prior of: "mean", "mean.weights", "mean.weights.sd"
  Call<Density> density;
  const Prior* prior = nullptr;
  std::vector<std::shared_ptr<const PriorSpec>> priors;  // by parameter; null for none

  /// Its parameters for points of `size` numbers: those that are fixed, and the rest from `learned` if it has them.
  /// Throws `ArgumentError`.
  [[nodiscard]] Values values(std::size_t size, const State& learned = {}) const;
  [[nodiscard]] std::string path_of(std::size_t parameter) const;
  [[nodiscard]] bool learns() const;
  /// The first learned parameter, here or further in, that is not a location; empty if none.
  [[nodiscard]] std::string learned_scale() const;
};

using PriorPtr = std::shared_ptr<const PriorSpec>;

/// Checks the prior that a model writes for `parameter`, if any. Throws `dsl::Diagnostic`.
PriorPtr check_prior(const CallChecker& calls, const dsl::Source& source, const dsl::Expression* written,
                     const Parameter& parameter, const std::string& path);

}  // namespace gdm
