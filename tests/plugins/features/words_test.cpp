#include <gdm/dictionary.hpp>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

using Counts = std::map<std::string, double>;

class Words : public FeatureWorkspace {
 protected:
  static std::string model(const std::string& options = {}) {
    return "y ~ bernoulli(p = logistic(linear(words(t" + options + "), weights ~ normal(0, 1))))\n";
  }
  static std::string texts(const std::vector<std::string>& cells) {
    std::string csv = "y,t\n";
    for (std::size_t i = 0; i < cells.size(); ++i) csv += std::to_string(i % 2) + ",\"" + cells[i] + "\"\n";
    return csv;
  }
  Model learn(const std::vector<std::string>& cells, const std::string& options = {}) {
    return fit(model(options), texts(cells));
  }
  std::vector<std::string> vocabulary(const std::string& text) { return levels(learn({text, "."})); }

  std::vector<Counts> counts(const Model& fitted, const std::vector<std::string>& cells) {
    const ColumnPtr column = derived(fitted, texts(cells));
    std::vector<Counts> rows(cells.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Cells row = column->blocks[i / block_rows].from(i % block_rows);
      EXPECT_TRUE(std::is_sorted(row.codes + row.starts[0], row.codes + row.starts[1]));
      for (std::uint32_t entry = row.starts[0]; entry < row.starts[1]; ++entry)
        EXPECT_TRUE(rows[i].emplace(column->info.levels[row.codes[entry]], row.numbers[entry]).second);
    }
    return rows;
  }
};

TEST_F(Words, AreLowerCasedRunsOfLettersAndDigits) {
  EXPECT_THAT(vocabulary("I can't PAY £100 for_a B2B@[Zoo]`{"),
              ElementsAre("100", "a", "b2b", "can", "for", "i", "pay", "t", "zoo"));
}

TEST_F(Words, ComposedAndDecomposedAccentsAreOneWord) {
  EXPECT_THAT(vocabulary("caf\u00E9 cafe\u0301 CAF\u00C9 CAFE\u0301 \u0301cafe"), ElementsAre("cafe", "caf\u00E9"));
}

TEST_F(Words, OtherScriptsKeepTheirMarksAndSortByCodePoint) {
  EXPECT_THAT(vocabulary("한국어—हिन्दी«МИР»ΟΔΟΣ🙂z"), ElementsAre("z", "οδος", "мир", "हिन्दी", "한국어"));
}

TEST_F(Words, UnspacedScriptsAreBrokenIntoWords) {
  EXPECT_THAT(vocabulary("我喜欢北京。"), ElementsAre("北京", "喜欢", "我"));
  EXPECT_THAT(vocabulary("東京の大学"), ElementsAre("の", "大学", "東京"));
  EXPECT_THAT(vocabulary("ฉันรักแมว"), ElementsAre("ฉัน", "รัก", "แมว"));
}

TEST_F(Words, NgramsIncludeTheShorterRunsAndStayInTheirRow) {
  const Model fitted = learn({"A, b  é", "d"}, ", ngrams = 3");
  EXPECT_THAT(levels(fitted), ElementsAre("a", "a b", "a b é", "b", "b é", "d", "é"));
  EXPECT_THAT(counts(fitted, {"a new b é"}), ElementsAre(Counts{{"a", 1}, {"b", 1}, {"é", 1}, {"b é", 1}}));
}

TEST_F(Words, CountsMatchThoseThatMadeTheTexts) {
  Random random(1, 0);
  std::vector<std::string> cells(5000);
  std::vector<Counts> expected(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    for (auto left = random() % (row % 100 == 0 ? 400 : 12); left > 0; --left) {
      // Long words that differ only at their ends, at every offset from the start of the text.
      const auto id = random() % (1 + random() % 700);
      const std::string word = std::string(id % 70, 'w') + std::to_string(id) + (id % 50 == 0 ? "ß" : "");
      cells[row] += std::string(1 + random() % 2, " ,-\n"[random() % 4]) + word;
      ++expected[row][word];
    }
  }
  EXPECT_EQ(counts(learn(cells), cells), expected);
}

TEST_F(Words, ALargeVocabularyIsCountedInOrder) {
  std::string text;
  Counts expected;
  for (int word = 0; word < 20000; ++word) {
    text += std::to_string(word) + ' ';
    expected[std::to_string(word)] = 2;
  }
  EXPECT_EQ(counts(learn({text, "."}), {"7", text + text}), (std::vector{Counts{{"7", 1}}, expected}));
}

TEST_F(Words, BinaryCountsAWordOnce) {
  EXPECT_THAT(counts(learn({"a a b", "b"}, ", binary = true"), {"b a b b"}), ElementsAre(Counts{{"a", 1}, {"b", 1}}));
}

TEST_F(Words, OnlyAnEmptyCellIsMissing) {
  const ColumnPtr column = derived(learn({"a", "b"}), texts({"", "unknown", "?!"}));
  EXPECT_THAT(std::vector(column->blocks[0].absent, column->blocks[0].absent + 3), ElementsAre(1, 0, 0));
  EXPECT_EQ(column->blocks[0].starts[3], 0);
}

TEST_F(Words, MinCountIsAWeightedTotal) {
  const std::string weighted = "y,t,w\n0,thrice,3\n1,twice twice once,1\n0,never,0\n1,light,0.5\n";
  EXPECT_THAT(levels(fit(model(", min_count = 2") + "weight w", weighted)), ElementsAre("thrice", "twice"));
  EXPECT_THAT(levels(fit(model() + "weight w", weighted)), ElementsAre("light", "once", "thrice", "twice"));
}

TEST_F(Words, SavedModelScoresTheSame) {
  const Model fitted = learn({"red fish", "blue fish", "déjà vu"}, ", ngrams = 2");
  const std::string unseen = texts({"one red fish", "DÉJÀ", ""});
  EXPECT_EQ(score(reloaded(fitted), unseen), score(fitted, unseen));
  EXPECT_THAT(error_after_damage(fitted, "\"blue\"", "\"red\""), HasSubstr("should all differ"));
}

TEST_F(Words, InverseWritesTheCountedWords) {
  const Model fitted = learn({"a b", "c"});
  EXPECT_THAT(counts(fitted, inverted(fitted, texts({"A c, a!", "b"}))->texts),
              ElementsAre(Counts{{"a", 2}, {"c", 1}}, Counts{{"b", 1}}));
  EXPECT_FALSE(inverted(learn({"a b", "c"}, ", ngrams = 2"), texts({"a"})));
}

TEST(Dictionary, TellsApartStringsThatDifferOnlyInLength) {
  Dictionary dictionary;
  for (int pass = 0; pass < 2; ++pass) {
    for (int length = 0; length < 40; ++length) EXPECT_EQ(dictionary.insert(std::string(length, '\0')), length);
  }
  EXPECT_EQ(dictionary.find(Dictionary::Key("a")), Dictionary::unknown);
}

}  // namespace
}  // namespace gdm::test
