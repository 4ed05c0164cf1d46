#include "infer/query.hpp"

#include <fmt/format.h>

#include "data/numbers.hpp"
#include "dsl/suggest.hpp"
#include "infer/evidence.hpp"
#include "infer/hidden_inputs.hpp"

namespace gdm {
namespace {

constexpr double most_table_rows = 1e6;

/// A query with bare categories is one query for each combination of their levels, and each of those is a row.
class QueryTable {
 public:
  QueryTable(const Model& model, const dsl::Query& query) : model_(model), query_(query), given_(model, query.source) {
    if (query.function.text != "P" && query.function.text != "E") {
      query.source.fail(query.function.span, "a query is P(...) or E(...)",
                        "for example: P(height > 170 | sex = \"F\")");
    }
    for (const dsl::Expression& item : query.given)
      Evidence::is_bare(item) ? add_bare(item, false) : given_.add(item, false);
    given_columns_ = bare_.size();
    if (given_.contradictory()) query.source.fail(query.given.back().span, "these conditions contradict each other");
  }

  Table probabilities() {
    Evidence both = given_;
    for (const dsl::Expression& item : query_.asked)
      Evidence::is_bare(item) ? add_bare(item, true) : both.add(item, true);
    Table table = combinations();
    std::vector<double> answers(table.rows);
    const std::vector<double> below = log_masses(given_, table, given_columns_);
    const std::vector<double> above =
        both.contradictory() ? std::vector<double>(table.rows, -infinity) : log_masses(both, table, bare_.size());
    std::ranges::transform(above, below, answers.begin(),
                           [](double a, double b) { return std::exp(std::min(a - b, 0.0)); });
    return finish(table, "p", answers);
  }

  Table means() {
    const dsl::Expression& name = query_.asked[0];
    if (query_.asked.size() > 1 || !Evidence::is_bare(name))
      query_.source.fail(query_.asked.back().span, "E(...) takes one variable", "for example: E(height | sex = \"M\")");
    const int id = given_.variable(name);
    require_density(id, name);
    Table table = combinations();
    Frame frame = frame_of(table, bare_.size());
    Question question = ask(given_, frame);
    const ColumnInfo& info = model_.variables[id].info;
    std::vector<double> values;
    for (const std::string& level : info.levels) {
      if (!plain_number(level))
        query_.source.fail(name.span, fmt::format("'{}' has no mean: its level '{}' is not a number", info.name, level),
                           fmt::format("P({}) gives its table", info.name));
      values.push_back(*plain_number(level));
    }
    info.kind == Kind::category ? void(question.asked = {{id}}) : void(question.wanted.insert(id));

    const HiddenInputs::Nodes nodes = HiddenInputs(model_, question).expand(frame, true);
    std::vector<double> answers(table.rows, missing_number);
    run(nodes.frame, question, [&](Inference& inference) {
      std::vector<double> sums(inference.rows());
      for (int row = 0; row < inference.rows(); ++row) {
        for (int level = 0; level < std::ssize(values); ++level)
          sums[row] += values[level] * inference.posterior(0)[level][row];
      }
      if (values.empty()) add_means(inference, id, sums);
      for (int row = 0; row < inference.rows(); ++row) {
        if (!std::isfinite(sums[row]))
          query_.source.fail(name.span, fmt::format("'{}' has no finite mean: its tails are too heavy", info.name));
        double& answer = answers[nodes.owners[inference.row(row)]];
        if (inference.log_density()[row] > -infinity)
          answer = (std::isnan(answer) ? 0 : answer) + nodes.shares[inference.row(row)] * sums[row];
      }
    });
    return finish(table, "mean", answers);
  }

 private:
  void require_density(int id, const dsl::Expression& name) const {
    const std::vector<int> factors = model_.factors_of(id);
    if (factors.empty() || model_.factors[factors[0]].ignored) {
      query_.source.fail(name.span, fmt::format("the model has no density for '{}'", model_.variables[id].info.name),
                         factors.empty() ? "give it a '~' line" : "it was constant or empty in training");
    }
  }

  void add_bare(const dsl::Expression& name, bool asked) {
    const int id = given_.variable(name);
    if (asked) require_density(id, name);
    const ColumnInfo& info = model_.variables[id].info;
    if (info.kind != Kind::category) {
      query_.source.fail(name.span, fmt::format("'{}' is a number, so it has no table", info.name),
                         fmt::format("give it a condition, as in {0} > 1, or ask for E({0})", info.name));
    }
    if (std::ranges::find(bare_, id) != bare_.end())
      query_.source.fail(name.span, fmt::format("'{}' is listed twice", info.name), "remove one");
    bare_.push_back(id);
  }

