#include "model/frame.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for_each.h>

#include <numeric>

#include "data/levels.hpp"
#include "data/made_columns.hpp"
#include "data/passes.hpp"
#include "data/text.hpp"
#include "dsl/suggest.hpp"
#include "model/formula.hpp"
#include "model/sequences.hpp"

namespace gdm {
namespace {

/// A derived number is missing where an input is. Anywhere else it must be finite.
void check_finite(const Model& model, const Derivation& derivation, const Frame& frame, const Block& inputs,
                  const std::vector<double>& numbers, int output, std::int64_t first_row,
                  std::vector<std::int64_t>* undefined) {
  for (int row = 0; row < inputs.rows; ++row) {
    if (std::isfinite(numbers[row])) continue;
    if (std::isnan(numbers[row]) &&
        std::ranges::any_of(inputs.columns, [&](const Cells& cells) { return cells.missing(row); })) {
      continue;
    }
    if (undefined != nullptr) {
      undefined->push_back(first_row + row);
      continue;
    }
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < derivation.inputs.size(); ++i) {
      const ColumnInfo& input = model.variables[derivation.inputs[i]].info;
      if (input.kind == Kind::number)
        cells.push_back(fmt::format("{} is {}", input.name, inputs.columns[i].numbers[row]));
    }
    throw Error(fmt::format("{}: '{}' has no finite value where {}; correct the cell, or change the formula",
                            frame.place(first_row + row), model.variables[output].info.name, dsl::list_names(cells)));
  }
}

void note_unseen_levels(const Variable& variable, const Column& found, const Column& coded, Reporter& reporter) {
  if (coded.missing == found.missing) return;
  std::vector<std::string> unseen;
  const std::vector<std::int32_t> codes = match_levels(found.info.levels, variable.info.levels);
  for (std::size_t level = 0; level < codes.size(); ++level) {
    if (codes[level] < 0) unseen.push_back(quote(found.info.levels[level]));
  }
  reporter.note(fmt::format("column '{}' has a level never seen in training in {}, where it counts as missing: {}",
                            variable.info.name, counted(coded.missing - found.missing, "row"),
                            dsl::list_names(unseen, 5)));
}

/// The variables that the factors and the weights need, and those that they are computed from. A lag of a hidden
/// variable needs it all the same, if the table has it.
std::vector<bool> needed_variables(const Model& model, const Dataset& data, const std::set<int>& hidden,
                                   bool weighted) {
  std::vector<bool> lagged(model.variables.size());
  std::vector<bool> needed(model.variables.size());
  for (const Factor& factor : model.factors) {
    for (const auto* ids : {&factor.children, &factor.parents, &factor.inputs}) {
      for (const int id : *ids) needed[id] = needed[id] || !factor.ignored;
    }
  }
  if (weighted) needed[model.weight] = true;
  for (auto id = static_cast<int>(needed.size()); id-- > 0;) {
    const Variable& variable = model.variables[id];
    const bool is_there = variable.origin == Variable::Origin::derived || data.has(variable.info.name);
    needed[id] =
        needed[id] && (!hidden.contains(id) || (lagged[id] && is_there)) && variable.origin != Variable::Origin::latent;
    if (!needed[id] || variable.origin != Variable::Origin::derived) continue;
    for (const int input : model.derivations[variable.derivation].inputs) {
      needed[input] = true;
      lagged[input] = lagged[input] || lagged[id] || model.derivations[variable.derivation].shift() > 0;
    }
  }
  return needed;
}

}  // namespace

ColumnPtr table_column(const Variable& variable, const Dataset& data) {
  ColumnPtr column = data.column(variable.info.name, variable.info.kind);
  if (variable.info.kind != Kind::category) return column;
  return recode(*column, variable.info, match_levels(column->info.levels, variable.info.levels), empty_code);
}

void bind(const Model& model, Derivation& derivation) {
  FeatureLayout layout{
      .inputs = model.infos(derivation.inputs), .outputs = model.infos(derivation.outputs), .options = {}};
  if (derivation.feature == nullptr) {
    derivation.transform = bind_formula(model.spec->program.source, *derivation.syntax, layout);
  } else {
    layout.options = derivation.feature->options;
    derivation.transform = blaming(derivation.feature->plugin.name(),
                                   [&] { return derivation.feature->plugin->bind(layout, derivation.state); });
  }
}

