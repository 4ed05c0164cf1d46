#include "train/variables.hpp"

#include <fmt/format.h>

#include <numeric>

#include "data/levels.hpp"
#include "data/numbers.hpp"
#include "data/text.hpp"
#include "dsl/suggest.hpp"
#include "model/sequences.hpp"
#include "train/frame_rows.hpp"

namespace gdm {
namespace {

/// What the lines of a category say about its levels.
struct Declared {
  std::vector<std::string> names;
  std::size_t count = 0;
  bool all_named = true;  // every line fixes its probabilities by name
  bool binary = false;
};

std::vector<Declared> declared_levels(const Model& model) {
  std::vector<Declared> all(model.variables.size());
  for (const Factor& factor : model.factors) {
    const Call<Density>& call = factor.line->density;
    Declared& declared = all[factor.children[0]];
    bool named = false;
    for (std::size_t p = 0; p < call.parameters.size(); ++p) {
      const std::optional<Constant>& fixed = call.parameters[p].fixed;
      const bool of_counts = model.variables[factor.children[0]].info.kind == Kind::counts;
      if (!fixed || (call.plugin.description.parameters[p].shape != Shape::per_level &&
                     call.plugin.description.parameters[p].shape != Shape::level_pairs && !of_counts))
        continue;
      named = named || fixed->type == Constant::Type::map;
      declared.count = fixed->items.size();
      if (fixed->type == Constant::Type::map)
        std::ranges::transform(fixed->items, std::back_inserter(declared.names), &Constant::key);
    }
    for (const int child : factor.children) all[child].all_named = all[child].all_named && named;
    declared.binary = declared.binary || call.plugin->support() == binary;
    declared.count = static_cast<std::size_t>(call.options.number("levels", static_cast<double>(declared.count)));
  }
  for (Declared& declared : all) {
    std::ranges::sort(declared.names);
    declared.names.erase(std::unique(declared.names.begin(), declared.names.end()), declared.names.end());
  }
  return all;
}

/// A binary column that shows only one of a usual pair still has both levels.
void complete_pair(std::vector<std::string>& levels) {
  constexpr std::array<std::array<std::string_view, 2>, 7> pairs = {{{"0", "1"},
                                                                     {"no", "yes"},
                                                                     {"No", "Yes"},
                                                                     {"NO", "YES"},
                                                                     {"false", "true"},
                                                                     {"False", "True"},
                                                                     {"FALSE", "TRUE"}}};
  for (const auto& pair : pairs) {
    if (levels.size() == 1 && std::ranges::find(pair, levels[0]) != pair.end()) levels.assign(pair.begin(), pair.end());
  }
}

class VariableLearner {
 public:
  VariableLearner(Model& model, const Dataset* data, const Model* earlier, Reporter& reporter)
      : model_(model),
        data_(data),
        earlier_(earlier),
        reporter_(reporter),
        declared_(declared_levels(model)),
        started_(model.variables.size()) {
    frame.rows = data != nullptr ? data->rows() : 0;
    frame.data = data;
    if (data != nullptr) frame.weights = data->weights();
    frame.columns.resize(model.variables.size());
  }

  void learn(int id) {
    if (frame.columns[id]) return;
    Variable& variable = model_.variables[id];
    if (started_[id])
      model_.spec->fail(variable.span, "this feature learns from the target, so the target cannot depend on it");
    started_[id] = true;
    if (variable.origin == Variable::Origin::derived) {
      learn(model_.derivations[variable.derivation]);
      return;
    }
    const bool is_read = variable.origin == Variable::Origin::table && data_ != nullptr;
    if (variable.info.kind == Kind::category) {
      is_read ? take_levels(variable, declared_[id]) : name_levels(id, declared_[id]);
      keep_earlier_levels(id);
      add_compared_levels(id);
    }
    frame.columns[id] = is_read ? table_column(variable, *data_) : empty_column(variable.info, frame.rows);
    variable.extent = frame.columns[id]->extent;
  }

  /// A parent without a line cannot be summed out, so its gaps are a level, and new levels get the mean over levels.
  void learn_shares(int id) {
    Variable& variable = model_.variables[id];
    if (frame.columns[id]->missing > 0 || (earlier_ != nullptr && earlier_->variables[id].empty_is_level()))
      variable.info.levels.emplace_back();
    std::vector<std::int32_t> same(variable.levels());
    std::iota(same.begin(), same.end(), 0);
    frame.columns[id] = recode(*frame.columns[id], variable.info, same, variable.levels() - 1);
    variable.shares = level_shares(frame, id);
  }

  void note_missing_marks() const {
    for (const auto& [mark, columns] : missing_marks_) {
      reporter_.note(fmt::format("'{0}' is a level of {1}, not a missing cell; --missing '{0}' makes it one", mark,
                                 dsl::list_names(columns)));
    }
  }

  Frame frame;

