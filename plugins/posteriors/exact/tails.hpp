#pragma once

// Distribution functions and their inverses. Boost.Math's are slow to compile, so one file holds them all.

#include <functional>

namespace gdm::plugins::exact {

/// P(B <= x / (x + y)), for B of a beta density. The upper tail is `beta_tail(b, a, y, x)`.
double beta_tail(double a, double b, double x, double y);

enum class Side : bool { below, above };

/// P(G <= x) or P(G > x), for G of a gamma density with rate 1.
double gamma_tail(Side side, double shape, double x);

/// The x at which a rising function reaches `share`. The search starts at `guess`, with steps of about `step`.
double invert(const std::function<double(double)>& rising, double share, double guess, double step);

}  // namespace gdm::plugins::exact
