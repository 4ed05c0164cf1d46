// The TextMate grammar. Its patterns keep to the syntax that Oniguruma shares with std::regex.

#include <nlohmann/json.hpp>
#include <regex>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

const std::filesystem::path root = GDM_SOURCE;

nlohmann::json json_of(const char* name) { return nlohmann::json::parse(read_file(root / "scripts/syntax" / name)); }

/// Each token's text and scope. As in an editor, the earliest match wins, and then the first rule.
std::map<std::string, std::string> scopes_in(const std::string& line) {
  static const auto rules = [] {
    std::vector<std::pair<std::regex, std::string>> all;
    const nlohmann::json grammar = json_of("gdm.tmLanguage.json");
    for (const auto& rule : grammar.at("patterns")) {
      const std::string pattern = rule.contains("match")
                                      ? rule.value("match", "")
                                      : rule.value("begin", "") + R"((?:\\.|.)*?)" + rule.value("end", "");
      all.emplace_back(pattern, rule.contains("name") ? rule.at("name") : rule.at("captures").at("2").at("name"));
    }
    return all;
  }();
  std::map<std::string, std::string> scopes;
  for (auto at = line.begin(); at != line.end();) {
    const auto flags =
        std::regex_constants::match_continuous |
        (at == line.begin() ? std::regex_constants::match_default : std::regex_constants::match_prev_avail);
    std::smatch match;
    const auto rule = std::ranges::find_if(
        rules, [&](const auto& each) { return std::regex_search(at, line.end(), match, each.first, flags); });
    if (rule != rules.end()) scopes[match.str()] = rule->second;
    at += rule != rules.end() ? match.length() : 1;
  }
  return scopes;
}

TEST(Grammar, ThePackagePointsAtIt) {
  const nlohmann::json entry = json_of("package.json").at("contributes").at("grammars").at(0);
  EXPECT_EQ(json_of(entry.at("path").get<std::string>().c_str()).at("scopeName"), entry.at("scopeName"));
}

TEST(Grammar, CoversEveryKeywordOfTheParser) {
  const std::string parser = read_file(root / "dsl/grammar.hpp");
  const std::regex spelling(R"re((?:word|opening)<(?:TAO_PEGTL_STRING|string)([^>]*)>)re");
  std::set<std::string> keywords;
  for (std::sregex_iterator each(parser.begin(), parser.end(), spelling); each != std::sregex_iterator(); ++each)
    keywords.insert(std::regex_replace(each->str(1), std::regex("[^a-z]"), ""));
  ASSERT_GE(keywords.size(), 12);
  for (const std::string& keyword : keywords) {
    const std::string text = keyword == "per" ? "per sequence" : keyword;
    EXPECT_THAT(scopes_in(text + " x")[text], ::testing::ContainsRegex("^(keyword|storage)")) << keyword;
  }
}

TEST(Grammar, TellsThePartsOfALineApart) {
  auto scopes = scopes_in(
      R"(weight, `Sp. #1`, x1, others | g = "a\"#" ~ normal(mean = linear(x), levels = 1..9, sd = 2.5e-1) # let)");
  EXPECT_FALSE(scopes.contains("weight"));
  EXPECT_EQ(scopes["`Sp. #1`"], "variable.other.quoted.gdm");
  EXPECT_EQ(scopes["others"], "variable.language.gdm");
  EXPECT_EQ(scopes[R"("a\"#")"], "string.quoted.double.gdm");
  EXPECT_EQ(scopes["~ normal"], "entity.name.type.gdm");
  EXPECT_EQ(scopes["linear"], "entity.name.function.gdm");
  EXPECT_EQ(scopes[".."], "keyword.operator.gdm");
  for (const char* number : {"1", "9", "2.5e-1"}) EXPECT_EQ(scopes[number], "constant.numeric.gdm");
  EXPECT_EQ(scopes["# let"], "comment.line.number-sign.gdm");
}

}  // namespace
}  // namespace gdm::test
