#include <fmt/format.h>

#include "data/csv_writer.hpp"
#include "data/levels.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

class Reader : public Workspace {
 protected:
  /// The table as the writer gives it, with each column of the kind that its cells suggest.
  std::string clean(std::string_view csv, ReadOptions options = {}) {
    Dataset data = table(csv, std::move(options));
    std::vector<Dataset::Request> requests;
    for (const std::string& name : data.header()) requests.push_back({.name = name, .kind = std::nullopt});
    data.load(requests);
    Table all{.rows = data.rows()};
    for (const std::string& name : data.header()) all.columns.push_back(data.column(name, data.kind_of(name)));
    Output output(folder / "clean.csv");
    write_csv(all, output);
    output.commit();
    return read_file(folder / "clean.csv");
  }

  std::string fault(std::string_view csv) {
    return error_of([&] { clean(csv); });
  }
};

TEST_F(Reader, GivesTheSameForEveryWayOfSaving) {
  for (const char* csv :
       {"x,y\r\n1.5,a\r\n-2000,b c\r\n", "x,y\r1.5,a\r-2e3,b c", "\xEF\xBB\xBFx;y\n1,5;a\n-2.000,0;b c\n",
        "x\ty\n+1.50\ta\n-2000\tb c\n", "\n x , y ,\n\n 1.5 , a ,\n,,\n  \n-2000, \"b c\" ,\n\n",
        "\"x\",\"y\"\n\"1.5\",\"a\"\n\"-2,000.0\",\"b c\"\n", "x;y\n1,5;a\n-2 000;b c\n",
        "sep=|\nx|y\n1.5|a\n-2000|b c\n", ",x,y\n0,1.5,a\n1,-2000,b c\n"}) {
    EXPECT_EQ(clean(csv), "x,y\n1.5,a\n-2000,b c\n") << csv;
  }
}

TEST_F(Reader, TakesItsOptions) {
  EXPECT_EQ(clean("A title\r\n\r\nx,y\n1,a\n", {.skip = 1}), "x,y\n1,a\n");
  EXPECT_EQ(clean("1|a\n", {.separator = '|', .columns = {"x", "y"}}), "x,y\n1,a\n");
  EXPECT_EQ(clean("x,y\n1,caf\xE9\n", {.encoding = "windows-1252"}), "x,y\n1,café\n");
  EXPECT_EQ(clean("x,y,z\n-999.0,none,1\n2,a,1\n", {.missing = {"-999", "none"}}), "x,y,z\n,,1\n2,a,1\n");
}

TEST_F(Reader, MarksOfMissingAreLevelsOfACategory) {
  EXPECT_EQ(clean("x,y\nNA,NA\n?,?\nNaN,EU\n1,\n"), "x,y\n,NA\n,?\n,EU\n1,\n");
}

TEST_F(Reader, QuotesSurviveTheEdgesOfChunks) {
  Random random(1, 0);
  const std::array<std::string, 5> cells = {"plain", "\"a,b\"", "\"two\nlines\"", "\"say \"\"hi\"\"\"",
                                            "\"\"\"\n,\"\"\""};
  std::string csv = "n,text\n";
  for (int row = 1; row <= 150000; ++row) csv += fmt::format("{},{}\n", row, cells[random() % cells.size()]);
  EXPECT_TRUE(clean(csv) == csv);
  EXPECT_THAT(fault(csv + "1,2,3\n"), HasSubstr(fmt::format("t.csv:{}:", std::ranges::count(csv, '\n') + 1)));
}

TEST_F(Reader, AQuoteWithinACellIsText) { EXPECT_EQ(clean("h,y\n5'11\",a\n6',b\n"), "h,y\n\"5'11\"\"\",a\n6',b\n"); }

TEST_F(Reader, NumbersReadBackExactly) {
  Random random(2, 0);
  std::string csv = "x\n";
  for (int row = 0; row < 2000; ++row)
    csv += fmt::format("{}\n", standard_normal(random) * std::pow(10, row % 600 - 300));
  EXPECT_EQ(clean(csv), csv);
}

TEST_F(Reader, AColumnThatTurnsToWordsLateIsACategory) {
  std::string csv = "x\n";
  for (int row = 0; row < 1000; ++row) csv += row < 300 ? "007\n" : "word\n";
  EXPECT_EQ(clean(csv), csv);
}

TEST_F(Reader, NamesThePlaceAndTheCause) {
  EXPECT_THAT(fault("x,y\n1,a\n\n2\n"), HasSubstr("t.csv:4: this row has 1 cell, but the header has 2"));
  EXPECT_THAT(fault("x,y\n1,a\n2,\"b\n3,c\n"), HasSubstr("t.csv:3: a quote opens"));
  EXPECT_THAT(fault("x,y\n1,\"a\"b\n"), HasSubstr("t.csv:2: a cell in this row goes on after its closing quote"));
  EXPECT_THAT(fault("x,x\n1,2\n"), HasSubstr("two columns are named 'x'"));
  EXPECT_THAT(fault("x\n1\n2\n3\nabout 7\n"), HasSubstr("t.csv:5: column 'x': 'about 7' is not a number"));
  EXPECT_THAT(fault("x\n1\ninf\n"), HasSubstr("t.csv:3: column 'x': 'inf' is infinite"));
  EXPECT_THAT(fault("x;y\n1,234;a\n"), HasSubstr("ambiguous"));
  EXPECT_THAT(fault("x,y\n1,caf\xE9\n"), HasSubstr("--encoding"));
  EXPECT_THAT(fault("PK\3\4"), HasSubstr("workbook"));
  EXPECT_THAT(fault("\n\n"), HasSubstr("empty"));
}

TEST_F(Reader, TheGuardOnFormulasComesOffAgain) {
  const std::string guarded = "y\n'=1+1\n'@sum\n''=x\n-\n'tis\n";
  EXPECT_EQ(clean("y\n=1+1\n@sum\n''=x\n-\n'tis\n"), guarded);
  EXPECT_EQ(clean(guarded), guarded);
}

TEST(Levels, SortAsNumbersOnlyIfAllAre) {
  std::vector<std::string> numeric = {"10", "9", "-1", "007"};
  std::vector<std::string> mixed = {"10", "9", "a", "B"};
  sort_levels(numeric);
  sort_levels(mixed);
  EXPECT_THAT(numeric, ::testing::ElementsAre("-1", "007", "9", "10"));
  EXPECT_THAT(mixed, ::testing::ElementsAre("10", "9", "B", "a"));
}

TEST(Levels, MatchLooselyOnlyWhereThatIsUnambiguous) {
  EXPECT_THAT(match_levels({"YES", "1.0", "Ab", "ab", "new"}, {"yes", "1", "ab", "AB"}),
              ::testing::ElementsAre(0, 1, unseen_code, 2, unseen_code));
}

}  // namespace
}  // namespace gdm::test
