#include "model/operators.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <gdm/block.hpp>

namespace gdm {

Operator operator_of(std::string_view sign) {
  constexpr std::array<std::string_view, 15> signs = {"+",  "-", "*",  "/",  "^",   "<",  "<=", ">",
                                                      ">=", "=", "!=", "in", "and", "or", "not"};
  return static_cast<Operator>(std::ranges::find(signs, sign == "==" ? "=" : sign) - signs.begin());
}

void apply(Operator op, int size, double* left, const double* right) {
  const auto each = [&](auto result) { std::transform(left, left + size, right, left, result); };
  const auto where_present = [&](auto result) {
    each([&](double a, double b) {
      return std::isunordered(a, b) ? missing_number : static_cast<double>(result(a, b));
    });
  };
  const auto unless_decided = [&](bool verdict) {
    const auto decides = [=](double x) { return !std::isnan(x) && (x != 0) == verdict; };
    each([&](double a, double b) {
      if (decides(a) || decides(b)) return verdict ? 1.0 : 0.0;
      return std::isunordered(a, b) ? missing_number : verdict ? 0.0 : 1.0;
    });
  };
  switch (op) {
    case Operator::add:
      each(std::plus());
      break;
    case Operator::subtract:
      each(std::minus());
      break;
    case Operator::multiply:
      each(std::multiplies());
      break;
    case Operator::divide:
      each(std::divides());
      break;
    case Operator::power:
      where_present([](double a, double b) { return std::pow(a, b); });
      break;
    case Operator::less:
      where_present(std::less());
      break;
    case Operator::at_most:
      where_present(std::less_equal());
      break;
    case Operator::greater:
      where_present(std::greater());
      break;
    case Operator::at_least:
      where_present(std::greater_equal());
      break;
    case Operator::equal:
    case Operator::within:
      where_present(std::equal_to());
      break;
    case Operator::unequal:
      where_present(std::not_equal_to());
      break;
    case Operator::both:
      unless_decided(false);
      break;
    case Operator::either:
      unless_decided(true);
      break;
    case Operator::negate:
      each([](double, double b) { return std::isnan(b) ? b : b == 0 ? 1.0 : 0.0; });
      break;
  }
}

}  // namespace gdm
