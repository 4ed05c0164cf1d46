#include "dsl/parse.hpp"

#include <fast_float/fast_float.h>
#include <unicode/utf8.h>

#include <cmath>
#include <tao/pegtl/contrib/parse_tree.hpp>

#include "dsl/grammar.hpp"

namespace gdm::dsl {
namespace {

namespace g = grammar;
namespace tree = tao::pegtl::parse_tree;
using Kind = Expression::Kind;

/// The least that PEGTL needs of a node: its own also keeps line numbers, which cost a scan of the text each.
struct Node {
  template <class Rule, class... States>
  void start(const g::Input& in, States&&... /*states*/) {
    rule = &typeid(Rule);
    is_operator = std::is_base_of_v<g::operator_sign, Rule>;
    span.begin = in.offset();
  }
  template <class Rule, class... States>
  void success(const g::Input& in, States&&... /*states*/) {
    span.end = in.offset();
  }
  template <class Rule, class... States>
  void failure(const g::Input& /*in*/, States&&... /*states*/) {}
  template <class... States>
  void emplace_back(std::unique_ptr<Node>&& child, States&&... /*states*/) {
    children.push_back(std::move(child));
  }
  template <class... Rules>
  [[nodiscard]] bool is() const {
    return ((*rule == typeid(Rules)) || ...);
  }

  const std::type_info* rule = nullptr;
  bool is_operator = false;
  Span span;
  std::vector<std::unique_ptr<Node>> children;
};

/// A level of precedence without an operator is only its operand.
struct skip_if_alone : tree::apply<skip_if_alone> {
  static void transform(std::unique_ptr<Node>& node) {
    if (node->children.size() == 1) node = std::move(node->children.front());
  }
};

template <class Rule>
using kept = tree::selector<
    Rule,
    tree::store_content::on<g::number, g::plain_name, g::quoted_name, g::text, g::prefix, g::span, g::call, g::array,
                            g::map, g::entry, g::group, g::named, g::prior, g::shared, g::power_sign, g::unary_sign,
                            g::product_sign, g::sum_sign, g::comparison_sign, g::not_sign, g::and_sign, g::or_sign,
                            g::columns, g::parents, g::conditions, g::one_column, g::factor, g::latent, g::per_sequence,
                            g::let, g::ignore, g::weight, g::sequence, g::fit>,
    skip_if_alone::on<g::power, g::signed_power, g::product, g::sum, g::comparison, g::negation, g::conjunction,
                      g::expression>>;

/// The text between the quotes. `escape` makes the next character literal, or with `n` and `t` a line end and a tab.
std::string unquote(std::string_view quoted, char escape) {
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool escaped = quoted[i] == escape;
    const char character = quoted[escaped ? ++i : i];
    text += escaped && character == 'n' ? '\n' : escaped && character == 't' ? '\t' : character;
  }
  return text;
}

class Builder {
 public:
  explicit Builder(const Source& source) : source_(source) {}

  [[nodiscard]] Statement statement(const Node& node) const {
    Statement result;
    result.kind = statement_kind(node);
    result.span = node.span;
    for (const auto& child : node.children) {
      if (child->is<g::columns, g::one_column>()) {
        result.columns = items(*child, 0);
      } else if (child->is<g::parents>()) {
        result.parents = items(*child, 0);
      } else {
        result.value = expression(*child);
      }
    }
    return result;
  }

  void fill(const Node& root, Query& query) const {
    for (const auto& child : root.children) {
      if (child->is<g::plain_name>()) {
        query.function = leaf(*child);
      } else {
        (child->is<g::columns>() ? query.asked : query.given) = items(*child, 0);
      }
    }
  }

 private:
  static Statement::Kind statement_kind(const Node& node) {
    using enum Statement::Kind;
    if (node.is<g::latent>()) return latent;
    if (node.is<g::per_sequence>()) return per_sequence;
    if (node.is<g::let>()) return let;
    if (node.is<g::ignore>()) return ignore;
    if (node.is<g::weight>()) return weight;
    if (node.is<g::sequence>()) return sequence;
    return node.is<g::fit>() ? fit : factor;
  }

  [[nodiscard]] std::vector<Expression> items(const Node& node, std::size_t first) const {
    std::vector<Expression> result;
    for (std::size_t i = first; i < node.children.size(); ++i) {
      if (!node.children[i]->is_operator) result.push_back(expression(*node.children[i]));
    }
    return result;
  }

