#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

namespace gdm {

/// A file's bytes as UTF-8, readable at any offset and more than once. A pipe, or text in another encoding,
/// goes through a temporary file that has no name and so cannot be left behind.
class Input {
 public:
  /// `path` may be "-" for standard input. An empty `encoding` means UTF-8.
  explicit Input(const std::string& path, const std::string& encoding = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  void read(std::int64_t offset, std::span<char> into) const;
  /// The first `most` bytes, or all if there are fewer.
  [[nodiscard]] std::string head(std::int64_t most = INT64_MAX) const;

 private:
  void spool(const std::string& encoding);

  std::string name_;
  std::shared_ptr<std::FILE> file_;
  std::int64_t size_ = 0;
};

}  // namespace gdm
