#include "api/engine.hpp"

#include <fmt/format.h>

#include "data/output.hpp"
#include "dsl/parse.hpp"
#include "model/fitted_file.hpp"

namespace gdm {
namespace {

/// A table given in a model's place would otherwise be read whole, only to fail at its first line.
dsl::Source model_source(const Input& input) {
  constexpr std::int64_t largest_model = 64 << 20;
  if (input.size() > largest_model) {
    throw Error(fmt::format("{}: this is larger than a model may be ({} MB); the model comes before the data",
                            input.name(), largest_model >> 20));
  }
  return {.name = input.name(), .text = input.head()};
}

}  // namespace

std::shared_ptr<const Spec> Engine::parse(dsl::Source source) const {
  return std::make_shared<const Spec>(std::move(source), registry_);
}

std::shared_ptr<const Spec> Engine::parse_file(const std::string& path) const {
  const Input input(path);
  if (is_json(input.head(1024)))
    throw Error(fmt::format("{}: this is a fitted file, but a .gdm model is needed here", path));
  return parse(model_source(input));
}

Dataset Engine::read(const std::vector<std::string>& paths, ReadOptions options) const {
  return {paths, std::move(options), reporter_};
}

Dataset Engine::where(Dataset data, const std::string& condition, const std::string& label) const {
  return rows_where(dsl::parse_conditions({.name = label, .text = condition}), std::move(data), registry_, reporter_);
}

Model Engine::load(const std::string& path) const {
  const Input input(path);
  if (is_json(input.head(1024))) return from_json(input.name(), input.head(), registry_);
  if (input.size() == 0) throw Error(fmt::format("{}: the file is empty; gdm fit writes a fitted file", input.name()));
  return fixed_model(parse(model_source(input)), registry_);
}

void Engine::save(const Model& model, const std::string& path) {
  const std::string text = to_json(model);
  Output output(path);
  output.write(text);
  output.commit();
}

}  // namespace gdm
