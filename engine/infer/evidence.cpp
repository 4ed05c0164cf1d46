#include "infer/evidence.hpp"

#include <fmt/format.h>

#include "data/levels.hpp"
#include "data/numbers.hpp"
#include "dsl/suggest.hpp"
#include "model/constants.hpp"
#include "model/formula.hpp"
#include "model/operators.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;

std::span<const dsl::Expression> choices_of(const dsl::Source& source, Operator op, const dsl::Expression& value) {
  if ((op == Operator::within) != (value.kind == Syntax::list))
    source.fail(value.span, "a list goes with 'in'", "write x in [2, 4, 6]");
  return op == Operator::within ? value.items : std::span(&value, 1);
}

std::vector<Interval> intersection(const std::vector<Interval>& a, const std::vector<Interval>& b) {
  std::vector<Interval> both;
  for (const Interval x : a) {
    for (const Interval y : b) {
      const Interval overlap{.lower = std::max(x.lower, y.lower), .upper = std::min(x.upper, y.upper)};
      if (overlap.lower < overlap.upper) both.push_back(overlap);
    }
  }
  return both;
}

}  // namespace

bool Evidence::is_bare(const dsl::Expression& item) { return !is_condition(item); }

int Evidence::variable(const dsl::Expression& name) const {
  const std::string text(name.kind == Syntax::name ? name.text : source_->at(name.span));
  const std::vector<int> used = model_->used();
  const std::optional<int> id = model_->find(text);
  if (!id)
    source_->fail(name.span, fmt::format("the model has no variable '{}'", text),
                  dsl::suggest(text, model_->names(used), "variables"));
  if (model_->variables[*id].info.kind > Kind::category)
    source_->fail(name.span, "only a number or a category can be asked about", "gdm score takes whole texts");
  if (model_->variables[*id].info.kind == Kind::category && model_->variables[*id].levels() == 0) {
    source_->fail(name.span, fmt::format("'{}' was empty in training, so it has no levels", text), "leave it out");
  }
  return *id;
}

void Evidence::add(const dsl::Expression& condition, bool event) {
  if (is_bare(condition))
    source_->fail(condition.span, "expected a condition here", "write one as sex = \"F\" or 160 < height < 170");
  const Operator first = operator_of(condition.operators[0]);
  if (first > Operator::both)
    source_->fail(condition.span, "'or' and 'not' are not supported in a condition",
                  "use 'in' or '!=', or add two probabilities");
  for (std::size_t i = 0; i < condition.items.size(); ++i) {
    if (first == Operator::both) {
      add(condition.items[i], event);
    } else if (i > 0) {
      compare(condition.items[i - 1], condition.operators[i - 1], condition.items[i], event);
    }
  }
}

void Evidence::compare(const dsl::Expression& left, const std::string& sign, const dsl::Expression& right, bool event) {
  if (constant_of(*source_, left) && !constant_of(*source_, right)) {
    std::string mirrored = sign;
    mirrored[0] = sign[0] == '<' ? '>' : sign[0] == '>' ? '<' : sign[0];
    compare(right, mirrored, left, event);
    return;
  }
  const int id = variable(left);
  const Variable& known = model_->variables[id];
  if (!known.modelled && (event || (known.info.kind == Kind::number && operator_of(sign) != Operator::equal))) {
    std::vector<std::string> derived;
    for (const int other : model_->used()) {
      if (model_->variables[other].modelled && model_->sources(other) == std::vector{id})
        derived.push_back(model_->variables[other].info.name);
    }
    source_->fail(left.span,
                  fmt::format("the model has no density for '{}', so it can only be given one value", known.info.name),
                  derived.empty() ? "give it a '~' line" : "ask about " + dsl::list_names(derived));
  }
  const std::vector<int> factors = model_->factors_of(id);
  if (!factors.empty() && model_->factors[factors[0]].ignored) {
    if (event)
      source_->fail(left.span,
                    fmt::format("'{}' was constant or empty in training, so the model leaves it out", known.info.name));
    return;
  }
  known.info.kind == Kind::category ? restrict_levels(id, sign, right) : restrict_number(id, sign, right, event);
}

double Evidence::number(const dsl::Expression& value) const {
  const auto constant = constant_of(*source_, value);
  if (!constant || constant->type != Constant::Type::number)
    source_->fail(value.span, "expected a number here", "a condition compares one variable with a value");
  return constant->number;
}

void Evidence::restrict_levels(int id, const std::string& sign, const dsl::Expression& value) {
  const ColumnInfo& info = model_->variables[id].info;
  const Operator op = operator_of(sign);
  std::vector<bool> meets(info.levels.size(), op == Operator::unequal);
  for (const dsl::Expression& choice : choices_of(*source_, op, value)) {
    const std::int32_t code = match_levels({choice.text}, info.levels)[0];
    const bool by_value = op < Operator::equal && plain_number(info.levels[0]) && choice.kind == Syntax::number;
    if (code < 0 && !by_value) {
      source_->fail(choice.span, fmt::format("'{}' has no level '{}'", info.name, choice.text),
                    dsl::suggest(choice.text, info.levels, "levels"));
    }
    if (op >= Operator::equal) meets[code] = op != Operator::unequal;
    for (std::size_t level = 0; level < meets.size() && op < Operator::equal; ++level) {
      double own = by_value ? plain_number(info.levels[level]).value_or(missing_number) : static_cast<double>(level);
      const double bound = by_value ? choice.number : code;
      gdm::apply(op, 1, &own, &bound);
      meets[level] = own == 1;
    }
  }
  std::vector<bool>& allowed = levels_.try_emplace(id, meets).first->second;
  std::transform(allowed.begin(), allowed.end(), meets.begin(), allowed.begin(), std::logical_and());
}

