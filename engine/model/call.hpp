#pragma once

// A plugin's name with its arguments, checked against what the plugin says about itself.

#include <gdm/density.hpp>
#include <gdm/link.hpp>
#include <gdm/predictor.hpp>
#include <optional>

#include "dsl/syntax.hpp"
#include "registry/blame.hpp"
#include "registry/registry.hpp"

namespace gdm {

/// What a call says about one parameter. At most one of `fixed`, `prior` and `formula` is set.
struct Argument {
  bool shared = false;
  std::optional<Constant> fixed;
  const dsl::Expression* prior = nullptr;
  const dsl::Expression* formula = nullptr;  // anything that depends on columns
};

struct Arguments {
  const dsl::Expression* syntax = nullptr;
  std::vector<Argument> parameters;  // in the order of the description
  Options options;
  std::vector<const dsl::Expression*> columns;  // of a predictor or a feature
  std::map<std::string, dsl::Span, std::less<>> spans;

  /// Where an argument was written, or else the call's name.
  [[nodiscard]] dsl::Span span_of(std::string_view name) const {
    const auto found = spans.find(name);
    return found == spans.end() ? syntax->head : found->second;
  }
};

template <class T>
struct Call : Arguments {
  Named<T> plugin;
};

/// Looks up the plugins that a model names. Every method throws `dsl::Diagnostic`.
class CallChecker {
 public:
  CallChecker(const dsl::Source& source, const Registry& registry) : source_(source), registry_(registry) {}

  /// `extra` are options that the engine takes for itself.
  template <class T>
  [[nodiscard]] Call<T> check(const dsl::Expression& call, PluginKind kind,
                              const std::vector<Option>& extra = {}) const {
    const Registry::Entry entry = in_form_of(call, look_up(call, kind));
    return {arguments(call, entry, extra), Named<T>(entry)};
  }

  [[nodiscard]] const Registry::Entry& look_up(const dsl::Expression& call, PluginKind kind) const;

 private:
  /// The entry, or its alternative if the call names a parameter that only that has.
  static Registry::Entry in_form_of(const dsl::Expression& call, Registry::Entry entry);
  [[nodiscard]] Arguments arguments(const dsl::Expression& call, const Registry::Entry& entry,
                                    const std::vector<Option>& extra) const;
  void set_parameter(Argument& argument, const dsl::Expression& written, const dsl::Expression& value) const;

  const dsl::Source& source_;
  const Registry& registry_;
};

/// Checks what can be checked of a density's fixed parameters without the data. Throws `dsl::Diagnostic`.
void check_fixed_values(const dsl::Source& source, const Call<Density>& call);

/// Runs `work`, and shows any `ArgumentError` from it at its place in the call. Other errors name the plugin.
template <class Work>
auto pointing_at(const dsl::Source& source, const Arguments& call, const Work& work, std::string_view subject = {}) {
  try {
    return blaming(call.syntax->text, work);
  } catch (const ArgumentError& error) {
    source.fail(call.span_of(error.argument), std::string(subject) + error.what(), error.remedy);
  }
}

}  // namespace gdm
