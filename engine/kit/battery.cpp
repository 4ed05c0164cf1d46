#include "kit/battery.hpp"

#include <fmt/format.h>

#include <gdm/sequence.hpp>

#include "kit/checks.hpp"
#include "kit/specimen.hpp"
#include "registry/blame.hpp"
#include "registry/library.hpp"

namespace gdm::kit {
namespace {

namespace fs = std::filesystem;

void check_description(const Registry& registry, const Registry::Entry& entry) {
  const Description& description = entry.description;
  (void)registry.find(entry.kind, description.name);  // throws if another library has the name
  std::vector<std::string> arguments;
  for (const Parameter& parameter : description.parameters) arguments.emplace_back(parameter.name);
  for (const Option& option : description.options) arguments.push_back(option.name);
  const auto check = [&](const std::string& name, bool is_repeated) {
    const auto is_letter = [](unsigned char c) { return c >= 0x80 || c == '_' || std::isalnum(c) != 0; };
    if (!name.empty() && std::ranges::all_of(name, is_letter) && !is_repeated) return;
    throw Failure{.expected = "distinct names of letters, digits and _",
                  .found = fmt::format("'{}'{}", name, is_repeated ? " twice" : ""),
                  .at = "the description",
                  .slip = "no model could write this name"};
  };
  check(description.name, false);
  for (const std::string& name : arguments) check(name, std::ranges::count(arguments, name) > 1);
}

bool is_of_one_number(const Named<Density>& density) {
  return !density->joint() && !is_categorical(density->support()) &&
         std::ranges::all_of(density.description.parameters,
                             [](const Parameter& parameter) { return parameter.shape == Shape::scalar; });
}

void check_density(const Bench& bench, const Named<Density>& density, Verdicts& verdicts) {
  if (density->support() == any_text || density.as<Chain>() != nullptr) {
    verdicts.run("the rest", [] { throw Skip{"the battery has no rows for a density of a text or a sequence"}; });
    return;
  }
  if (!is_of_one_number(density)) return check_specimen(bench, Specimen::of(density), verdicts);
  for (const Density* form : {density.plugin, density->alternative()}) {
    const Points points = form != nullptr ? check_formula(*form, verdicts) : Points();
    if (points.empty()) return;
    check_closed_forms(points, verdicts);
    check_derivatives(points, verdicts);
    check_estimates(bench, density, points, verdicts);
  }
}

std::set<fs::path> libraries_under(const fs::path& path) {
  if (!fs::exists(path))
    throw Error(fmt::format("'{}' does not exist; give a plugin's library or its build folder", path.string()));
  if (!fs::is_directory(path)) return {fs::canonical(path)};
  std::set<fs::path> found;
  for (const auto& file : fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    if (file.path().extension() == ".so" && file.is_regular_file()) found.insert(fs::canonical(file.path()));
  }
  return found;
}

/// A library that cannot be opened may be a plugin, and the registry then says why it is not loaded.
bool is_other_library(const fs::path& path) {
  try {
    return open_library(path) == nullptr;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

Verdicts test_plugin(const Engine& engine, const Registry::Entry& entry) {
  Verdicts verdicts;
  if (!verdicts.run("description", [&] { check_description(engine.registry(), entry); })) return verdicts;
  const Bench bench(engine);
  try {
    if (entry.kind == PluginKind::density) check_density(bench, Named<Density>(entry), verdicts);
    if (entry.kind == PluginKind::predictor) check_predictor(bench, Named<Predictor>(entry), verdicts);
    if (entry.kind == PluginKind::link) check_link(Named<Link>(entry), verdicts);
    if (entry.kind == PluginKind::feature) check_feature(bench, Named<Feature>(entry), verdicts);
    if (entry.kind == PluginKind::method) check_optimiser(bench, Named<Optimiser>(entry), verdicts);
  } catch (...) {
    verdicts.run("first calls", [] { throw; });
  }
  return verdicts;
}

void test_plugins(const fs::path& path, std::vector<fs::path> folders,
                  const std::function<void(const std::string&)>& print) {
  std::set<fs::path> libraries = libraries_under(path);
  std::erase_if(libraries, is_other_library);
  folders.insert(folders.end(), libraries.begin(), libraries.end());
  Reporter silent;
  const Engine engine(silent, folders);

  int tested = 0;
  int failed = 0;
  for (const std::string& fault : engine.registry().faults()) {
    const auto is_named = [&](const fs::path& library) {
      return fault.find("'" + library.string() + "'") != std::string::npos;
    };
    if (std::ranges::none_of(libraries, is_named)) continue;
    print("FAILED: " + fault + '\n');
    ++tested;
    ++failed;
  }
  for (const Registry::Entry& entry : engine.registry().entries()) {
    if (!libraries.contains(entry.library)) continue;
    print(fmt::format("{} {}\n", singular(entry.kind), entry.description.name));  // first, in case it crashes
    const Verdicts verdicts = test_plugin(engine, entry);
    print(verdicts.text());
    ++tested;
    failed += verdicts.count(Verdict::Outcome::failed) > 0 ? 1 : 0;
  }
  if (tested == 0)
    throw Error(fmt::format("there is no plugin in '{}'; build it first, and end its source with GDM_PLUGIN(...)",
                            path.string()));
  if (failed > 0) throw Error(fmt::format("{} of {} failed", failed, counted(tested, "plugin")));
  print(fmt::format("{} passed\n", counted(tested, "plugin")));
}

}  // namespace gdm::kit