 private:
  void learn(Derivation& derivation) {
    std::vector<int> columns = derivation.inputs;
    const Call<Feature>* call = derivation.feature;
    if (call != nullptr && call->plugin->supervised(call->options)) {
      if (model_.variables[model_.target].info.kind != Kind::category ||
          model_.variables[model_.target].origin == Variable::Origin::latent) {
        model_.spec->fail(call->syntax->span,
                          "this feature learns from the target, which must be a category of the table");
      }
      columns.push_back(model_.target);
    }
    for (const int column : columns) learn(column);
    Variable& first = model_.variables[derivation.outputs[0]];
    if (data_ == nullptr && first.info.kind == Kind::counts) {
      name_levels(derivation.outputs[0], declared_[derivation.outputs[0]]);  // the model's own words are the vocabulary
    } else if (call != nullptr) {
      FeatureLayout layout{
          .inputs = model_.infos(columns), .outputs = model_.infos(derivation.outputs), .options = call->options};
      const FrameRows rows(frame, columns);
      derivation.state = pointing_at(model_.spec->program.source, *call,
                                     [&] { return call->plugin->learn(layout, data_ != nullptr ? &rows : nullptr); });
      for (std::size_t c = 0; c < layout.outputs.size(); ++c) {
        model_.variables[derivation.outputs[c]].info.levels = std::move(layout.outputs[c].levels);
      }
    }
    if (first.info.kind == Kind::counts) keep_earlier_levels(derivation.outputs[0]);
    bind(model_, derivation);
    derive(model_, derivation, frame);
  }

  /// A text that a formula looks for may first occur in new rows. Only where factors use the column too must its levels
  /// stay those of training.
  void add_compared_levels(int id) {
    Variable& variable = model_.variables[id];
    for (const std::string& text : variable.compared) {
      if (match_levels({text}, variable.info.levels)[0] >= 0) continue;
      if (data_ != nullptr) {
        reporter_.note(fmt::format("no row has {} in '{}'; {}", quote(text), variable.info.name,
                                   dsl::suggest(text, variable.info.levels, "levels")));
      }
      if (!std::ranges::binary_search(model_.used(), id)) variable.info.levels.push_back(text);
    }
  }

  void keep_earlier_levels(int id) {
    if (earlier_ == nullptr || model_.variables[id].closed) return;
    std::vector<std::string>& levels = model_.variables[id].info.levels;
    std::set<std::string> both(levels.begin(), levels.end());
    both.insert(earlier_->variables[id].info.levels.begin(), earlier_->variables[id].info.levels.end());
    both.erase("");
    levels.assign(both.begin(), both.end());
    if (model_.variables[id].info.kind == Kind::category) sort_levels(levels);
  }

  /// For a category that no table shows.
  void name_levels(int id, const Declared& declared) {
    Variable& variable = model_.variables[id];
    std::vector<std::string>& levels = variable.info.levels;
    if (variable.closed) return;
    levels = declared.names;
    if (variable.info.kind == Kind::counts) return;
    std::set<std::string> conditions;
    for (const Factor& factor : model_.factors) {
      for (const auto& [parent, level] : factor.conditions) {
        if (parent == id) conditions.insert(level->text);
      }
    }
    const bool is_latent = variable.origin == Variable::Origin::latent;
    if (levels.empty() && declared.binary && !is_latent) {
      levels.assign(conditions.begin(), conditions.end());
      complete_pair(levels);
      if (levels.size() != 2) levels = {"0", "1"};
    }
    for (std::size_t level = levels.empty() ? 1 : SIZE_MAX; level <= (declared.binary ? 2 : declared.count); ++level) {
      levels.push_back(std::to_string(level));
    }
    if (levels.empty() && is_latent) {
      model_.spec->fail(variable.span, fmt::format("the latent '{}' needs a number of levels", variable.info.name),
                        "write categorical(levels = 2)");
    }
    const bool empty_is_level = conditions.erase("") > 0 && !variable.modelled;
    if (levels.empty()) levels.assign(conditions.begin(), conditions.end());
    sort_levels(levels);
    if (empty_is_level) levels.emplace_back();
  }

