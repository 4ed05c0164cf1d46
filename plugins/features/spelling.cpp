// Features of how a word is spelt. Each rewrites a text, and gives the result as a category, or as a text where
// another feature reads one. So suffix(lower(word), 3) also knows the ending of a word that training never saw.

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <gdm/dictionary.hpp>
#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

/// The result is a part of `text` or of `buffer`.
using Rewrite = std::string_view(std::string_view text, int n, std::string& buffer);

bool starts_character(char byte) { return !U8_IS_TRAIL(byte); }

struct Lower {
  static constexpr auto name = "lower";
  static constexpr auto summary = "a text in lower case, as a category";
  static constexpr bool takes_n = false;

  static std::string_view rewrite(std::string_view text, int /*n*/, std::string& buffer) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
      buffer = text;
      for (char& letter : buffer) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
      return buffer;
    }
    buffer.clear();
    auto wide = icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
    return wide.toLower(icu::Locale::getRoot()).toUTF8String(buffer);
  }
};

struct Prefix {
  static constexpr auto name = "prefix";
  static constexpr auto summary = "the first characters of a text, as a category";
  static constexpr bool takes_n = true;

  static std::string_view rewrite(std::string_view text, int n, std::string& /*buffer*/) {
    std::size_t end = 0;
    while (end < text.size() && (!starts_character(text[end]) || n-- > 0)) ++end;
    return text.substr(0, end);
  }
};

struct Suffix {
  static constexpr auto name = "suffix";
  static constexpr auto summary = "the last characters of a text, as a category";
  static constexpr bool takes_n = true;

  static std::string_view rewrite(std::string_view text, int n, std::string& /*buffer*/) {
    std::size_t start = text.size();
    while (start > 0 && n > 0) n -= starts_character(text[--start]) ? 1 : 0;
    return text.substr(start);
  }
};

struct WordShape {
  static constexpr auto name = "shape";
  static constexpr auto summary = "a text with X, x and d for each run of capitals, small letters and digits";
  static constexpr bool takes_n = false;

  /// 0 for a character that is kept. A combining mark belongs to the run before it.
  static char run_of(UChar32 character, char before) {
    if (character >= 'a' && character <= 'z') return 'x';
    const std::uint32_t category = character < 0 ? 0 : U_GET_GC_MASK(character);
    if ((category & (U_GC_LU_MASK | U_GC_LT_MASK)) != 0) return 'X';
    if ((category & U_GC_LL_MASK) != 0) return 'x';
    if ((category & U_GC_ND_MASK) != 0) return 'd';
    return (category & U_GC_M_MASK) != 0 ? before : '\0';
  }

  static std::string_view rewrite(std::string_view text, int /*n*/, std::string& buffer) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    buffer.clear();
    char before = 0;
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t start = at;
      UChar32 character = 0;
      U8_NEXT(bytes, at, text.size(), character);
      const char run = run_of(character, before);
      if (run == 0) {
        buffer += text.substr(start, at - start);
      } else if (run != before) {
        buffer += run;
      }
      before = run;
    }
    return buffer;
  }
};

struct Spelling {
  Rewrite* rewrite;
  int n;
};

class SeenSpellings final : public Accumulator {
 public:
  explicit SeenSpellings(Spelling spelling) : spelling_(spelling) {}

  void add(const Block& block, const Group& rows) override {
    std::string buffer;
    for (int member = 0; member < rows.size; ++member) {
      const int row = rows.row(member);
      if (block.columns[0].missing(row) || rows.weight(row) <= 0) continue;
      seen_.insert(spelling_.rewrite(block.columns[0].texts[row], spelling_.n, buffer));
    }
  }

  void merge(Accumulator& later) override {
    const Dictionary& more = static_cast<SeenSpellings&>(later).seen_;
    for (std::int32_t code = 0; code < more.size(); ++code) seen_.insert(more[code]);
  }

  [[nodiscard]] std::vector<std::string> sorted() const {
    std::vector<std::string> levels;
    for (std::int32_t code = 0; code < seen_.size(); ++code) levels.emplace_back(seen_[code]);
    std::ranges::sort(levels);
    return levels;
  }

 private:
  Spelling spelling_;
  Dictionary seen_;
};

class Respeller final : public Transform {
 public:
  Respeller(Spelling spelling, const ColumnInfo& output) : spelling_(spelling), kind_(output.kind) {
    for (const std::string& level : output.levels) levels_.insert(level);
  }

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    std::string buffer;
    for (int row = 0; row < inputs.rows; ++row) {
      const std::string_view text = spelling_.rewrite(inputs.columns[0].texts[row], spelling_.n, buffer);
      if (kind_ == Kind::text) {
        outputs[0].texts[row] = text;
      } else {
        outputs[0].codes[row] = text.empty() ? empty_code : code_of(text);
      }
    }
  }

 private:
  [[nodiscard]] std::int32_t code_of(std::string_view text) const {
    const std::int32_t code = levels_.find(Dictionary::Key(text));
    return code == Dictionary::unknown ? unseen_code : code;
  }

  Spelling spelling_;
  Kind kind_;
  Dictionary levels_;
};

template <class Rule>
struct SpellingFeature final : Feature {
  static Spelling spelling(const Options& options) { return {Rule::rewrite, static_cast<int>(options.number("n", 3))}; }

  [[nodiscard]] Description describe() const override {
    Description description{.name = Rule::name, .summary = Rule::summary};
    if (Rule::takes_n) {
      description.options.push_back({.name = "n",
                                     .type = Option::Type::whole,
                                     .summary = "how many characters (default 3)",
                                     .lowest = 1,
                                     .highest = 1e6});
    }
    return description;
  }

  [[nodiscard]] std::optional<Kind> reads() const override { return Kind::text; }
  [[nodiscard]] bool incremental(const Options& /*options*/) const override { return true; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> wanted) const override {
    const std::string n = Rule::takes_n ? ", " + std::to_string(spelling(layout.options).n) : "";
    return {{.name = Rule::name + ("(" + layout.inputs[0].name) + n + ")",
             .kind = wanted == Kind::text ? Kind::text : Kind::category}};
  }

  State learn(FeatureLayout& layout, const Rows* rows) const override {
    if (layout.outputs[0].kind == Kind::text) return {};
    if (rows == nullptr) {
      throw ArgumentError("", "'" + std::string(Rule::name) + "' learns its levels from training rows",
                          "fit this model to a table first");
    }
    layout.outputs[0].levels = rows->reduce<SeenSpellings>(1, spelling(layout.options)).sorted();
    return {};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& /*state*/) const override {
    return std::make_unique<Respeller>(spelling(layout.options), layout.outputs[0]);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::SpellingFeature<gdm::plugins::Lower>, gdm::plugins::SpellingFeature<gdm::plugins::Prefix>,
           gdm::plugins::SpellingFeature<gdm::plugins::Suffix>, gdm::plugins::SpellingFeature<gdm::plugins::WordShape>)
