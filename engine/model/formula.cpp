#include "model/formula.hpp"

#include <algorithm>

#include "data/levels.hpp"
#include "model/constants.hpp"
#include "model/operators.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;

/// One step of a stack machine whose values are a block's worth of numbers.
struct Step {
  enum class Does : std::uint8_t { push_constant, push_column, push_membership, combine };

  Does does = Does::push_constant;
  double constant = 0;
  Operator op = Operator::add;
  const dsl::Expression* column = nullptr;
  std::vector<std::string> levels = {};  // 1 is pushed where the column has one of these
};

class Compiler {
 public:
  Compiler(const dsl::Source& source, const dsl::Expression& formula) : source_(source) { compile(formula); }

  std::vector<Step> steps;

 private:
  void push(double constant) { steps.push_back({.constant = constant}); }
  void combine(Operator op) { steps.push_back({.does = Step::Does::combine, .op = op}); }

  void compile(const dsl::Expression& item) {
    if (const auto constant = constant_of(source_, item)) {
      if (constant->type != Constant::Type::number && constant->type != Constant::Type::boolean) {
        source_.fail(item.span, "expected a number here", "a text can only be compared with a column, by =, != or in");
      }
      push(constant->number);
    } else if (item.kind == Syntax::unary) {
      push(0);
      compile(item.items[0]);
      combine(operator_of(item.operators[0]));
    } else if (item.kind != Syntax::chain) {
      steps.push_back({.does = Step::Does::push_column, .column = &item});
    } else {
      const Operator first = operator_of(item.operators[0]);
      const bool compares = first > Operator::power && first < Operator::both;
      if (!compares) compile(item.items[0]);
      for (std::size_t i = 0; i < item.operators.size(); ++i) {
        const Operator op = operator_of(item.operators[i]);
        compares ? compare(item.items[i], op, item.items[i + 1]) : compile(item.items[i + 1]);
        if (!compares || i > 0) combine(compares ? Operator::both : op);  // a < b < c is a < b and b < c
      }
    }
  }

  void compare(const dsl::Expression& left, Operator op, const dsl::Expression& right) {
    if (left.kind == Syntax::string && right.kind != Syntax::string && op != Operator::within) {
      compare(right, op, left);
      return;
    }
    if (op == Operator::within && (right.kind != Syntax::list || right.items.empty())) {
      source_.fail(right.span, "'in' needs a list", "write x in [2, 4, 6]");
    }
    const std::span<const dsl::Expression> choices = op == Operator::within ? right.items : std::span(&right, 1);
    const auto is_text = [](const dsl::Expression& choice) { return choice.kind == Syntax::string; };
    if (op >= Operator::equal && std::ranges::any_of(choices, is_text)) {
      Step& step = steps.emplace_back(Step{.does = Step::Does::push_membership, .column = &left});
      for (const dsl::Expression& choice : choices) step.levels.push_back(choice.text);
      if (op == Operator::unequal) push(0), combine(Operator::equal);
      return;
    }
    // The left side is repeated for each choice, so it must not be able to grow.
    if (choices.size() > 1 && !left.operators.empty())
      source_.fail(left.span, "'in' needs a single column on its left", "name this with 'let'");
    for (const dsl::Expression& choice : choices) {
      compile(left);
      compile(choice);
      combine(op);
      if (&choice != choices.data()) combine(Operator::either);
    }
    if (steps.size() > 100000) source_.fail(left.span, "this formula is too long", "the limit is 100000 steps");
  }

  const dsl::Source& source_;
};

class Formula final : public Transform {
 public:
  Formula(std::vector<Step> steps, const FeatureLayout& layout)
      : steps_(std::move(steps)), gives_category_(layout.outputs[0].kind == Kind::category) {
    for (const Step& step : steps_) {
      if (step.column == nullptr) continue;
      const std::vector<std::string>& levels = layout.inputs[members_.size()].levels;
      auto& member = members_.emplace_back(levels.size());
      for (const std::int32_t code : match_levels(step.levels, levels)) {
        if (code >= 0) member[code] = 1;
      }
    }
  }

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    std::vector<std::vector<double>> stack;
    std::size_t next = 0;
    for (const Step& step : steps_) {
      if (step.does == Step::Does::combine) {
        gdm::apply(step.op, inputs.rows, stack[stack.size() - 2].data(), stack.back().data());
        stack.pop_back();
        continue;
      }
      std::vector<double>& top = stack.emplace_back(inputs.rows, step.constant);
      if (step.column == nullptr) continue;
      const Cells& cells = inputs.columns[next];
      for (int row = 0; row < inputs.rows; ++row) {
        top[row] = step.does == Step::Does::push_column ? cells.numbers[row]
                   : cells.codes[row] >= 0              ? members_[next][cells.codes[row]]
                   : cells.codes[row] == empty_code     ? missing_number
                                                        : 0;
      }
      ++next;
    }
    if (gives_category_) {
      std::ranges::transform(stack[0], outputs[0].codes.begin(), [](double x) {
        return std::isnan(x) ? empty_code : x != 0 ? 1 : 0;
      });
    } else {
      outputs[0].numbers = std::move(stack[0]);
    }
  }

 private:
  std::vector<Step> steps_;
  std::vector<std::vector<double>> members_;  // for each input, by level
  bool gives_category_;
};

}  // namespace

bool is_condition(const dsl::Expression& formula) {
  return !formula.operators.empty() && operator_of(formula.operators[0]) > Operator::power;
}

void for_each_operand(const dsl::Source& source, const dsl::Expression& formula,
                      const std::function<void(const dsl::Expression&, const std::vector<std::string>&)>& visit) {
  for (const Step& step : Compiler(source, formula).steps) {
    if (step.column != nullptr) visit(*step.column, step.levels);
  }
}

std::unique_ptr<Transform> bind_formula(const dsl::Source& source, const dsl::Expression& formula,
                                        const FeatureLayout& layout) {
  return std::make_unique<Formula>(Compiler(source, formula).steps, layout);
}

}  // namespace gdm