void derive(const Model& model, const Derivation& derivation, Frame& frame, std::vector<std::int64_t>* undefined) {
  if (const std::int64_t shift = derivation.shift(); shift != 0) {
    frame.columns[derivation.outputs[0]] =
        shifted(frame, *frame.columns[derivation.inputs[0]], model.variables[derivation.outputs[0]].info, shift);
    return;
  }
  std::vector<std::vector<std::int64_t>> by_block(undefined != nullptr ? frame.blocks() : 0);
  std::vector<std::shared_ptr<Column>> columns;
  for (const int output : derivation.outputs)
    columns.push_back(std::make_shared<Column>(model.variables[output].info, frame.rows));
  for_blocks(frame.blocks(), [&](Range range) {
    std::vector<Cells> cells(derivation.inputs.size());
    std::vector<CellWriter> writers(columns.size());
    for (std::int64_t b = range.begin; b < range.end; ++b) {
      std::ranges::transform(derivation.inputs, cells.begin(),
                             [&](int input) { return frame.columns[input]->blocks[b]; });
      const Block inputs{.rows = rows_in_block(frame.rows, b), .columns = cells};
      for (std::size_t c = 0; c < columns.size(); ++c) columns[c]->prepare(writers[c], b);
      const auto apply = [&] { derivation.transform->apply(inputs, writers); };
      derivation.feature != nullptr ? blaming(derivation.feature->plugin.name(), apply) : apply();
      for (std::size_t c = 0; c < columns.size(); ++c) {
        if (columns[c]->info.kind == Kind::number) {
          check_finite(model, derivation, frame, inputs, writers[c].numbers, derivation.outputs[c], b * block_rows,
                       undefined != nullptr ? &by_block[b] : nullptr);
        }
        if (columns[c]->info.kind == Kind::category && derivation.feature == nullptr) {
          std::vector<double> defined;
          for (const std::int32_t code : writers[c].codes) defined.push_back(code < 0 ? missing_number : 0);
          check_finite(model, derivation, frame, inputs, defined, derivation.outputs[c], b * block_rows,
                       undefined != nullptr ? &by_block[b] : nullptr);
        }
        columns[c]->store(writers[c], b);
      }
    }
  });
  for (std::size_t c = 0; c < columns.size(); ++c) {
    columns[c]->count_missing();
    frame.columns[derivation.outputs[c]] = columns[c];
  }
  for (const std::vector<std::int64_t>& rows : by_block) undefined->insert(undefined->end(), rows.begin(), rows.end());
}

void derive_inputs(const Model& model, std::set<int> changed, Frame& frame, std::vector<std::int64_t>* undefined) {
  for (const Derivation& derivation : model.derivations) {
    const auto stands_alone = [&](int id) {
      return model.variables[id].modelled || model.variables[id].parent || id == model.weight;
    };
    if (std::ranges::none_of(derivation.inputs, [&](int id) { return changed.contains(id); }) ||
        std::ranges::any_of(derivation.outputs, stands_alone) || derivation.shift() != 0)
      continue;
    derive(model, derivation, frame, undefined);
    changed.insert(derivation.outputs.begin(), derivation.outputs.end());
  }
}

void set_weights(const Model& model, Frame& frame) {
  frame.weights = frame.columns[model.weight];
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    const double weight = frame.weight(row);
    if (weight >= 0) continue;
    throw Error(fmt::format("{}: the weight '{}' is {}; a weight must be 0 or more", frame.place(row),
                            model.variables[model.weight].info.name,
                            std::isnan(weight) ? "missing" : fmt::format("{}", weight)));
  }
  if (frame.data == nullptr || !frame.data->weights()) return;
  std::vector<double> products(frame.rows);
  for (std::int64_t row = 0; row < frame.rows; ++row)
    products[row] = frame.weight(row) * frame.data->weights()->number(row);
  frame.weights = column_of_numbers("weight", products);
}