  void take_levels(Variable& variable, const Declared& declared) {
    const ColumnPtr column = data_->column(variable.info.name, Kind::category);
    const std::vector<std::string>& found = column->info.levels;
    if (variable.closed || (variable.modelled && declared.all_named)) {
      require_known(*column, variable.closed ? variable.info.levels : declared.names);
    }
    if (variable.closed) return;
    std::vector<std::string>& levels = variable.info.levels = found;
    const std::vector<std::int32_t> codes = match_levels(declared.names, found);
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] < 0) levels.push_back(declared.names[i]);
    }
    if (declared.binary) complete_pair(levels);
    sort_levels(levels);
    if (const auto alike = find_lookalikes(found)) {
      reporter_.note(fmt::format("column '{}' has levels that look alike and are kept apart, such as {} and {}",
                                 variable.info.name, quote(alike->first), quote(alike->second)));
    }
    if (model_.inferred.contains(variable.info.name) && are_numbers_with_a_unit(found)) {
      reporter_.note(
          fmt::format("column '{}' is taken as a category, with levels such as {}; if it is a number, remove the text "
                      "around its digits",
                      variable.info.name, quote(found[0])));
    }
    for (const std::string& level : found) {
      if (is_missing_mark(level)) missing_marks_[level].push_back("'" + variable.info.name + "'");
    }
  }

  void require_known(const Column& column, const std::vector<std::string>& known) const {
    const std::vector<std::int32_t> codes = match_levels(column.info.levels, known);
    for (std::int64_t row = 0; row < column.rows; ++row) {
      if (column.code(row) < 0 || codes[column.code(row)] >= 0) continue;
      throw Error(fmt::format(
          "{}: column '{}': the model does not list the level {}; add it to {}, or correct the cell", frame.place(row),
          column.info.name, quote(column.info.levels[column.code(row)]), dsl::list_names(known)));
    }
  }

  Model& model_;
  const Dataset* data_;
  const Model* earlier_;
  Reporter& reporter_;
  std::vector<Declared> declared_;
  std::vector<bool> started_;
  std::map<std::string, std::vector<std::string>> missing_marks_;
};

std::vector<Dataset::Request> requests_of(const Model& model, const std::set<std::string>& without_kind) {
  std::vector<Dataset::Request> requests;
  for (const std::string& name : without_kind) requests.push_back({.name = name, .kind = std::nullopt});
  if (model.spec && !model.spec->sequence_column().empty())
    requests.push_back({.name = model.spec->sequence_column(), .kind = Kind::category});
  for (const Variable& variable : model.variables) {
    if (variable.origin != Variable::Origin::table || without_kind.contains(variable.info.name)) continue;
    requests.push_back({.name = variable.info.name, .kind = variable.info.kind});
  }
  return requests;
}

}  // namespace

Model build_graph(const std::shared_ptr<const Spec>& spec, Dataset& data) {
  // The kinds decide the graph, and the graph decides what to read. A first graph on guessed kinds breaks the circle,
  // so that the file is nearly always read once.
  std::set<std::string> without_kind;
  Schema schema{.name = data.name(), .header = data.header(), .kind_of = [&](const std::string& column) {
                  without_kind.insert(column);
                  return data.likely_kind(column);
                }};
  Model guess;
  try {
    guess = build_graph(spec, schema);
  } catch (const dsl::Diagnostic&) {
    if (without_kind.empty()) throw;
  }
  data.load(requests_of(guess, without_kind));
  schema.kind_of = [&](const std::string& column) {
    data.load({{.name = column, .kind = std::nullopt}});
    return data.kind_of(column);
  };
  Model model = build_graph(spec, schema);
  load_columns(model, data);
  return model;
}

void load_columns(const Model& model, Dataset& data) { data.load(requests_of(model, {})); }

Model build_graph(const std::shared_ptr<const Spec>& spec, Dataset& data, const Model& earlier) {
  Model model = build_graph(spec, {.name = "the earlier fit's table",
                                   .header = earlier.header,
                                   .kind_of = [&](const std::string& column) { return earlier.inferred.at(column); }});
  load_columns(model, data);
  return model;
}

std::vector<double> level_shares(const Frame& frame, int variable) {
  const Column& column = *frame.columns[variable];
  std::vector<double> shares(column.info.levels.size(), column.missing == column.rows ? 1 : 0);
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (column.code(row) >= 0) shares[column.code(row)] += frame.weight(row);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

Frame learn_variables(Model& model, const Dataset* data, const Model* earlier, Reporter& reporter) {
  VariableLearner learner(model, data, earlier, reporter);
  find_sequences(model, learner.frame);
  if (model.weight >= 0) {
    learner.learn(model.weight);
    set_weights(model, learner.frame);
  }
  for (int id = 0; id < std::ssize(model.variables); ++id) learner.learn(id);
  for (int id = 0; id < std::ssize(model.variables); ++id) {
    const Variable& variable = model.variables[id];
    if (variable.parent && !variable.modelled) learner.learn_shares(id);
    if (variable.info.kind != Kind::category || variable.levels() > 0 || (!variable.parent && id != model.target))
      continue;
    model.spec->fail(variable.span, fmt::format("'{}' has no levels", variable.info.name),
                     data != nullptr ? fmt::format("all its cells in {} are empty", data->name())
                                     : "name them, as in p = {a: 0.4, b: 0.6}");
  }
  learner.note_missing_marks();
  spread_over_sequences(model, learner.frame);
  return learner.frame;
}

ColumnPtr learn_variable(Model model, const Dataset& data, int variable) {
  Reporter silent;
  VariableLearner learner(model, &data, nullptr, silent);
  learner.learn(variable);
  return learner.frame.columns[variable];
}

}  // namespace gdm
