#pragma once

// The grammar of a model. Rules that become nodes of the tree are listed in parse.cpp.

#include "dsl/tokens.hpp"

namespace gdm::dsl::grammar {

// Expressions, from the tightest binding to the loosest.

struct expression;
struct argument;
struct signed_power;
struct negation;

struct value : expect<expression, "a value"> {};
struct equals : seq<gap, one<'='>, not_at<one<'='>>, gap> {};
struct tilde : seq<gap, one<'~'>, gap> {};

struct call : seq<plain_name, star<blank>, bracketed<'(', argument, ')'>> {};
struct density : expect<call, "a density with its brackets, such as normal()"> {};
struct entry
    : seq<sor<text, seq<opt<one<'-'>>, number>, name>, gap, expect<one<':'>, "':' after the key">, gap, value> {};
struct map : bracketed<'{', entry, '}'> {};
struct array : bracketed<'[', expression, ']'> {};
struct group : bracketed<'(', expression, ')'> {};
struct prefix : seq<name, one<'*'>, at<gap, sor<one<',', '|', '~', ')'>, line_end, eof>>> {};
struct bound : sor<number, name> {};
struct span : seq<bound, gap, two<'.'>, gap, expect<bound, "the end of the range">> {};
struct atom : sor<span, prefix, number, call, name, text, array, map, group> {};

template <class Operand, class Operator>
struct joined : seq<Operand, star<gap, Operator, gap, expect<Operand, "a value after the operator">>> {};

struct operator_sign {};
struct power_sign : one<'^'>, operator_sign {};
struct unary_sign : one<'-', '+'>, operator_sign {};
struct product_sign : one<'*', '/'>, operator_sign {};
struct sum_sign : one<'+', '-'>, operator_sign {};
struct comparison_sign : sor<seq<one<'<', '>', '=', '!'>, one<'='>>, one<'<', '>', '='>, word<string<'i', 'n'>>>,
                         operator_sign {};
struct not_sign : word<string<'n', 'o', 't'>>, operator_sign {};
struct and_sign : word<string<'a', 'n', 'd'>>, operator_sign {};
struct or_sign : word<string<'o', 'r'>>, operator_sign {};

struct power : seq<atom, opt<gap, power_sign, gap, expect<signed_power, "an exponent">>> {};
struct signed_power : nested<sor<seq<unary_sign, gap, expect<signed_power, "a value after the sign">>, power>> {};
struct product : joined<signed_power, product_sign> {};
struct sum : joined<product, sum_sign> {};
struct comparison : joined<sum, comparison_sign> {};
struct negation : sor<seq<not_sign, gap, nested<negation>>, comparison> {};
struct conjunction : joined<negation, and_sign> {};
struct expression : joined<conjunction, or_sign> {};

struct named : seq<name, equals, value> {};
struct prior : seq<name, tilde, nested<density>> {};
struct shared : seq<word<TAO_PEGTL_STRING("shared")>, gap, sor<named, prior, name>> {};
struct argument : sor<shared, named, prior, expression> {};

// Statements.

/// A keyword that is followed by what can only follow a column is a column's name.
template <class Spelling>
struct opening : seq<word<Spelling>, not_at<gap, sor<one<'~', '|', ',', '*'>, two<'.'>>>, gap> {};

template <class Item>
struct comma_separated : seq<Item, star<comma, expect<Item, "a column after the comma">>> {};

struct columns : comma_separated<expression> {};
struct parents : comma_separated<sor<named, expression>> {};
struct one_column : name {};
struct drawn_from : seq<opt<gap, one<'|'>, gap, expect<parents, "a parent after '|'">>, gap,
                        expect<tilde, "'~' and a density">, density> {};

struct factor : seq<columns, drawn_from> {};
struct latent : seq<opening<TAO_PEGTL_STRING("latent")>, expect<one_column, "a name after 'latent'">, drawn_from> {};
struct per_sequence : seq<opening<TAO_PEGTL_STRING("per")>, expect<word<TAO_PEGTL_STRING("sequence")>, "'sequence'">,
                          gap, expect<one_column, "a name after 'per sequence'">, drawn_from> {};
struct let : seq<opening<TAO_PEGTL_STRING("let")>, expect<one_column, "a name after 'let'">, gap, expect<equals, "'='">,
                 value> {};
struct ignore : seq<opening<TAO_PEGTL_STRING("ignore")>, expect<columns, "columns after 'ignore'">> {};
struct weight : seq<opening<TAO_PEGTL_STRING("weight")>, expect<one_column, "a column after 'weight'">> {};
struct sequence : seq<opening<TAO_PEGTL_STRING("sequence")>, opt<one_column>> {};
struct fit : seq<opening<TAO_PEGTL_STRING("fit")>, expect<call, "a method with its brackets, such as newton()">> {};

struct statement : seq<expect<sor<latent, per_sequence, let, ignore, weight, sequence, fit, factor>, "a statement">,
                       gap, expect<sor<line_end, eof>, "the end of the line">> {};
struct program : seq<gap_over_lines, until<eof, statement, gap_over_lines>> {};

// What commands take: `P(a, b | c)`, and a list of conditions.

struct conditions : comma_separated<expression> {};
struct question : seq<gap, expect<plain_name, "P(...) or E(...)">, gap, expect<one<'('>, "P(...) or E(...)">, gap,
                      expect<columns, "a variable or a condition">, gap,
                      opt<one<'|'>, gap, expect<conditions, "a condition after '|'">, gap>,
                      expect<one<')'>, "',', '|' or ')'">, gap, expect<eof, "the end of the query">> {};
struct only_conditions : seq<gap, expect<conditions, "a condition">, gap, expect<eof, "',' or the end">> {};

}  // namespace gdm::dsl::grammar