void fill_empty_level(const Variable& variable, ColumnPtr& column) {
  if (!variable.empty_is_level() || column->missing == 0) return;
  std::vector<std::int32_t> same(variable.levels());
  std::iota(same.begin(), same.end(), 0);
  column = recode(*column, variable.info, same, variable.levels() - 1);
}

void check_parameter_columns(const Model& model, const Frame& frame, const std::set<int>& hidden) {
  for (const Factor& factor : model.factors) {
    for (std::size_t o = 0; o < factor.line->offsets.size(); ++o) {
      const int p = factor.line->offsets[o].parameter;
      const Parameter& parameter = factor.line->parameters()[p];
      const int id = factor.offsets()[o];
      const Column& column = *frame.columns[id];
      const Domain domain = !factor.line->formulas[p]->direct ? real
                            : parameter.domain == unit        ? simplex
                                                              : parameter.domain;
      const bool is_inferred = hidden.contains(id) || std::ranges::any_of(model.origins(id), [&](int origin) {
                                 return model.variables[origin].modelled;
                               });
      const bool has_no_mean = column.missing == column.rows ? factor.offset_means.empty()
                                                             : factor.offset_means.empty() && factor.distribution;
      const bool refuses_gaps = column.missing > 0 && !is_inferred && (domain == count || has_no_mean);
      for (std::int64_t row = 0; row < frame.rows && (domain != real || refuses_gaps); ++row) {
        const double x = column.number(row);
        // In training, a row without a response needs no parameters.
        const bool is_idle =
            !factor.distribution && factor.children.size() == 1 && frame.columns[factor.children[0]]->is_missing(row);
        if (std::isnan(x) ? !refuses_gaps || is_idle : contains(domain, x)) continue;
        throw Error(
            fmt::format("{}: column '{}' gives '{}' of '{}', which must be {}, but the cell is {}; correct it, or "
                        "leave the row out with --where",
                        frame.place(row), column.info.name, parameter.name, factor.density().name(),
                        describe(parameter.domain), std::isnan(x) ? "empty" : fmt::format("{}", x)));
      }
    }
  }
}

void note_missing_cells(const Model& model, const Frame& frame, const std::set<int>& hidden, Reporter& reporter) {
  std::set<int> inputs;
  std::set<int> offsets;
  for (const Factor& factor : model.factors) {
    inputs.insert(factor.inputs.begin(), factor.inputs.end());
    offsets.insert(factor.offsets().begin(), factor.offsets().end());
  }
  std::map<std::string_view, std::vector<std::string>> columns;
  for (int id = 0; id < std::ssize(model.variables); ++id) {
    const Variable& variable = model.variables[id];
    const std::int64_t missing = frame.columns[id]->missing;
    if (missing == 0 || hidden.contains(id) || variable.origin == Variable::Origin::latent) continue;
    if (!variable.modelled && !variable.parent && !inputs.contains(id)) continue;
    const bool is_inferred = !variable.parent && std::ranges::any_of(model.origins(id), [&](int origin) {
      return model.variables[origin].modelled;
    });
    const bool is_lag =
        variable.origin == Variable::Origin::derived && model.derivations[variable.derivation].shift() != 0;
    if ((is_inferred && !variable.modelled) || is_lag) continue;
    const char* treatment =
        variable.modelled                    ? "are summed out"
        : offsets.contains(id)               ? "of an offset or a parameter's column take the training mean"
        : variable.info.kind == Kind::counts ? "of an input count as zeros"
        : variable.info.kind == Kind::number
            ? "of an input take the training mean, and a weight of their own if training had gaps"
            : "of an input are one more level if training had gaps, and else take the prior or the mean effect";
    columns[treatment].push_back(fmt::format("{} in '{}'", missing, variable.info.name));
  }
  for (const auto& [treatment, counts] : columns)
    reporter.note(fmt::format("missing cells {}: {}", treatment, dsl::list_names(counts)));
}

Frame blank_frame(const Model& model, std::int64_t rows) {
  Frame frame;
  frame.rows = rows;
  for (const Variable& variable : model.variables) frame.columns.push_back(empty_column(variable.info, rows));
  return frame;
}

Frame without(Frame frame, const std::set<int>& variables) {
  for (const int id : variables) frame.columns[id] = empty_column(frame.columns[id]->info, frame.rows);
  return frame;
}

