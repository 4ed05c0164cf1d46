// What the engine makes from a model: new rows, filled cells, and the answers to queries.

#include <fmt/format.h>

#include "api/engine.hpp"
#include "dsl/parse.hpp"
#include "dsl/suggest.hpp"
#include "infer/draws.hpp"
#include "infer/number_answers.hpp"
#include "infer/query.hpp"
#include "model/sequences.hpp"

namespace gdm {
namespace {

constexpr double most_drawn_cells = 2e9;

std::vector<std::int64_t> repeats(std::int64_t rows, std::int64_t times) {
  std::vector<std::int64_t> all(rows * times);
  for (std::int64_t row = 0; row < std::ssize(all); ++row) all[row] = row / times;
  return all;
}

/// The inputs of each row of the table, `times` over.
Frame repeated_inputs(const Model& model, Dataset& data, std::int64_t times, const Evidence& evidence,
                      Reporter& reporter) {
  std::set<int> hidden;
  for (int id = 0; id < std::ssize(model.variables); ++id) {
    if (model.variables[id].modelled || evidence.mentions(id)) hidden.insert(id);
  }
  const Frame frame = read_frame(model, data, hidden, false, reporter);
  if (times == 1 || model.spec->sequence == nullptr)
    return times == 1 ? frame : gather_rows(frame, repeats(frame.rows, times));
  std::vector<Range> runs;
  for (const Range sequence : sequences_of(frame)) runs.insert(runs.end(), times, sequence);
  return gather_sequences(model, frame, runs);
}

Frame blank_rows(const Model& model, const SampleOptions& options) {
  Frame frame = blank_frame(model, options.rows);
  if (model.spec->sequence == nullptr) return frame;
  const auto starts = std::make_shared<std::vector<std::int64_t>>();
  for (std::int64_t row = 0; row < frame.rows; row += options.length > 0 ? options.length : frame.rows)
    starts->push_back(row);
  starts->push_back(frame.rows);
  frame.starts = starts;
  return frame;
}

/// The table's own ids where each of its sequences is drawn once, and else numbers.
ColumnPtr sequence_ids(const Model& model, const Frame& frame, const SampleOptions& options) {
  const std::string name = model.spec->sequence_column();
  if (options.inputs != nullptr && options.rows == 1) return options.inputs->column(name, Kind::category);
  const auto ids = std::make_shared<Column>(ColumnInfo{.name = name}, frame.rows);
  for (double id = 0; const Range sequence : sequences_of(frame))
    std::fill(ids->numbers(0) + sequence.begin, ids->numbers(0) + sequence.end, ++id);
  return ids;
}

void require_inputs(const Model& model, const Evidence& evidence, bool has_table) {
  std::set<std::string> lacking;
  for (const int input : model.inputs()) {
    for (const int source : model.needs(input)) {
      const std::string& name = model.variables[source].info.name;
      if (model.variables[source].modelled) {
        throw Error(
            fmt::format("'{}' is computed from '{}', which is itself drawn; drawing from such a model is not supported",
                        model.variables[input].info.name, name));
      }
      if (!has_table && !evidence.point(source) && !evidence.point(input)) lacking.insert("'" + name + "'");
    }
  }
  if (lacking.empty()) return;
  throw Error(fmt::format(
      "this model is conditional: it has no density for {}; give DATA with those columns, or their values with --given",
      dsl::list_names({lacking.begin(), lacking.end()})));
}

void note_draws_outside(const Model& model, const std::map<int, ColumnPtr>& drawn, Reporter& reporter) {
  std::vector<std::string> counts;
  for (const auto& [id, column] : drawn) {
    const Extent seen = model.variables[id].extent;
    if (column->info.kind != Kind::number || seen.lowest > seen.highest) continue;
    const auto count = [&, &drawn_column = *column](Range range) {
      std::int64_t outside = 0;
      for (std::int64_t block = range.begin; block < range.end; ++block) {
        const double* x = drawn_column.blocks[block].numbers;
        outside += std::count_if(x, x + rows_in_block(drawn_column.rows, block),
                                 [=](double cell) { return (cell < seen.lowest) != (cell > seen.highest); });
      }
      return outside;
    };
    const std::int64_t outside = reduce_blocks({.begin = 0, .end = blocks_for(column->rows)}, count,
                                               [](std::int64_t& sum, std::int64_t more) { sum += more; });
    if (outside > 0)
      counts.push_back(fmt::format("{} of '{}' ({} to {})", outside, column->info.name, seen.lowest, seen.highest));
  }
  if (!counts.empty()) reporter.note("some draws are outside the training range: " + dsl::list_names(counts));
}

/// The column's text, with the cells that mean "missing" replaced where `values` has one. Counts those in `filled`.
ColumnPtr fill_gaps(const Column& written, const Column& gaps, const Column& values, std::int64_t& filled) {
  const auto result = std::make_shared<Column>(written.info, written.rows);
  CellWriter writer;
  for (std::int64_t block = 0; block < blocks_for(written.rows); ++block) {
    result->prepare(writer, block);
    for (std::int64_t i = 0, row = block * block_rows; i < std::ssize(writer.texts); ++i, ++row) {
      const bool fills = gaps.is_missing(row) && !values.is_missing(row);
      filled += fills ? 1 : 0;
      writer.texts[i] = !fills                             ? std::string(written.text(row))
                        : values.info.kind == Kind::number ? fmt::format("{}", values.number(row))
                                                           : values.info.levels[values.code(row)];
    }
    result->store(writer, block);
  }
  return result;
}

/// The likeliest level of a category in each row. It is scored level by level, which any density allows.
ColumnPtr likeliest_levels(const Model& model, const Frame& frame, int id) {
  const Variable& variable = model.variables[id];
  const Factor& factor = model.factors[model.factors_of(id).at(0)];
  Reporter silent;
  if (factor.ignored || variable.levels() == 0) {
    const auto only = std::ranges::find(variable.shares, 1.0);
    return constant_column(
        variable.info, frame.rows,
        only == variable.shares.end() ? empty_code : static_cast<double>(only - variable.shares.begin()));
  }
  if (factor.children.size() == 1) return classify_rows(model, frame, id, silent).label;
  const std::vector<ColumnPtr> scores = score_levels(model, frame, id);
  const auto label = std::make_shared<Column>(variable.info, frame.rows);
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    const auto best = std::ranges::max_element(scores, {}, [&](const ColumnPtr& score) { return score->number(row); });
    label->codes(0)[row] =
        (*best)->number(row) > -infinity ? static_cast<std::int32_t>(best - scores.begin()) : empty_code;
  }
  return label;
}

}  // namespace

