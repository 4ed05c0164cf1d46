// The features of spelling, and topics.

#include <fmt/format.h>

#include <numbers>

#include "plugins/features/feature_workspace.hpp"

namespace gdm::test {
namespace {

class Spelling : public FeatureWorkspace {
 protected:
  std::string of(const std::string& feature, const std::string& word) {
    return levels(fit(feature + " ~ categorical()", "w\n" + word + "\n")).at(0);
  }
};

TEST_F(Spelling, FollowsUnicode) {
  EXPECT_EQ(of("lower(w)", "McCoy@[Z"), "mccoy@[z");
  EXPECT_EQ(of("lower(w)", "ΟΔΟΣ-É"), "οδος-é");
  EXPECT_EQ(of("prefix(w, 2)", "é𝒳ab"), "é𝒳");
  EXPECT_EQ(of("suffix(w, 2)", "ab日本語"), "本語");
  EXPECT_EQ(of("suffix(w, n = 9)", "007"), "007");
  EXPECT_EQ(of("shape(w)", "McCoy--42"), "XxXx--d");
  EXPECT_EQ(of("shape(w)", "ÉCole\u0301s٣4語"), "Xxd語");
}

TEST_F(Spelling, NestsAndKnowsTheEndingsOfNewWords) {
  const Model model =
      reloaded(fit("weight n\nsuffix(lower(w), 3) ~ categorical()", "w,n\nWalking,1\nDOG,1\ncat,0\n,1\n"));
  EXPECT_THAT(levels(model), ElementsAre("dog", "ing"));
  EXPECT_THAT(values(model, "w,n\nSINGING,1\nHotdog,1\ncat,1\n,1\n"), ElementsAre(1, 0, unseen_code, empty_code));
}

class Topics : public FeatureWorkspace {
 protected:
  /// Each document blends two themes. Theme t has the words t_0 to t_7, spelt "t3w5", and shares "the" with the rest.
  static std::string planted(int themes, int documents, std::uint64_t seed) {
    std::string csv = "text\n";
    for (int d = 0; d < documents; ++d) {
      Random random(seed, d);
      const std::array pair = {random() % themes, random() % themes};
      const double share = random.uniform();
      for (int i = 0; i < 30; ++i) {
        const auto theme = pair[random.uniform() < share ? 1 : 0];
        csv += i % 10 == 0 ? "the " : fmt::format("t{}w{} ", theme, random() % 8);
      }
      csv += '\n';
    }
    return csv;
  }

  /// A word's probability in a topic, of a model without parents.
  static double p(const Model& model, int topic, const std::string& word) {
    return estimate(model, fmt::format("topic_{}", topic), word);
  }

