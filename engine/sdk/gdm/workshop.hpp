#pragma once

#include <gdm/optimiser.hpp>

namespace gdm {

/// What the engine lends a plugin that iterates by itself. Call it only from the thread that it arrived on.
class GDM_VISIBLE Workshop {
 public:
  virtual ~Workshop() = default;
  [[nodiscard]] virtual std::uint64_t seed() const = 0;
  /// Calls `work` with each of [0, count), on as many threads as there are, and waits for all.
  virtual void in_parallel(int count, const std::function<void(int)>& work) = 0;
  /// Call after each iteration, with the loss. Returns false if the fit must stop.
  virtual bool proceed(double loss) = 0;
  /// For the summary. A plugin that does not call it has converged.
  virtual void finish(Termination termination) = 0;
  /// Tells the user something in one line, which starts in lower case.
  virtual void note(const std::string& line) = 0;
};

}  // namespace gdm