Table Engine::sample(const Model& fitted, const SampleOptions& options) const {
  const Model& model = fitted.predictive();
  const dsl::Query conditions =
      options.given.empty() ? dsl::Query() : dsl::parse_conditions({.name = "--given", .text = options.given});
  Evidence evidence(model, conditions.source);
  for (const dsl::Expression& condition : conditions.given) evidence.add(condition, false);
  require_inputs(model, evidence, options.inputs != nullptr);
  if (options.length > 0 && (model.spec->sequence_column().empty() || options.inputs != nullptr))
    throw Error("--length is for a model with a 'sequence COLUMN' line, and without DATA");
  if (options.inputs != nullptr && model.inputs().empty() && model.spec->sequence == nullptr)
    throw Error("this model has a density for every column, so it takes no DATA; use -n and --given");
  if (options.inputs != nullptr) options.inputs->load({});
  const double rows =
      static_cast<double>(options.rows) * static_cast<double>(options.inputs != nullptr ? options.inputs->rows() : 1);
  if (rows * static_cast<double>(model.variables.size()) > most_drawn_cells) {
    throw Error(fmt::format("that is more than {:.0f} cells; draw fewer rows at a time, each time with another --seed",
                            most_drawn_cells));
  }
  const Frame given = options.inputs != nullptr
                          ? repeated_inputs(model, *options.inputs, options.rows, evidence, reporter_)
                          : blank_rows(model, options);
  const Frame frame = draw_rows(model, given, evidence, options.seed, reporter_);

  std::map<int, ColumnPtr> drawn;
  for (const int id : model.used()) {
    if (!model.variables[id].modelled) continue;
    const auto [source, column] = invert_features(model, id, frame.columns[id], options.seed);
    if (column->info.kind == Kind::counts)
      throw Error(fmt::format("draws of '{}' cannot be turned back into text", column->info.name));
    const bool is_free = !model.variables[source].modelled && !drawn.contains(source);
    is_free ? drawn[source] = column : drawn[id] = frame.columns[id];
  }
  note_draws_outside(model, drawn, reporter_);
  for (const int input : model.inputs()) {
    for (const int source : evidence.point(input) ? std::vector{input} : model.needs(input)) {
      const ColumnInfo& info = model.variables[source].info;
      const bool is_read = options.inputs != nullptr && !evidence.mentions(source) && options.inputs->has(info.name);
      // The table's own cells, with the levels that the model does not know.
      const ColumnPtr own = is_read ? options.inputs->column(info.name, info.kind) : frame.columns[source];
      drawn.try_emplace(source, is_read && given.origins ? gather_rows(*own, *given.origins) : own);
    }
  }
  if (!model.spec->sequence_column().empty()) drawn[-1] = sequence_ids(model, given, options);
  Table table{.rows = frame.rows, .columns = {}};
  for (const auto& [id, column] : drawn) table.columns.push_back(column);
  std::ranges::stable_sort(table.columns, {}, [&](const ColumnPtr& column) {
    return std::ranges::find(model.header, column->info.name) - model.header.begin();
  });
  return table;
}

