#include "study/explain.hpp"

#include "infer/answers.hpp"

namespace gdm {
namespace {

class Contrast {
 public:
  Contrast(const Model& model, const Frame& frame, int target)
      : best(std::make_shared<Column>(model.variables[target].info, frame.rows)),
        runner_up(std::make_shared<Column>(model.variables[target].info, frame.rows)),
        model_(model),
        target_(target) {
    runner_up->info.name = "against";
    const std::vector<ColumnPtr> scores = score_levels(model, frame, target);
    for (std::int64_t row = 0; row < frame.rows; ++row) {
      const auto likeliest_but = [&](int excluded) {
        int found = excluded == 0 ? 1 : 0;
        for (int level = 0; level < std::ssize(scores); ++level) {
          if (level != excluded && scores[level]->number(row) > scores[found]->number(row)) found = level;
        }
        return found;
      };
      const int first = likeliest_but(-1);
      const bool possible = scores[first]->number(row) > -infinity;
      best->codes(0)[row] = possible ? first : empty_code;
      runner_up->codes(0)[row] = possible ? likeliest_but(first) : empty_code;
    }
  }

  [[nodiscard]] std::shared_ptr<Column> log_odds(const Frame& frame, const char* name = "") const {
    const std::vector<ColumnPtr> scores = score_levels(model_, frame, target_);
    auto odds = std::make_shared<Column>(ColumnInfo{.name = name}, frame.rows);
    for (std::int64_t row = 0; row < frame.rows; ++row) {
      odds->numbers(0)[row] = best->code(row) < 0
                                  ? missing_number
                                  : scores[best->code(row)]->number(row) - scores[runner_up->code(row)]->number(row);
    }
    return odds;
  }

  std::shared_ptr<Column> best;
  std::shared_ptr<Column> runner_up;

 private:
  const Model& model_;
  int target_;
};

}  // namespace

Table explain_rows(const Model& model, const Frame& frame, int target, Reporter& reporter) {
  if (model.ties_rows())
    throw Error("a row's log-odds depend on its whole sequence, so explain cannot share them among its columns");
  std::vector<int> variables = model.used();
  std::erase_if(variables,
                [&](int id) { return id == target || model.variables[id].origin == Variable::Origin::latent; });
  Frame unknown = blank_frame(model, frame.rows);
  std::map<int, std::shared_ptr<Column>> shares;
  for (const int id : variables) {
    const ColumnInfo& info = model.variables[id].info;
    if (info.kind == Kind::category) unknown.columns[id] = constant_column(info, frame.rows, unseen_code);
    shares[id] = std::make_shared<Column>(ColumnInfo{.name = info.name}, frame.rows);
  }

  const Contrast contrast(model, frame, target);
  const ColumnPtr baseline = contrast.log_odds(unknown, "baseline");
  std::ranges::stable_sort(variables, {}, [&](int id) { return model.variables[id].info.precedence; });
  double done = 0;
  for (int direction = 0; direction < 2; ++direction, std::ranges::reverse(variables)) {
    Frame revealed = unknown;
    ColumnPtr before = baseline;
    for (const int id : variables) {
      revealed.columns[id] = frame.columns[id];
      const ColumnPtr after = contrast.log_odds(revealed);
      for (std::int64_t row = 0; row < frame.rows; ++row) {
        const bool already_certain = after->number(row) == before->number(row);  // infinite odds do not subtract
        shares[id]->numbers(0)[row] += already_certain ? 0 : (after->number(row) - before->number(row)) / 2;
      }
      before = after;
      reporter.progress("explaining", ++done / static_cast<double>(2 * variables.size()));
    }
  }
  Table table{.rows = frame.rows,
              .columns = {contrast.best, contrast.runner_up, contrast.log_odds(frame, "log_odds"), baseline}};
  for (const auto& [id, column] : shares) table.columns.push_back(column);
  return table;
}

}  // namespace gdm
