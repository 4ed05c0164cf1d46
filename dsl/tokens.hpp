#pragma once

// The words of the language, and the three rules that need more than PEGTL's combinators.

#include <unicode/uchar.h>

#include <algorithm>
#include <tao/pegtl.hpp>

#include "dsl/source.hpp"

namespace gdm::dsl::grammar {

using namespace tao::pegtl;

constexpr int deepest_nesting = 100;

struct Input : memory_input<tracking_mode::lazy> {
  explicit Input(const Source& text) : memory_input(text.text, text.name), origin(text) {}
  [[nodiscard]] std::size_t offset() const { return static_cast<std::size_t>(current() - origin.text.data()); }

  const Source& origin;
  int open_brackets = 0;
  int depth = 0;
};

/// Reports that `expected` should stand at `offset`, with a remedy for the usual slips.
[[noreturn]] void fail_expected(const Source& source, std::size_t offset, std::string_view expected);

/// Reports that the bracket at `opened` is not closed at `offset`.
[[noreturn]] void fail_unclosed(const Source& source, std::size_t opened, std::size_t offset, char closer);

template <std::size_t Size>
struct Words {
  constexpr Words(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size]{};
};

struct custom_rule {
  using subs_t = empty_list;
};

template <Words Expected>
struct missing : custom_rule {
  using rule_t = missing;
  static bool match(Input& in) { fail_expected(in.origin, in.offset(), Expected.text); }
};

template <class Rule, Words Expected>
struct expect : sor<Rule, missing<Expected>> {};

struct inside_brackets : custom_rule {
  using rule_t = inside_brackets;
  static bool match(Input& in) { return in.open_brackets > 0; }
};

/// A letter or digit of any script, a combining mark, or `_`.
struct letter : custom_rule {
  using rule_t = letter;
  static bool match(Input& in) {
    const auto next = internal::peek_utf8::peek(in);
    const auto character = static_cast<UChar32>(next.data);
    if (!next || (character != '_' && (U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) == 0)) {
      return false;
    }
    in.bump(next.size);
    return true;
  }
};

struct line_end : one<'\n', '\r'> {};
struct comment : seq<one<'#'>, star<not_one<'\n', '\r'>>> {};
struct filler : sor<blank, utf8::one<0xA0, 0x3000, 0xFEFF>, comment> {};
struct gap : star<sor<filler, seq<inside_brackets, line_end>>> {};
struct gap_over_lines : star<sor<filler, line_end>> {};
struct comma : seq<gap, one<','>, gap_over_lines> {};

/// `Rule`, one level deeper. The bound keeps the stack of every recursive walk of the tree small.
template <class Rule>
struct nested {
  using rule_t = nested;
  using subs_t = type_list<Rule>;

  template <apply_mode A, rewind_mode M, template <class...> class Action, template <class...> class Control,
            class... States>
  static bool match(Input& in, States&&... states) {
    if (++in.depth > deepest_nesting) {
      in.origin.fail({in.offset(), in.offset() + 1}, "this is nested too deeply",
                     "the limit is " + std::to_string(deepest_nesting) + " levels");
    }
    const bool matched = Control<Rule>::template match<A, M, Action, Control>(in, states...);
    --in.depth;
    return matched;
  }
};

/// Comma-separated items between brackets, within which a line end is only a space.
template <char Opener, class Item, char Closer>
struct bracketed {
  using body = seq<gap, opt<Item, star<comma, Item>, opt<comma>>, gap>;
  using rule_t = bracketed;
  using subs_t = type_list<body>;

  template <apply_mode A, rewind_mode M, template <class...> class Action, template <class...> class Control,
            class... States>
  static bool match(Input& in, States&&... states) {
    const std::size_t opened = in.offset();
    if (!one<Opener>::match(in)) return false;
    ++in.open_brackets;
    const bool matched = Control<body>::template match<A, M, Action, Control>(in, states...);
    --in.open_brackets;
    if (!matched || !one<Closer>::match(in)) fail_unclosed(in.origin, opened, in.offset(), Closer);
    return true;
  }
};

template <class Spelling>
struct word : seq<Spelling, not_at<letter>> {};

struct digits : plus<digit> {};
struct fraction : seq<one<'.'>, not_at<one<'.'>>, opt<digits>> {};
struct exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, digits> {};
struct number : seq<sor<seq<digits, opt<fraction>>, seq<one<'.'>, digits>>, opt<exponent>, not_at<letter>> {};

struct plain_name : plus<letter> {};
struct quoted_name : seq<one<'`'>, star<sor<two<'`'>, not_one<'`', '\n', '\r'>>>, expect<one<'`'>, "a closing '`'">> {};
struct name : sor<plain_name, quoted_name> {};

template <char Quote>
struct quoted_by : seq<one<Quote>, star<sor<seq<one<'\\'>, any>, not_one<Quote>>>, one<Quote>> {};
struct text : sor<quoted_by<'"'>, quoted_by<'\''>> {};

}  // namespace gdm::dsl::grammar
