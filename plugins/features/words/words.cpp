#include <gdm/plugin.hpp>

#include "occurrences.hpp"
#include "term_totals.hpp"

namespace gdm::plugins {
namespace {

std::size_t ngrams_of(const Options& options) { return static_cast<std::size_t>(options.number("ngrams", 1)); }

class TermCounter final : public Transform {
 public:
  explicit TermCounter(const FeatureLayout& layout)
      : ngrams_(ngrams_of(layout.options)), binary_(layout.options.number("binary", 0) != 0) {
    for (const std::string& term : layout.outputs[0].levels) {
      const std::int32_t code = vocabulary_.size();
      if (term.empty() || vocabulary_.insert(term) != code)
        throw Error("the words of '" + layout.outputs[0].name + "' should all differ, and none be empty");
    }
  }

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    Tokeniser tokeniser(ngrams_);
    Occurrences occurrences;
    for (int row = 0; row < inputs.rows; ++row) {
      const std::string_view text = inputs.columns[0].texts[row];
      tokeniser.for_each_term(text, [&](const Dictionary::Key& term) {
        const std::int32_t code = vocabulary_.find(term);
        if (code != Dictionary::unknown) occurrences.add(row, code);
      });
      occurrences.end_row();
      outputs[0].absent.push_back(text.empty() ? 1 : 0);
    }
    occurrences.write(vocabulary_.size(), binary_, outputs[0]);
  }

  /// The words in a random order. Counts of overlapping n-grams seldom belong to any text.
  bool invert(const Block& outputs, std::span<Random> by_row, std::span<CellWriter> inputs) const override {
    if (ngrams_ > 1) return false;
    const Cells& counts = outputs.columns[0];
    std::vector<std::int32_t> words;
    for (int row = 0; row < outputs.rows; ++row) {
      words.clear();
      for (std::uint32_t entry = counts.starts[row]; entry < counts.starts[row + 1]; ++entry)
        words.insert(words.end(), std::lround(std::max(0.0, counts.numbers[entry])), counts.codes[entry]);
      std::string& text = inputs[0].texts[row];
      text.clear();
      for (std::size_t left = words.size(); left > 0; --left) {
        std::swap(words[by_row[row]() % left], words[left - 1]);
        text.append(vocabulary_[words[left - 1]]).append(left > 1 ? " " : "");
      }
    }
    return true;
  }

 private:
  std::size_t ngrams_;
  bool binary_;
  Dictionary vocabulary_;
};

struct Words final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "words",
            .summary = "counts the words of a text, in lower case and in any script",
            .options = {{.name = "ngrams",
                         .type = Option::Type::whole,
                         .summary = "also counts runs of up to this many words (default 1)",
                         .lowest = 1,
                         .highest = 10},
                        {.name = "min_count", .summary = "leaves out words that are rarer in training (default 1)"},
                        {.name = "binary",
                         .type = Option::Type::boolean,
                         .summary = "counts a word once in each row (default false)"}}};
  }

  [[nodiscard]] std::optional<Kind> reads() const override { return Kind::text; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    return {{.name = "words(" + layout.inputs[0].name + ")", .kind = Kind::counts}};
  }

  [[nodiscard]] bool incremental(const Options& options) const override { return options.number("min_count", 1) <= 1; }

  State learn(FeatureLayout& layout, const Rows* rows) const override {
    if (rows == nullptr)
      throw ArgumentError("", "'words' learns its vocabulary from training rows", "fit this model to a table first");
    // By default every word that was seen is kept, even if its rows weigh less than 1.
    const double least = incremental(layout.options) ? 0 : layout.options.number("min_count", 1);
    layout.outputs[0].levels = rows->reduce<TermTotals>(1, ngrams_of(layout.options)).vocabulary(least);
    return {};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& /*state*/) const override {
    return std::make_unique<TermCounter>(layout);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Words)
