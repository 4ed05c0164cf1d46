// Latent Dirichlet allocation. The one parameter holds, for each level and each word, its probability in each topic.

#include <gdm/insight.hpp>
#include <gdm/jet.hpp>
#include <gdm/plugin.hpp>

#include "../draws.hpp"
#include "../running_sums.hpp"
#include "training.hpp"

namespace gdm::plugins {
namespace {

constexpr double longest_draw = 1e9;

Bag document_at(const Cells& cells, int row) {
  const std::size_t size = cells.starts[row + 1] - cells.starts[row];
  const Bag bag{{cells.codes + cells.starts[row], size}, {cells.numbers + cells.starts[row], size}};
  if (!std::ranges::all_of(bag.counts, [](double count) { return count >= 0 && count <= 1e15; }))
    throw RowError(row, "'topics' needs counts from 0 to 1e15; give it words(...)");
  return bag;
}

int vocabulary_of(const Layout& layout) {
  if (layout.columns[0].kind != Kind::counts)
    throw ArgumentError({}, "'topics' needs the counts of a text's words", "write words(text) left of the ~");
  return static_cast<int>(layout.columns[0].levels.size());
}

std::size_t numbers_per_level(const Layout& layout) {
  return static_cast<std::size_t>(vocabulary_of(layout)) * TopicSettings(layout.options).topics;
}

TopicTable topics_at(const Layout& layout, std::span<const double> numbers, int level) {
  const std::size_t size = numbers_per_level(layout);
  return {numbers.subspan(level * size, size), TopicSettings(layout.options).topics};
}

/// The logarithm of the number of orders that a document's words can have.
double log_orders(Bag document) {
  double length = 0;
  double repeats = 0;
  for (const double count : document.counts) {
    length += count;
    repeats += count == 1 ? 0 : gdm::lgamma(count + 1);
  }
  return gdm::lgamma(length + 1) - repeats;
}

std::string name_of_topic(int topic) { return "topic_" + std::to_string(topic + 1); }

class Topics final : public Distribution, public Revealing, public Listing {
 public:
  Topics(const Layout& layout, std::span<const double> numbers)
      : settings_(layout.options),
        length_(layout.options.number("length", 0)),
        vocabulary_(layout.columns[0].levels),
        sums_(std::ptrdiff_t{layout.levels} * settings_.topics, vocabulary_of(layout)) {
    if (numbers.size() != layout.levels * numbers_per_level(layout) ||
        !std::ranges::all_of(numbers, [](double p) { return p > 0 && p <= 1; }))
      throw ArgumentError({}, "the topics are damaged", "fit the model again");
    for (int level = 0; level < layout.levels; ++level) levels_.push_back(topics_at(layout, numbers, level));
  }

  void score(const Block& block, Groups groups, Panel scores, Need need) const override {
    infer(block, groups, [&](const Group& group, int row, double bound, std::span<const double> /*counts*/) {
      scores[group.slot][row] += bound + (need == Need::absolute ? log_orders(document_at(block.columns[0], row)) : 0);
    });
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    std::array<int, block_rows> levels{};
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) levels[group.row(i)] = group.level;
    }
    CellWriter& out = columns[0];
    out.absent.assign(block.rows, 0);
    out.starts.assign(1, 0);
    for (int row = 0; row < block.rows; ++row) {
      for (const auto& [word, count] : draw_document(levels[row], by_row[row])) {
        out.codes.push_back(word);
        out.numbers.push_back(count);
      }
      out.starts.push_back(static_cast<std::uint32_t>(out.codes.size()));
    }
    return true;
  }

  [[nodiscard]] std::vector<ColumnInfo> hidden_columns() const override {
    std::vector<ColumnInfo> columns;
    for (int k = 0; k < settings_.topics; ++k) columns.push_back({.name = name_of_topic(k)});
    return columns;
  }

  void reveal(const Block& block, Groups groups, std::span<CellWriter> columns) const override {
    infer(block, groups, [&](const Group& /*group*/, int row, double /*bound*/, std::span<const double> counts) {
      const double total = std::accumulate(counts.begin(), counts.end(), settings_.topics * settings_.alpha);
      for (int k = 0; k < settings_.topics; ++k) columns[k].numbers[row] = (counts[k] + settings_.alpha) / total;
    });
  }

  [[nodiscard]] std::vector<Entry> entries(int level) const override {
    std::vector<Entry> all;
    for (int k = 0; k < settings_.topics; ++k) {
      for (const int word : top_words(level, k))
        all.push_back({.parameter = name_of_topic(k), .term = vocabulary_[word], .estimate = levels_[level][word][k]});
    }
    return all;
  }

  [[nodiscard]] std::string text(int level) const override {
    std::string lines;
    for (int k = 0; k < settings_.topics; ++k) {
      const char* separator = ": ";
      lines += name_of_topic(k);
      for (const int word : top_words(level, k)) lines += std::exchange(separator, ", ") + vocabulary_[word];
      lines += '\n';
    }
    return lines;
  }