void Evidence::restrict_number(int id, const std::string& sign, const dsl::Expression& value, bool event) {
  const Operator op = operator_of(sign);
  const std::vector<int> factors = model_->factors_of(id);
  const bool whole = !factors.empty() && std::ranges::all_of(factors, [&](int f) {
    return model_->factors[f].density()->support() == count;
  });
  if (!whole && (op == Operator::within || (op == Operator::equal && event))) {
    source_->fail(
        value.span,
        fmt::format("'{}' is continuous, so any one value has the probability 0", model_->variables[id].info.name),
        "give an interval, as in 160 < height < 170; gdm score gives the density at a value");
  }
  std::set<double> values;
  for (const dsl::Expression& choice : choices_of(*source_, op, value)) values.insert(number(choice));
  if (op == Operator::equal) {
    clash_ = clash_ || points_.try_emplace(id, *values.begin()).first->second != *values.begin();
    return;
  }
  std::vector<Interval> meets;
  for (const double x : values) {
    const double before = whole ? std::ceil(x) - 1 : std::nextafter(x, -infinity);  // the greatest value below x
    if (op == Operator::less || op == Operator::unequal) meets.push_back({.upper = before});
    if (op == Operator::greater || op == Operator::unequal) meets.push_back({.lower = x});
    if (op == Operator::at_most) meets.push_back({.upper = x});
    if (op == Operator::at_least) meets.push_back({.lower = before});
    if (op == Operator::within) meets.push_back({.lower = before, .upper = x});
  }
  std::vector<Interval>& allowed = intervals_.try_emplace(id, 1).first->second;
  allowed = intersection(allowed, meets);
}

std::optional<double> Evidence::point(int variable) const {
  if (const auto found = points_.find(variable); found != points_.end()) return found->second;
  const auto found = levels_.find(variable);
  if (found == levels_.end() || std::count(found->second.begin(), found->second.end(), true) != 1) return std::nullopt;
  return std::find(found->second.begin(), found->second.end(), true) - found->second.begin();
}

bool Evidence::contradictory() const {
  return clash_ || std::ranges::any_of(intervals_, [&](const auto& entry) {
           const auto x = point(entry.first);
           return (x ? intersection(entry.second, {{.lower = std::nextafter(*x, -infinity), .upper = *x}})
                     : entry.second)
               .empty();
         });
}

Region Evidence::region(const Factor& factor) const {
  Region region;
  for (int c = 0; c < std::ssize(factor.children); ++c) {
    const auto bounds = intervals_.find(factor.children[c]);
    if (bounds != intervals_.end() && !point(factor.children[c])) region[c] = bounds->second;
  }
  return region;
}

std::vector<double> Evidence::cells(const Factor& factor) const {
  std::vector<double> cells;
  for (const int child : factor.children) cells.push_back(point(child).value_or(missing_number));
  return cells;
}

Question Evidence::apply(Frame& frame) const {
  Question question;
  std::set<int> fixed;
  for (int id = 0; id < std::ssize(model_->variables); ++id) {
    const Variable& known = model_->variables[id];
    const auto is_fixed = [&](int input) { return fixed.contains(input); };
    if (const auto value = point(id)) {
      frame.columns[id] = constant_column(known.info, frame.rows, *value);
      fixed.insert(id);
    } else if (const auto allowed = levels_.find(id); allowed != levels_.end()) {
      for (const int f : model_->factors_of(id)) {
        if (model_->factors[f].children.size() > 1)
          throw Error(fmt::format("'{}' is modelled jointly with other columns, so it can only be given one level",
                                  known.info.name));
      }
      for (const bool meets : allowed->second) question.variable_tilts[id].push_back(meets ? 0 : -infinity);
    } else if (known.origin == Variable::Origin::derived && !fixed.contains(id)) {
      const Derivation& derivation = model_->derivations[known.derivation];
      const auto is_known = [&](int input) { return is_fixed(input) || frame.columns[input]->missing < frame.rows; };
      if (std::ranges::none_of(derivation.inputs, is_fixed) || !std::ranges::all_of(derivation.inputs, is_known))
        continue;
      derive(*model_, derivation, frame);
      fixed.insert(derivation.outputs.begin(), derivation.outputs.end());
    }
  }
  for (int f = 0; f < std::ssize(model_->factors); ++f) {
    const Factor& factor = model_->factors[f];
    const Region bounds = region(factor);
    if (bounds.empty()) continue;
    question.wanted.insert(factor.children[0]);
    const auto distribution = completed_distribution(*model_, factor);
    // Rows that have only the cells that the conditions fix share their answers.
    const std::vector<double> given = cells(factor);
    std::vector<double> known;
    for (int level = 0; level < factor.layout.levels && !factor.is_regression(); ++level)
      known.push_back(std::log(RowMeasure(factor, *distribution, level, given).probability(bounds)));
    question.factor_tilts[f] = [=, &factor](const Block& block, int level, int row) {
      bool is_usual = !known.empty();
      for (std::size_t c = 0; c < given.size(); ++c)
        is_usual = is_usual && block.columns[c].missing(row) == std::isnan(given[c]);
      return is_usual ? known[level]
                      : std::log(RowMeasure(factor, *distribution, level, block, row).probability(bounds));
    };
  }
  question.intervals = intervals_;
  return question;
}

}  // namespace gdm
