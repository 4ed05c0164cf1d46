#pragma once

// Fits models that use a plugin, through the engine, on made-up tables.

#include "api/engine.hpp"
#include "kit/probe.hpp"
#include "kit/verdict.hpp"

namespace gdm::kit {

/// A model and its training rows.
struct Trial {
  std::string model;
  std::string header;
  std::vector<std::string> lines;

  [[nodiscard]] std::string csv() const;
  /// The model in one line.
  [[nodiscard]] std::string name() const;
};

/// An engine, and a temporary folder for its files.
class Bench {
 public:
  explicit Bench(const Engine& engine);
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench();

  [[nodiscard]] Model fit(const Trial& trial, const FitOptions& options = {}) const;
  /// The log-density of each of the trial's rows.
  [[nodiscard]] Numbers scores(const Model& model, const Trial& trial) const;
  /// Why the engine or the plugin objects to the trial's model, if either does.
  [[nodiscard]] std::optional<std::string> objection(const Trial& trial) const;

  void check_weights(const Trial& trial) const;
  void check_saving(const Trial& trial) const;

  /// How far a row's score may differ between two fits that should be equal: an optimiser stops near the optimum.
  static double tolerance(const Model& model) { return model.record.method.empty() ? 1e-5 : 1e-2; }

 private:
  [[nodiscard]] Dataset table(const Trial& trial) const;

  const Engine& engine_;
  std::filesystem::path folder_;
};

double standard_normal(Random& random);

}  // namespace gdm::kit
