#pragma once

#include <span>

namespace gdm {

/// Whether Markov chains agree, and how many independent draws they are worth (Vehtari, Gelman, Simpson, Carpenter and
/// Bürkner 2021).
struct ChainDiagnostics {
  double r_hat;     // rank-normalised and split: the larger of that of the draws and of their distances from the median
  double ess_bulk;  // the effective sample size for the centre
  double ess_tail;  // the smaller of those for the 5% and the 95% quantile
};

/// `draws` are those of one parameter, one chain after another. All three results are NaN if the draws are constant or
/// not finite, or if a chain has fewer than four. Many threads may call it at once.
ChainDiagnostics diagnose(std::span<const double> draws, int chains);

}  // namespace gdm