  [[nodiscard]] Table combinations() const {
    double rows = 1;
    for (const int id : bare_) rows *= model_.variables[id].levels();
    if (rows > most_table_rows)
      throw Error(fmt::format("this table would have {:.0f} rows, and the limit is {:.0f}; ask about fewer variables",
                              rows, most_table_rows));
    Table table{.rows = static_cast<std::int64_t>(rows), .columns = {}};
    std::int64_t stride = table.rows;
    for (const int id : bare_) {
      const std::vector<int> order = model_.variables[id].shown_order();
      const auto column = std::make_shared<Column>(model_.variables[id].info, table.rows);
      stride /= std::ssize(order);
      for (std::int64_t row = 0; row < table.rows; ++row)
        column->codes(row / block_rows)[row % block_rows] = order[row / stride % std::ssize(order)];
      table.columns.push_back(column);
    }
    return table;
  }

  [[nodiscard]] Frame frame_of(const Table& table, std::size_t columns) const {
    Frame frame = blank_frame(model_, table.rows);
    for (std::size_t c = 0; c < columns; ++c) frame.columns[bare_[c]] = table.columns[c];
    return frame;
  }

  Question ask(const Evidence& evidence, Frame& frame) const {
    for (const int id : bare_) {
      if (evidence.mentions(id))
        throw Error(fmt::format("'{}' is in the query both with and without a condition; remove one",
                                model_.variables[id].info.name));
    }
    Question question = evidence.apply(frame);
    for (const int id : model_.inputs()) {
      const std::vector<int> needs = model_.needs(id);
      const auto lacking = std::ranges::find_if(needs, [&](int need) { return frame.columns[need]->missing > 0; });
      if (frame.columns[id]->missing == 0 || lacking == needs.end()) continue;
      throw Error(fmt::format(
          "the model has no density for '{0}', so the query must give it after the bar: P(... | {0} = VALUE)",
          model_.variables[*lacking].info.name));
    }
    return question;
  }

  void run(const Frame& frame, const Question& question, const std::function<void(Inference&)>& visit) const {
    Inference inference(model_, frame, question);
    for (std::int64_t block = 0; block < frame.blocks(); ++block) inference.run(block, [&] { visit(inference); });
  }

  /// The log-probability of the evidence together with the first `columns` of each row.
  [[nodiscard]] std::vector<double> log_masses(const Evidence& evidence, const Table& table,
                                               std::size_t columns) const {
    Frame frame = frame_of(table, columns);
    Question question = ask(evidence, frame);
    if (const HiddenInputs inputs(model_, question); inputs.any(frame)) return inputs.scores(frame);
    question.goal = Question::Goal::density;
    std::vector<double> masses(table.rows);
    run(frame, question, [&](Inference& inference) {
      std::copy_n(inference.log_density(), inference.rows(), &masses[inference.row(0)]);
    });
    return masses;
  }

  void add_means(Inference& inference, int id, std::span<double> sums) const {
    for (const int f : model_.factors_of(id)) {
      const Factor& factor = model_.factors[f];
      const auto column = static_cast<int>(std::ranges::find(factor.children, id) - factor.children.begin());
      const auto distribution = completed_distribution(model_, factor);
      inference.feed(f, [&](const Block& block, Groups groups) {
        for (const Group& group : groups) {
          for (int i = 0; i < group.size; ++i) {
            const int row = group.row(i);
            if (!(group.weight(row) > 0) || inference.log_density()[row] == -infinity) continue;
            sums[row] +=
                group.weight(row) *
                (!block.columns[column].missing(row)
                     ? block.columns[column].numbers[row]
                     : RowMeasure(factor, *distribution, group.level, block, row).mean(column, given_.region(factor)));
          }
        }
      });
    }
  }

  Table finish(Table table, const char* name, const std::vector<double>& answers) const {
    if (std::ranges::all_of(answers, [](double answer) { return std::isnan(answer); })) {
      query_.source.fail(query_.given.empty() ? query_.function.span : query_.given[0].span,
                         "what is given is impossible under the model, so the query has no answer");
    }
    const auto column = std::make_shared<Column>(ColumnInfo{.name = name}, table.rows);
    std::ranges::copy(answers, column->numbers(0));
    table.columns.push_back(column);
    return table;
  }

  const Model& model_;
  const dsl::Query& query_;
  Evidence given_;
  std::vector<int> bare_;  // those that are given, then those that are asked
  std::size_t given_columns_ = 0;
};

}  // namespace

Table answer_query(const Model& model, const dsl::Query& query) {
  QueryTable table(model, query);
  return query.function.text == "P" ? table.probabilities() : table.means();
}

}  // namespace gdm