  static constexpr auto two_themes = "text\noak oak elm oak\ncod eel\nelm oak oak oak\neel cod\n";
};

TEST_F(Topics, DefaultsFindPlantedThemes) {
  constexpr int themes = 12;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Model model = fit("words(text) ~ topics(k = 12)", planted(themes, 300, seed));
    std::string pure = "text\n";
    for (int t = 0; t < themes; ++t) {
      for (int w = 0; w < 32; ++w) pure += fmt::format("t{}w{}{}", t, w % 8, w == 31 ? '\n' : ' ');
    }
    Dataset data = table(pure);
    const Table shares = engine.predict(model, data, {.hidden = true});
    for (int k = 1; k <= themes; ++k)
      EXPECT_GT(std::ranges::max(numbers(shares, fmt::format("topic_{}", k))), 0.95) << seed;
  }
}

TEST_F(Topics, OneTopicIsAMultinomial) {
  const std::string query = "text,n\noak cod cod,1\nunseen,1\n,1\n";
  EXPECT_THAT(score(fit("words(text) ~ topics(k = 1, eta = 0.5)", two_themes), query),
              near(score(fit("words(text) ~ multinomial(smoothing = 0.5)", two_themes), query), 1e-12));
}

TEST_F(Topics, WithoutSharedWordsTheBoundIsExact) {
  const Model model = reloaded(fit("words(text) ~ topics(k = 2, eta = 1e-9, tolerance = 1e-12)", two_themes));
  EXPECT_NEAR(p(model, 1, "oak"), 0.75, 1e-6);
  EXPECT_NEAR(p(model, 2, "cod"), 0.5, 1e-6);
  // Three orders, and under Beta(1/2, 1/2) the mean of share^2 (1 - share) is 1/16.
  EXPECT_THAT(score(model, "text\noak cod oak\n"), near({std::log(3 * 0.75 * 0.75 * 0.5 / 16)}, 1e-6));
  Dataset data = table("text\noak cod oak\n");
  EXPECT_THAT(numbers(engine.predict(model, data, {.hidden = true}), "topic_1"), near({2.5 / 4}, 1e-6));
}

TEST_F(Topics, TheScoreIsJustBelowTheIntegral) {
  const Model model = fit("words(text) ~ topics(k = 2, alpha = 1, eta = 1)", two_themes);
  constexpr int nodes = 1000;
  double integral = 0;
  for (int i = 0; i < nodes; ++i) {
    const double share = (i + 0.5) / nodes;
    const auto blend = [&](const char* word) { return share * p(model, 1, word) + (1 - share) * p(model, 2, word); };
    integral += 3 * blend("oak") * blend("oak") * blend("cod") / nodes;
  }
  const double bound = score(model, "text\noak cod oak\n")[0];
  EXPECT_LT(bound, std::log(integral));
  EXPECT_GT(bound, std::log(integral) - std::numbers::ln2);
}

TEST_F(Topics, WeightsAreCopiesAndThreadsChangeNothing) {
  const Model weighted = fit("weight n\nwords(text) ~ topics(k = 2)", "text,n\na a b,3\nc b,1\nc c d,2\ne,0\n");
  const Model copied = fit("words(text) ~ topics(k = 2)", "text\nc c d\na a b\nc b\na a b\na a b\nc c d\n");
  EXPECT_THAT(weighted.factors[0].values[0].numbers, near(copied.factors[0].values[0].numbers, 1e-9));

  write("t.csv", planted(6, 1500, 1));
  write("m.gdm", "words(text) ~ topics(k = 6, iterations = 10)");
  const Outcome outcome = shell(
      "gdm fit m.gdm t.csv -o 1.json --threads 1 && gdm fit m.gdm t.csv -o 3.json --threads 3 && cmp 1.json 3.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("not converge"));
}

TEST_F(Topics, ClassesMayDifferOnlyInWhichWordsGoTogether) {
  std::string csv = "c,text\n";
  for (int copy = 0; copy < 10; ++copy) csv += "x,a b a b a b\nx,c d c d c d\ny,a c a c a c\ny,b d b d b d\n";
  const std::string line = "words(text) | c ~ topics(k = 2, alpha = 0.05, eta = 0.01)";
  const std::vector<double> x = predict(fit("c ~ categorical()\n" + line, csv), "text\na b a b\nb d d b\n", "p_x");
  EXPECT_GT(x[0], 0.95);
  EXPECT_LT(x[1], 0.05);

  // Two classes of two topics can give each of the four pairs its own: a quarter of C(6, 3) / 2^6, less 10% for alpha.
  csv.replace(0, 1, "unused");
  const Model latent = fit("latent c ~ categorical(levels = 2)\n" + line, csv);
  for (const double each : score(latent, csv)) EXPECT_NEAR(each, std::log(0.25 * 20 / 64), 0.2);
}

TEST_F(Topics, DrawsHaveTheModelsMoments) {
  const Model model = fit("words(text) ~ topics(k = 2, eta = 1e-9, length = 10)", two_themes);
  const Table drawn = engine.sample(model, {.rows = 10'000});
  double oaks = 0;
  double pairs = 0;
  for (std::int64_t row = 0; row < drawn.rows; ++row) {
    const std::string_view text = drawn.columns[0]->text(row);
    const auto own = static_cast<double>(std::ranges::count(text, 'k'));
    oaks += own / drawn.rows;
    pairs += own * static_cast<double>(std::ranges::count(text, 'd')) / drawn.rows;
  }
  EXPECT_NEAR(oaks, 10 * 0.5 * 0.75, 0.1);
  EXPECT_NEAR(pairs, 100 * 0.75 * 0.5 / 8, 0.2);  // the mean of share (1 - share) is 1/8
}

TEST_F(Topics, CopesWithLittleAndRefusesNumbers) {
  EXPECT_THAT(score(fit("words(text) ~ topics(k = 50)", "text\na\n"), "text\na\n"), ElementsAre(::testing::Le(0)));
  EXPECT_THAT(error_of([&] { fit("a, b ~ topics()", "a,b\n1,2\n3,4\n"); }), HasSubstr("words(text)"));
}

}  // namespace
}  // namespace gdm::test
