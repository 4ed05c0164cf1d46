#pragma once

#include <gdm/workshop.hpp>
#include <optional>

#include "corpus.hpp"

namespace gdm::plugins {

struct TopicSettings {
  explicit TopicSettings(const Options& options)
      : topics(static_cast<int>(options.number("k", 10))),
        top(static_cast<int>(options.number("top", 10))),
        alpha(options.number("alpha", 1.0 / topics)),
        eta(options.number("eta", 1.0 / topics)),
        iterations(static_cast<int>(options.number("iterations", 1000))),
        tolerance(options.number("tolerance", 1e-6)) {}

  int topics;
  int top;
  double alpha;
  double eta;
  int iterations;
  double tolerance;
};

struct LearnedTopics {
  TopicTable words;  // each word's probability in each topic
  Termination termination;
};

/// Maximises the sum of the documents' weighted bounds, plus eta * the sum of the words' log-probabilities.
LearnedTopics learn_topics(const Corpus& corpus, int vocabulary, const TopicSettings& settings,
                           std::optional<TopicTable> start, Workshop& workshop);

}  // namespace gdm::plugins
