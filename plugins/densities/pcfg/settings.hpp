#pragma once

#include <gdm/description.hpp>

namespace gdm::plugins {

struct GrammarSettings {
  explicit GrammarSettings(const Options& options)
      : smoothing(options.number("smoothing", 0.1)),
        max_length(static_cast<int>(options.number("max_length", 100))),
        symbols(static_cast<int>(options.number("symbols", 8))),
        restarts(static_cast<int>(options.number("restarts", 10))),
        iterations(static_cast<int>(options.number("iterations", 1000))),
        tolerance(options.number("tolerance", 1e-6)) {
    const Constant* written = options.find("start");
    if (written == nullptr) return;
    if (options.find("symbols") != nullptr)
      throw ArgumentError("symbols", "'start' already says which symbols there are", "remove one of the two");
    if (written->items.empty()) throw ArgumentError("start", "'start' must list at least one rule");
    for (const Constant& rule : written->items) start.push_back(rule.text);
  }

  double smoothing;
  int max_length;
  int symbols;
  int restarts;
  int iterations;
  double tolerance;
  std::vector<std::string> start;
};

}  // namespace gdm::plugins