 private:
  /// Calls `take(group, row, bound, counts by topic)` for each document that is present.
  template <class Take>
  void infer(const Block& block, Groups groups, const Take& take) const {
    TopicTable counts(1, settings_.topics);
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (block.columns[0].missing(row)) continue;
        const Bag document = document_at(block.columns[0], row);
        take(group, row, infer_counts(document, levels_[group.level], settings_.alpha, counts[0]), counts[0]);
      }
    }
  }

  [[nodiscard]] std::map<std::int32_t, double> draw_document(int level, Random& random) const {
    const int topics = settings_.topics;
    std::vector<double> shares(topics);
    for (double& share : shares) share = draw_log_gamma(random, settings_.alpha);
    const double largest = std::ranges::max(shares);
    double sum = 0;
    for (double& share : shares) share = sum += std::exp(share - largest);
    const auto p = [&](std::ptrdiff_t row, std::ptrdiff_t word) { return levels_[row / topics][word][row % topics]; };
    std::map<std::int32_t, double> counts;
    for (auto left = std::llround(draw_poisson(random, length_)); left > 0 && !vocabulary_.empty(); --left)
      ++counts[draw_index(sums_.along(level * topics + draw_index(shares, random), p), random)];
    return counts;
  }

  [[nodiscard]] std::vector<int> top_words(int level, int topic) const {
    std::vector<int> words(vocabulary_.size());
    std::iota(words.begin(), words.end(), 0);
    const auto end = words.begin() + std::min(settings_.top, static_cast<int>(words.size()));
    std::ranges::partial_sort(words, end, {}, [&](int word) { return std::pair(-levels_[level][word][topic], word); });
    words.erase(end, words.end());
    return words;
  }

  TopicSettings settings_;
  double length_;
  std::vector<std::string> vocabulary_;
  std::vector<TopicTable> levels_;
  RunningSums sums_;
};

class KeptDocuments final : public Statistics {
 public:
  KeptDocuments(const Layout& layout, bool has_start)
      : layout_(layout), vocabulary_(vocabulary_of(layout)), has_start_(has_start), levels_(layout.levels) {}

  void add(const Block& block, Groups groups) override {
    constexpr double negligible = 1e-100;  // as most weights under a latent parent are
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (group.weight(row) < negligible || block.columns[0].missing(row)) continue;
        const Bag document = document_at(block.columns[0], row);
        levels_[group.level].append(document, group.weight(row));
        rows_ += group.weight(row);
        words_ += group.weight(row) * std::accumulate(document.counts.begin(), document.counts.end(), 0.0);
      }
    }
  }

  void merge(Statistics& later) override {
    const auto& other = static_cast<KeptDocuments&>(later);
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const Corpus& more = other.levels_[level];
      for (int d = 0; d < more.documents.size(); ++d) levels_[level].append(more.documents[d], more.weights[d]);
    }
    rows_ += other.rows_;
    words_ += other.words_;
  }

  void estimate(Values& values, Estimate& result) override {
    if (words_ > 1e100) throw ArgumentError({}, "the counts are too large to add", "use smaller weights");
    if (words_ == 0) result.findings.insert({.what = Finding::What::empty_column, .column = 0});
    const TopicSettings settings(layout_.options);
    result.settings["alpha"] = settings.alpha;
    result.settings["eta"] = settings.eta;
    result.settings["length"] =
        layout_.options.number("length", std::min(rows_ > 0 ? words_ / rows_ : 0, longest_draw));

    const std::vector<double> given = std::exchange(values[0].numbers, {});
    const bool resumes = has_start_ && given.size() == layout_.levels * numbers_per_level(layout_);
    Termination worst = Termination::converged;
    for (int level = 0; level < layout_.levels; ++level) {
      const LearnedTopics learned =
          learn_topics(levels_[level], vocabulary_, settings,
                       resumes ? std::optional(topics_at(layout_, given, level)) : std::nullopt, *result.workshop);
      for (int word = 0; word < vocabulary_; ++word)
        std::ranges::copy(learned.words[word], std::back_inserter(values[0].numbers));
      worst = std::max(worst, learned.termination);
    }
    result.workshop->finish(worst);
  }

 private:
  const Layout& layout_;
  int vocabulary_;
  bool has_start_;
  std::vector<Corpus> levels_;
  double rows_ = 0;
  double words_ = 0;
};

class TopicModel final : public Density, public Estimating {
 public:
  [[nodiscard]] Description describe() const override {
    const auto concentration = [](const char* name, const char* summary) {
      return Option{.name = name, .summary = summary, .lowest = 1e-9, .highest = 1e6};
    };
    const auto whole = [](const char* name, const char* summary, double highest) {
      return Option{.name = name, .type = Option::Type::whole, .summary = summary, .lowest = 1, .highest = highest};
    };
    Description description{
        .name = "topics",
        .summary = "counts of words as a blend of topics: latent Dirichlet allocation",
        .parameters = {{"words", positive, Shape::opaque}},
        .options = {whole("k", "the number of topics (default 10)", 2000),
                    concentration("alpha", "the concentration of a document's shares (default 1 / k)"),
                    concentration("eta", "pseudo-counts for each word in each topic (default 1 / k)"),
                    whole("top", "how many words of each topic are shown (default 10)", 1e9),
                    {.name = "length",
                     .summary = "the mean length of a document that is drawn; by default that of the training rows",
                     .highest = longest_draw}}};
    std::ranges::copy(stopping_options(), std::back_inserter(description.options));
    return description;
  }

  [[nodiscard]] Domain support() const override { return count; }
  [[nodiscard]] bool joint() const override { return true; }
  [[nodiscard]] bool takes_counts() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    return std::make_unique<Topics>(layout, values[0].numbers);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& /*values*/,
                                                       const Distribution* current) const override {
    return std::make_unique<KeptDocuments>(layout, current != nullptr);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::TopicModel)