Frame gather_rows(const Frame& frame, std::span<const std::int64_t> rows) {
  Frame result = frame;
  result.rows = std::ssize(rows);
  const auto origins = std::make_shared<std::vector<std::int64_t>>(rows.begin(), rows.end());
  for (std::int64_t& row : *origins) row = frame.origins && row != no_row ? (*frame.origins)[row] : row;
  result.origins = origins;
  result.starts = nullptr;
  tbb::parallel_for_each(result.columns, [&](ColumnPtr& column) {
    column = column->missing < column->rows ? gather_rows(*column, rows) : empty_column(column->info, result.rows);
  });
  if (frame.weights) result.weights = gather_rows(*frame.weights, rows);
  return result;
}

double total_weight(const Frame& frame) {
  if (!frame.weights) return static_cast<double>(frame.rows);
  double total = 0;
  for (std::int64_t row = 0; row < frame.rows; ++row) total += frame.weight(row);
  return total;
}

Frame read_frame(const Model& model, Dataset& data, const std::set<int>& hidden, bool weighted, Reporter& reporter) {
  Frame frame;
  if (weighted) frame.weights = data.weights();
  weighted = weighted && model.weight >= 0 &&
             std::ranges::all_of(model.names(model.sources(model.weight)), [&](auto& name) { return data.has(name); });
  const std::vector<bool> needed = needed_variables(model, data, hidden, weighted);
  std::vector<Dataset::Request> requests;
  std::set<int> unread;
  for (int id = 0; id < std::ssize(needed); ++id) {
    const ColumnInfo& info = model.variables[id].info;
    if (!needed[id]) unread.insert(id);
    if (!needed[id] || model.variables[id].origin != Variable::Origin::table) continue;
    if (!data.has(info.name)) {
      throw Error(fmt::format("{}: the model needs a column '{}', which is not there; {}", data.name(), info.name,
                              dsl::suggest(info.name, data.header(), "columns")));
    }
    requests.push_back({.name = info.name, .kind = info.kind});
  }
  if (const std::string name = model.spec->sequence_column(); !name.empty()) {
    if (!data.has(name))
      throw Error(
          fmt::format("{}: the model needs the column '{}' to tell the sequences apart; add it", data.name(), name));
    requests.push_back({.name = name, .kind = Kind::category});
  }
  data.load(requests);

  frame.rows = data.rows();
  frame.data = &data;
  frame.columns.resize(model.variables.size());
  find_sequences(model, frame);
  for (int id = 0; id < std::ssize(needed); ++id) {
    const Variable& variable = model.variables[id];
    if (!needed[id]) {
      frame.columns[id] = empty_column(variable.info, frame.rows);
    } else if (variable.origin == Variable::Origin::table) {
      frame.columns[id] = table_column(variable, data);
      const bool only_compared =
          !variable.modelled && !variable.parent && std::ranges::none_of(model.factors, [&](auto& factor) {
            return std::ranges::find(factor.inputs, id) != factor.inputs.end();
          });
      if (variable.info.kind == Kind::category && !only_compared) {
        note_unseen_levels(variable, *data.column(variable.info.name, Kind::category), *frame.columns[id], reporter);
      }
    } else if (!frame.columns[id]) {
      derive(model, model.derivations[variable.derivation], frame);
    }
    if (weighted && id == model.weight) set_weights(model, frame);
  }
  for (int id = 0; id < std::ssize(needed); ++id) {
    if (needed[id]) fill_empty_level(model.variables[id], frame.columns[id]);
  }
  std::set<int> lagged;
  std::ranges::copy_if(hidden, std::inserter(lagged, lagged.end()), [&](int id) { return needed[id]; });
  for (const int id : lagged)
    reporter.note(fmt::format("earlier rows' cells of '{}' are used, through its lags", model.variables[id].info.name));
  frame = without(std::move(frame), lagged);
  derive_inputs(model, lagged, frame);
  unread.insert(lagged.begin(), lagged.end());
  spread_over_sequences(model, frame);
  check_parameter_columns(model, frame, unread);
  note_missing_cells(model, frame, unread, reporter);
  return frame;
}

}  // namespace gdm