Table Engine::impute(const Model& fitted, Dataset& data, std::uint64_t seed) const {
  const Model& model = fitted.predictive();
  std::set<int> absent;
  std::vector<Dataset::Request> requests;
  if (data.has_index()) requests.push_back({.name = "", .kind = Kind::text});
  for (const std::string& name : data.header()) requests.push_back({.name = name, .kind = Kind::text});
  const std::size_t columns = requests.size();
  for (int id = 0; id < std::ssize(model.variables); ++id) {
    const Variable& variable = model.variables[id];
    if (variable.origin != Variable::Origin::table) continue;
    if (data.has(variable.info.name)) requests.push_back({.name = variable.info.name, .kind = variable.info.kind});
    if (!data.has(variable.info.name) && id == model.target) absent.insert(id);
  }
  data.load(requests);
  Reporter silent;
  const Frame frame = read_frame(model, data, absent, false, silent);

  std::map<std::string, ColumnPtr> filled;
  std::vector<std::string> counts;
  for (const int id : model.used()) {
    const Variable& variable = model.variables[id];
    if (!variable.modelled || variable.origin == Variable::Origin::latent || variable.info.kind > Kind::category ||
        frame.columns[id]->missing == 0)
      continue;
    const ColumnPtr values = variable.info.kind == Kind::number
                                 ? predict_number(model, frame, id, Detail::typical_value, silent).mean
                                 : likeliest_levels(model, frame, id);
    const auto [source, column] = invert_features(model, id, values, seed);
    const ColumnInfo& info = model.variables[source].info;
    if (model.variables[source].origin != Variable::Origin::table || !data.has(info.name) || filled.contains(info.name))
      continue;
    std::int64_t count = 0;
    filled[info.name] =
        fill_gaps(*data.column(info.name, Kind::text), *data.column(info.name, info.kind), *column, count);
    if (count > 0) counts.push_back(fmt::format("{} in '{}'", count, info.name));
  }

  Table table{.rows = frame.rows, .columns = {}};
  std::vector<std::string> left;
  for (const Dataset::Request& request : std::span(requests).first(columns)) {
    const auto column = std::make_shared<Column>(
        filled.contains(request.name) ? *filled[request.name] : *data.column(request.name, Kind::text));
    column->count_missing();
    if (column->missing > 0) left.push_back(fmt::format("{} in '{}'", column->missing, request.name));
    table.columns.push_back(column);
  }
  if (!counts.empty()) reporter_.note("cells filled: " + dsl::list_names(counts));
  if (!left.empty())
    reporter_.note("cells left empty, because the model has no density for them or holds their row impossible: " +
                   dsl::list_names(left));
  return table;
}

Table Engine::query(const Model& fitted, const std::string& text) {
  const Model& model = fitted.predictive();
  return answer_query(model, dsl::parse_query({.name = "query", .text = text}));
}

}  // namespace gdm
