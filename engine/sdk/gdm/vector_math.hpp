#pragma once

// Lets the compiler vectorise plain loops that call these functions, through glibc's libmvec. glibc makes the same
// declarations itself, but only under -ffast-math, which would break the handling of missing cells.

#include <bit>
#include <cmath>
#include <cstdint>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
extern "C" {
[[gnu::simd("notinbranch")]] double exp(double) noexcept;
[[gnu::simd("notinbranch")]] double log(double) noexcept;
[[gnu::simd("notinbranch")]] double pow(double, double) noexcept;
[[gnu::simd("notinbranch")]] double sin(double) noexcept;
#if __GLIBC_PREREQ(2, 35)
[[gnu::simd("notinbranch")]] double tan(double) noexcept;
[[gnu::simd("notinbranch")]] double log1p(double) noexcept;
[[gnu::simd("notinbranch")]] double expm1(double) noexcept;
#endif
}
#endif

namespace gdm {

/// exp(x) for x <= 0. Below the smallest normal result it is 0, which spares libmvec its slow path.
inline double exp_nonpositive(double x) {
  // Written without a choice after the call, which the compiler would turn into a branch around it.
  const double keep = x > -700 ? 1 : 0;
  return keep * std::exp(std::bit_cast<double>(std::bit_cast<std::int64_t>(x) & -static_cast<std::int64_t>(x > -700)));
}

}  // namespace gdm
