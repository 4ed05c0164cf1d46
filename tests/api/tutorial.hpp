#pragma once

#include "api/manual_trainer.hpp"

/// The log loss on held-out rows after a fit, and after a hand-written loop.
inline std::pair<double, double> compare_fits(const std::string& path) {
  gdm::Reporter silent;
  const gdm::Engine engine(silent);
  gdm::Dataset all = engine.read({path});
  auto [train, test] = gdm::split(all, 0.8, 1);
  const auto spec = engine.parse({.name = "sex.gdm", .text = "sex ~ bernoulli(p = logistic(linear(height)))"});
  const gdm::Model fitted = engine.fit(spec, train);

  const auto rows = std::make_shared<gdm::Dataset>(train);
  gdm::ManualTrainer trainer(engine, spec, rows);
  for (int epoch = 0; epoch < 200; ++epoch) {
    for (const gdm::Batch& batch : gdm::batches(rows, 32, epoch)) {
      const std::vector<double> gradient = trainer.gradient(batch).gradient;
      for (std::size_t i = 0; i < gradient.size(); ++i) trainer.set_theta(i, trainer.theta()[i] - 0.2 * gradient[i]);
    }
  }
  return {*engine.evaluate(fitted, test).log_loss, *engine.evaluate(trainer.fitted(), test).log_loss};
}
