#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace gdm {

/// Sums by index. It lists its additions until a table of all the sums would be smaller, so that a range of rows never
/// costs more than it holds, however many levels or words there are.
class Tally {
 public:
  explicit Tally(std::int64_t size) : size_(size) {
    if (size <= 4096) table();
  }

  void add(std::int64_t index, double amount) {
    if (!sums_.empty()) {
      sums_[index] += amount;
      return;
    }
    listed_.emplace_back(index, amount);
    if (4 * std::ssize(listed_) > size_) table();
  }

  void merge(Tally& later) {
    if (later.sums_.empty()) {
      for (const auto& [index, amount] : later.listed_) add(index, amount);
      return;
    }
    std::vector<double>& sums = table();
    for (std::int64_t index = 0; index < size_; ++index) sums[index] += later.sums_[index];
  }

  std::vector<double>& table() {
    sums_.resize(size_);
    for (const auto& [index, amount] : std::exchange(listed_, {})) sums_[index] += amount;
    return sums_;
  }

 private:
  std::int64_t size_;
  std::vector<double> sums_;
  std::vector<std::pair<std::int64_t, double>> listed_;
};

}  // namespace gdm
