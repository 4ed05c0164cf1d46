#pragma once

#include <gdm/description.hpp>
#include <span>

namespace gdm::plugins {

/// Reads one array of a state from its start to its end. Throws `Error` for whatever is not as expected.
class SavedNumbers {
 public:
  SavedNumbers(const State& state, std::string name) : name_(std::move(name)) {
    const auto found = state.find(name_);
    require(found != state.end(), "is missing");
    rest_ = found->second;
  }

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  /// Small enough that sums of them stay finite, unless `largest` says otherwise.
  double number(double largest = 1e290) {
    require(!empty(), "has too few numbers");
    const double value = rest_.front();
    rest_ = rest_.subspan(1);
    require(std::abs(value) <= largest, "holds a number that is too large");
    return value;
  }

  std::vector<double> numbers(std::size_t count) {
    require(count <= rest_.size(), "has too few numbers");
    std::vector<double> values(count);
    for (double& value : values) value = number();
    return values;
  }

  /// From `lowest` up to, but not including, `end`.
  int whole(int lowest, std::int64_t end) {
    const double value = number();
    require(value >= lowest && value < static_cast<double>(end) && value == std::floor(value),
            "holds a number that is out of range");
    return static_cast<int>(value);
  }

  bool flag() { return whole(0, 2) == 1; }

  void finish() const { require(empty(), "has too many numbers"); }

  void require(bool holds, const char* otherwise) const {
    if (!holds) throw Error("'" + name_ + "' " + otherwise);
  }

 private:
  std::string name_;
  std::span<const double> rest_;
};

}  // namespace gdm::plugins
