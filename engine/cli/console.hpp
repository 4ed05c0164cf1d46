#pragma once

#include "data/reporter.hpp"
#include "data/stopwatch.hpp"

namespace gdm::cli {

/// Standard error: notes and, on a terminal, a progress bar for work that has taken a while.
class Console final : public Reporter {
 public:
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear(); }

  void note(const std::string& text) override;
  void progress(std::string_view task, double share) override;
  /// Removes the bar.
  void clear();

 private:
  bool quiet_;
  bool terminal_;
  bool showing_ = false;
  Stopwatch watch_;
  double next_draw_ = 0.4;
};

/// Writes a line to standard error, without any control characters that came from data.
void print_error_line(std::string_view text);

}  // namespace gdm::cli