  [[nodiscard]] Expression expression(const Node& node) const {
    if (node.is<g::number, g::plain_name, g::quoted_name, g::text>()) return leaf(node);
    if (node.is<g::group>()) {
      if (node.children.size() != 1) source_.fail(node.span, "round brackets hold one value", "write a list as [a, b]");
      return expression(*node.children.front());
    }
    if (node.is<g::prefix>()) return headed(Kind::prefix, node);
    if (node.is<g::call>()) return headed(Kind::call, node);
    if (node.is<g::named, g::entry>()) return headed(Kind::named, node);
    if (node.is<g::prior>()) return headed(Kind::prior, node);

    Expression result;
    result.span = result.head = node.span;
    result.items = items(node, 0);
    for (const auto& child : node.children) {
      if (child->is_operator) result.operators.emplace_back(source_.at(child->span));
    }
    result.kind = node.is<g::span>()         ? Kind::range
                  : node.is<g::array>()      ? Kind::list
                  : node.is<g::map>()        ? Kind::map
                  : node.is<g::shared>()     ? Kind::shared
                  : result.items.size() == 1 ? Kind::unary
                                             : Kind::chain;
    if (node.is<g::signed_power>() && result.items[0].kind == Kind::number) {
      result.kind = Kind::number;
      result.number = result.operators[0] == "-" ? -result.items[0].number : result.items[0].number;
      result.text = result.operators[0] + result.items[0].text;
      result.items.clear();
      result.operators.clear();
    }
    return result;
  }

  /// A node whose first child names it.
  [[nodiscard]] Expression headed(Kind kind, const Node& node) const {
    Expression result = leaf(*node.children.front());
    if (result.head.begin > node.span.begin) result.text.insert(0, "-");  // a negative key
    result.kind = kind;
    result.span = node.span;
    result.items = items(node, 1);
    return result;
  }

  [[nodiscard]] Expression leaf(const Node& node) const {
    const std::string_view written = source_.at(node.span);
    Expression result;
    result.span = result.head = node.span;
    result.text = written;
    if (node.is<g::number>()) {
      result.kind = Kind::number;
      fast_float::from_chars(written.data(), written.data() + written.size(), result.number);
      if (!std::isfinite(result.number)) source_.fail(node.span, "this number is too large", "the largest is 1.8e308");
    } else if (node.is<g::text>()) {
      result.kind = Kind::string;
      result.text = unquote(written, '\\');
    } else if (node.is<g::quoted_name>()) {
      result.quoted = true;
      result.text = unquote(written, '`');
    }
    return result;
  }

  const Source& source_;
};

void require_utf8(const Source& source) {
  for (std::size_t next = 0; next < source.text.size();) {
    const std::size_t start = next;
    UChar32 character = 0;
    U8_NEXT(source.text.data(), next, source.text.size(), character);
    if (character <= 0) source.fail({start, next}, "this is not UTF-8 text", "save the model as plain text in UTF-8");
  }
}

template <class Rule>
Query parse_as(Source source) {
  require_utf8(source);
  Query query;
  query.source = std::move(source);
  g::Input input(query.source);
  input.open_brackets = 1;  // a line end is only a space
  Builder(query.source).fill(*tree::parse<Rule, Node, kept>(input), query);
  return query;
}

}  // namespace

Query parse_query(Source source) { return parse_as<g::question>(std::move(source)); }
Query parse_conditions(Source source) { return parse_as<g::only_conditions>(std::move(source)); }

std::string spell_text(std::string_view text) {
  std::string spelt = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\' || character == '\n') spelt += '\\';
    spelt += character == '\n' ? 'n' : character;
  }
  return spelt + '"';
}

Program parse(Source source) {
  require_utf8(source);
  Program program{.source = std::move(source), .statements = {}};
  g::Input input(program.source);
  const auto root = tree::parse<g::program, Node, kept>(input);
  for (const auto& node : root->children) program.statements.push_back(Builder(program.source).statement(*node));
  return program;
}

std::string spell_name(std::string_view name) {
  const Source source{.name = {}, .text = std::string(name)};
  g::Input input(source);
  if (name != "others" && g::parse<g::seq<g::not_at<g::number>, g::plain_name, g::eof>>(input)) return source.text;
  std::string spelt = "`";
  for (const char character : name) spelt.append(character == '`' ? 2 : 1, character);
  return spelt + '`';
}

}  // namespace gdm::dsl
