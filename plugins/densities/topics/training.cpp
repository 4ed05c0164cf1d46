// Variational EM finds a poor optimum from a random start, with some themes split and others run together. So a search
// comes first, with spare topics and softer updates, and the topics that are most alike are then joined.

#include "training.hpp"

#include <gdm/vector_math.hpp>

#include "merging.hpp"

namespace gdm::plugins {
namespace {

/// A matrix of counts, to be passed over by rows. Each row writes only its own results, and the ranges depend on the
/// matrix alone, so threads change nothing.
class Passes {
 public:
  Passes(const Bags& bags, Workshop& workshop) : bags_(bags), bounds_(bags.ranges(4096)), workshop_(workshop) {}

  /// The sum of `work(row, bag)`.
  template <class Work>
  double operator()(const Work& work) const {
    std::vector<double> sums(bounds_.size() - 1);
    workshop_.in_parallel(static_cast<int>(sums.size()), [&](int range) {
      double sum = 0;
      for (int row = bounds_[range]; row < bounds_[range + 1]; ++row) sum += work(row, bags_[row]);
      sums[range] = sum;
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

 private:
  const Bags& bags_;
  std::vector<int> bounds_;
  Workshop& workshop_;
};

/// All that changes in training.
struct Fit {
  Fit(int documents, TopicTable start)
      : words(std::move(start)),
        word_counts(words.rows(), words.topics()),
        shares(documents, words.topics()),
        document_counts(documents, words.topics()) {}

  TopicTable words;
  TopicTable word_counts;
  TopicTable shares;
  TopicTable document_counts;
};

class Trainer {
 public:
  Trainer(const Corpus& corpus, int vocabulary, const TopicSettings& settings, Workshop& workshop)
      : corpus_(corpus),
        settings_(settings),
        workshop_(workshop),
        postings_(corpus.documents.transposed(vocabulary, corpus.weights)),
        over_documents_(corpus.documents, workshop),
        over_words_(postings_, workshop) {}

  /// EM for the shares' posterior means, which unlike exp(E log share) never shut a topic out of a document.
  TopicTable search() {
    constexpr int most_steps = 60;
    Fit fit(corpus_.documents.size(), random_topics(settings_.topics + std::max(2, settings_.topics / 2)));
    for (int d = 0; d < corpus_.documents.size(); ++d) write_means(fit.document_counts[d], fit.shares[d]);
    do {
      const double likelihood = over_documents_([&](int d, Bag document) {
        const double own = divide(document, fit.shares[d], fit.words, fit.document_counts[d], true);
        write_means(fit.document_counts[d], fit.shares[d]);
        return corpus_.weights[d] * own;
      });
      count_words(fit);
      estimate_words(fit.word_counts, fit.words);
      report(-likelihood);
    } while (steps_ < std::min(most_steps, settings_.iterations / 2) && !stopped_);

    over_documents_([&](int d, Bag document) {
      divide(document, fit.shares[d], fit.words, fit.document_counts[d], false);
      for (double& count : fit.document_counts[d]) count *= corpus_.weights[d];
      return 0;
    });
    count_words(fit);
    TopicTable words = merge_topics(fit.word_counts, fit.document_counts, settings_.topics);
    estimate_words(words, words);
    return words;
  }

  /// Coordinate ascent on the bound: one step for each document's shares, then one for the topics.
  LearnedTopics refine(TopicTable start) {
    Fit fit(corpus_.documents.size(), std::move(start));
    std::vector<double> rests(corpus_.documents.size());
    over_documents_([&](int d, Bag document) {
      infer_counts(document, fit.words, settings_.alpha, fit.document_counts[d]);
      return rests[d] = expect_shares(fit.document_counts[d], settings_.alpha, fit.shares[d]);
    });
    for (double before = -infinity; steps_ < settings_.iterations && !stopped_;) {
      count_words(fit);
      const double prior = settings_.eta * estimate_words(fit.word_counts, fit.words);
      const double bound = over_documents_([&](int d, Bag document) {
        const double own = rests[d] + divide(document, fit.shares[d], fit.words, fit.document_counts[d], true);
        rests[d] = expect_shares(fit.document_counts[d], settings_.alpha, fit.shares[d]);
        return corpus_.weights[d] * own;
      });
      report(-(bound + prior));
      if (settings_.tolerance > 0 && bound + prior - before <= settings_.tolerance * std::max(1.0, std::abs(bound)))
        return {std::move(fit.words), Termination::converged};
      before = bound + prior;
    }
    return {std::move(fit.words), stopped_ ? Termination::stopped : Termination::iteration_limit};
  }

 private:
  /// Each word's count, divided at random. It does not depend on the order of the rows, or on how weights are written.
  [[nodiscard]] TopicTable random_topics(int topics) const {
    TopicTable words(postings_.size(), topics);
    over_words_([&](int word, Bag documents) {
      Random random(seed_, word);
      const double count = std::accumulate(documents.counts.begin(), documents.counts.end(), 0.0);
      for (double& own : words[word]) own = -std::log(random.uniform()) * count / topics;
      return 0;
    });
    estimate_words(words, words);
    return words;
  }

  void write_means(std::span<const double> counts, std::span<double> shares) const {
    const double total = std::accumulate(counts.begin(), counts.end(), settings_.alpha * std::ssize(counts));
    std::ranges::transform(counts, shares.begin(), [&](double count) { return (count + settings_.alpha) / total; });
  }

  void count_words(Fit& fit) const {
    over_words_([&](int word, Bag documents) {
      return divide(documents, fit.words[word], fit.shares, fit.word_counts[word], false);
    });
  }

  /// p = (count + eta) / (the topic's total + vocabulary * eta). Returns the sum of log p.
  double estimate_words(const TopicTable& counts, TopicTable& words) const {
    const double eta = settings_.eta;
    std::vector<double> scales(counts.topics(), eta * static_cast<double>(counts.rows()));
    for (std::ptrdiff_t word = 0; word < counts.rows(); ++word)
      std::ranges::transform(scales, counts[word], scales.begin(), std::plus());
    return over_words_([&](int word, Bag /*documents*/) {
      const double* own = counts[word].data();
      double* p = words[word].data();
      double logs = 0;
#pragma omp simd reduction(+ : logs)
      for (std::size_t k = 0; k < scales.size(); ++k) {
        p[k] = (own[k] + eta) / scales[k];
        logs += std::log(p[k]);
      }
      return logs;
    });
  }

  void report(double loss) {
    ++steps_;
    stopped_ = !workshop_.proceed(loss);
  }

  const Corpus& corpus_;
  const TopicSettings& settings_;
  Workshop& workshop_;
  std::uint64_t seed_ = workshop_.seed();
  Bags postings_;  // for each word, its documents
  Passes over_documents_;
  Passes over_words_;
  int steps_ = 0;
  bool stopped_ = false;
};

}  // namespace

LearnedTopics learn_topics(const Corpus& corpus, int vocabulary, const TopicSettings& settings,
                           std::optional<TopicTable> start, Workshop& workshop) {
  Trainer trainer(corpus, vocabulary, settings, workshop);
  return trainer.refine(start ? std::move(*start) : trainer.search());
}

}  // namespace gdm::plugins
