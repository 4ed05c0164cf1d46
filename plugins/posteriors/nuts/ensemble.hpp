#pragma once

#include "chain.hpp"

namespace gdm::plugins {

/// Chains that share a metric and advance in lockstep. Each has its own random numbers, so threads change nothing.
class Ensemble {
 public:
  Ensemble(Sampled& posterior, Metric metric, int chains, int depth, Monitor& monitor);
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;

  /// Calls `visit(number, chain)` `count` times for each chain, in parallel, and the monitor between rounds. Returns
  /// how many times it did, which is less than `count` only if the monitor has stopped the run.
  int run(int count, const std::function<void(int, Chain&)>& visit);
  void correct_metric(Correction correction);

  [[nodiscard]] int size() const { return static_cast<int>(chains_.size()); }
  [[nodiscard]] const Metric& metric() const { return metric_; }
  [[nodiscard]] bool stopped() const { return stopped_; }

 private:
  Sampled& posterior_;
  Monitor& monitor_;
  Metric metric_;
  std::vector<Chain> chains_;
  bool stopped_ = false;
};

}  // namespace gdm::plugins
