#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gdm {

/// Where notes and progress go. The base class drops both. Calls may come from any thread, but one at a time.
class Reporter {
 public:
  virtual ~Reporter() = default;
  virtual void note(const std::string& /*text*/) {}
  /// `share` runs from 0 to 1, or is negative if the end is unknown.
  virtual void progress(std::string_view /*task*/, double /*share*/) {}
};

/// "1 row", "2 rows".
inline std::string counted(std::int64_t number, std::string_view noun) {
  return std::to_string(number) + ' ' + std::string(noun) + (number == 1 ? "" : "s");
}

}  // namespace gdm
