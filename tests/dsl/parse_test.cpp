#include "dsl/parse.hpp"

#include "support/workspace.hpp"

namespace gdm::dsl {
namespace {

using Kind = Expression::Kind;

Program parsed(const std::string& text) { return parse({.name = "m.gdm", .text = text}); }

/// Operators in prefix form, with brackets that show the grouping.
std::string grouping(const Expression& expression) {
  if (expression.operators.empty()) return expression.text;
  std::string text = "(";
  for (const std::string& sign : expression.operators) text += sign;
  for (const Expression& item : expression.items) text += ' ' + grouping(item);
  return text + ')';
}

TEST(Parse, TakesEveryConstructOfTheLanguage) {
  const Program program = parsed(R"(
    latent part | class ~ categorical(levels = tune(1..9))
    let bmi = weight / (height / 100) ^ 2
    ignore id, note*
    weight n
    sequence
    sequence sentence
    per sequence language ~ categorical()
    fit lbfgs(conditional = true)
    HP..`Sp. Def`, others(number),
        bins(x1, x2, edges = [-1, .5e1]) | `Type 1`, sex = "F" ~ mvnormal(shared cov, mean = [0, 0])
    effect ~ normal(mean = linear(school, weights ~ normal(0, sd ~ halfcauchy(5))),  # a comment
                    shared sd ~ exponential(1))
    claims ~ poisson(rate = exp(linear(age, weights = {age: 1.5, "a=b": -2}) + log(exposure)))
    pixel* ~ rbm(hidden = 64)
    身長 | 性別 ~ normal(160, 6))");
  using enum Statement::Kind;
  std::vector<Statement::Kind> kinds;
  for (const Statement& statement : program.statements) kinds.push_back(statement.kind);
  EXPECT_EQ(kinds, (std::vector{latent, let, ignore, weight, sequence, sequence, per_sequence, fit, factor, factor, factor, factor, factor}));
  const Statement& wide = program.statements[8];
  EXPECT_EQ(wide.columns[0].kind, Kind::range);
  EXPECT_EQ(wide.columns[0].items[1].text, "Sp. Def");
  EXPECT_EQ(wide.columns[2].items[2].items[0].items[1].number, 5);
  EXPECT_EQ(wide.parents[1].items[0].text, "F");
  EXPECT_EQ(wide.value->items[0].kind, Kind::shared);
  EXPECT_EQ(program.source.at(program.statements[11].columns[0].span), "pixel*");
  EXPECT_EQ(program.statements[12].columns[0].text, "身長");
}

TEST(Parse, AKeywordBeforeASignIsAColumn) {
  for (const char* text : {"weight ~ normal()", "fit | let ~ normal()", "latent, per ~ normal()", "weight..age ~ normal()", "weights ~ normal()"}) {
    EXPECT_EQ(parsed(text).statements.at(0).kind, Statement::Kind::factor) << text;
  }
}

TEST(Parse, OperatorsBindAsInMathematics) {
  const auto tree = [](const std::string& formula) { return grouping(*parsed("let z = " + formula).statements[0].value); };
  EXPECT_EQ(tree("a + b * c - d"), "(+- a (* b c) d)");
  EXPECT_EQ(tree("-a ^ b ^ c"), "(- (^ a (^ b c)))");
  EXPECT_EQ(tree("-2 ^ 2"), "(- (^ 2 2))");
  EXPECT_EQ(tree("a < b + 1 or not c and d"), "(or (< a (+ b 1)) (and (not c) d))");
}

TEST(Parse, TakesFilesAsWindowsSavesThem) {
  EXPECT_EQ(parsed("\xEF\xBB\xBFy ~ categorical()\r\n\r\n\tx | y ~ normal()").statements.size(), 2);
}

TEST(Parse, RefusesDeepNestingOfEveryKind) {
  for (const std::string piece : {"(", "[", "-", "f(", "not ", "x^", "f(a ~ "}) {
    std::string text = "let z = ";
    for (int i = 0; i < 100000; ++i) text += piece;
    EXPECT_THAT(test::error_of([&] { parsed(text + "x"); }), test::HasSubstr("nested too deeply")) << piece;
  }
}

TEST(Parse, ReadsBackWhatItSpells) {
  for (const std::string text : {"plain", "two words", "a`n\"b\\", "2020", "others", "1e5"}) {
    const Statement statement = parsed("let z = " + spell_name(text) + " = " + spell_text(text)).statements[0];
    EXPECT_EQ(statement.value->items[0].kind, Kind::name);
    EXPECT_EQ(statement.value->items[0].text, text);
    EXPECT_EQ(statement.value->items[1].text, text);
  }
}

}  // namespace
}  // namespace gdm::dsl
