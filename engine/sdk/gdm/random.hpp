#pragma once

#include <cstdint>

namespace gdm {

/// The random bits of one row: SplitMix64 (Steele, Lea and Flood 2014), started from the seed and the row's number so
/// that draws do not depend on threads. It suits Boost.Random's distributions, which give the same draws everywhere.
class Random {
 public:
  using result_type = std::uint64_t;

  Random() = default;
  Random(std::uint64_t seed, std::uint64_t row) : state_(mix(mix(seed + step) + row)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() { return mix(state_ += step); }

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

 private:
  static constexpr std::uint64_t step = 0x9E3779B97F4A7C15;

  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_ = 0;
};

}  // namespace gdm
