#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

constexpr int most_monomials = 10000;

/// An earlier monomial times an input.
struct Monomial {
  static constexpr int one = -1;

  int earlier = one;
  int input = 0;  // the last that it holds
};

/// By degree, and then in the order of the inputs: x1, x2, x1^2, x1*x2, x2^2.
std::vector<Monomial> monomials_of(const FeatureLayout& layout) {
  const auto inputs = static_cast<int>(layout.inputs.size());
  const auto degree = static_cast<int>(layout.options.number("degree", 2));
  if (inputs == 0) throw ArgumentError("", "'poly' needs a column of numbers");
  double with_constant = 1;  // (inputs + degree) choose degree
  for (int d = 1; d <= degree; ++d) with_constant = with_constant * (inputs + d) / d;
  if (with_constant - 1 > most_monomials) {
    throw ArgumentError("degree",
                        std::to_string(inputs) + " columns have more than " + std::to_string(most_monomials) +
                            " monomials up to degree " + std::to_string(degree),
                        "lower 'degree', or give fewer columns");
  }
  std::vector<Monomial> all;
  for (int earlier = Monomial::one; std::ssize(all) < with_constant - 1; ++earlier) {
    for (int input = earlier == Monomial::one ? 0 : all[earlier].input; input < inputs; ++input)
      all.push_back({.earlier = earlier, .input = input});
  }
  return all;
}

/// A formula needs brackets before it is multiplied.
std::string as_factor(const std::string& name) {
  int depth = 0;
  for (const char c : name) {
    depth += (c == '(') - (c == ')');
    if (depth == 0 && std::string_view("+-*/^<>= ").find(c) != std::string_view::npos) return "(" + name + ")";
  }
  return name;
}

std::string name_of(int index, std::span<const Monomial> all, std::span<const ColumnInfo> inputs) {
  std::map<int, int> powers;
  for (; index != Monomial::one; index = all[index].earlier) ++powers[all[index].input];
  std::string name;
  for (const auto& [input, power] : powers)
    name += (name.empty() ? "" : "*") + as_factor(inputs[input].name) + (power > 1 ? "^" + std::to_string(power) : "");
  return name;
}

/// Each product carries its rounding error on to the next, so that a high power is rounded only once.
class Multiplier final : public Transform {
 public:
  explicit Multiplier(std::vector<Monomial> monomials) : monomials_(std::move(monomials)) {}

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    const int rows = inputs.rows;
    std::vector<double> errors(monomials_.size() * rows);
    for (std::size_t m = 0; m < monomials_.size(); ++m) {
      const auto [earlier, input] = monomials_[m];
      const double* x = inputs.columns[input].numbers;
      if (earlier == Monomial::one) {
        std::copy_n(x, rows, outputs[m].numbers.data());
      } else {
        multiply(outputs[earlier].numbers.data(), &errors[earlier * rows], x, rows, outputs[m].numbers.data(),
                 &errors[m * rows]);
      }
    }
  }

 private:
  static void multiply(const double* value, const double* error, const double* x, int rows, double* __restrict product,
                       double* __restrict product_error) {
    for (int row = 0; row < rows; ++row) {
      const double carried = error[row] * x[row];
      product[row] = std::fma(value[row], x[row], carried);
      product_error[row] = std::fma(value[row], x[row], -product[row]) + carried;
    }
  }

  std::vector<Monomial> monomials_;
};

struct Poly final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "poly",
            .summary = "all the powers and products of some numbers",
            .options = {{.name = "degree",
                         .type = Option::Type::whole,
                         .summary = "the most factors in a product (default 2)",
                         .lowest = 1,
                         .highest = 100}}};
  }

  [[nodiscard]] bool joint() const override { return true; }
  [[nodiscard]] bool incremental(const Options& /*options*/) const override { return true; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    const std::vector<Monomial> all = monomials_of(layout);
    std::vector<ColumnInfo> columns = layout.inputs;
    for (auto m = static_cast<int>(columns.size()); m < std::ssize(all); ++m)
      columns.push_back({.name = name_of(m, all, layout.inputs), .computed = true});
    return columns;
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& /*state*/) const override {
    return std::make_unique<Multiplier>(monomials_of(layout));
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Poly)
