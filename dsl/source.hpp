#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gdm::dsl {

/// A half-open range of bytes in a source text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// An error in a source text. `what()` is the whole report: place, cause, source line, caret and remedy.
class Diagnostic : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Source {
  std::string name;
  std::string text;

  [[nodiscard]] std::string_view at(Span span) const;
  [[nodiscard]] int line_of(Span span) const;
  [[noreturn]] void fail(Span span, std::string_view cause, std::string_view remedy = {}) const;
};

}  // namespace gdm::dsl
