#pragma once

#include <string>
#include <string_view>

namespace gdm {

/// Standard output, or a file that replaces any earlier one only when it is whole.
class Output {
 public:
  /// `path` is "-" for standard output.
  explicit Output(const std::string& path = "-");
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void write(std::string_view bytes);
  /// Puts the file in place. Without this call the earlier file stays.
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
  bool terminal_ = false;
};

}  // namespace gdm
