#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dsl/source.hpp"

namespace gdm::dsl {

/// Columns, arguments and arithmetic share one tree; what each may hold is checked where it is used.
struct Expression {
  enum class Kind : std::uint8_t {
    number,  // 1.5             number; text as written
    string,  // "F"             text
    name,    // height          text
    prefix,  // pixel*          text
    range,   // a..b            two items
    call,    // f(a, b)         text, items
    list,    // [a, b]          items
    map,     // {F: 0.4}        items, each `named`
    named,   // mean = 160      text, one item
    prior,   // mean ~ f()      text, one item
    shared,  // shared cov      one item: a `name`, `named` or `prior`
    unary,   // -a, not a       one operator, one item
    chain,   // a + b - c       items, with an operator of one precedence between each two
  };

  Kind kind = Kind::name;
  Span span;
  Span head;  // where `text` stands
  std::string text;
  bool quoted = false;  // a name in backticks, which is never a word of the language
  double number = 0;
  std::vector<Expression> items;
  std::vector<std::string> operators;

  /// Whether this is the bare word `word`, such as `others` or `true`.
  [[nodiscard]] bool is_word(std::string_view word) const { return kind == Kind::name && !quoted && text == word; }
};

struct Statement {
  enum class Kind : std::uint8_t { factor, latent, per_sequence, let, ignore, weight, sequence, fit };

  Kind kind = Kind::factor;
  Span span;
  std::vector<Expression> columns;  // left of `|`, `~` or `=`, or after the keyword
  std::vector<Expression> parents;  // `parent = "level"` is `named`
  std::optional<Expression> value;  // the density, the method, or what `let` defines
};

struct Program {
  Source source;
  std::vector<Statement> statements;
};

/// `function(asked | given)`. A bare list of conditions has only `given`.
struct Query {
  Source source;
  Expression function;
  std::vector<Expression> asked;
  std::vector<Expression> given;
};

}  // namespace gdm::dsl
