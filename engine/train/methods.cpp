#include "train/methods.hpp"

#include <fmt/format.h>

#include "data/reporter.hpp"
#include "dsl/suggest.hpp"
#include "model/family.hpp"

namespace gdm {
namespace {

Job hiding(Job job, bool hidden) {
  job.hidden = hidden;
  return job;
}

}  // namespace

std::vector<Named<Optimiser>> Methods::all() const {
  std::vector<Named<Optimiser>> methods;
  for (const Registry::Entry& entry : registry_.entries()) {
    if (entry.kind == PluginKind::method) methods.emplace_back(entry);
  }
  return methods;
}

void Methods::improve(Objective& objective, int iterations) const {
  struct Unwatched final : Monitor {
    bool proceed(double /*objective*/) override { return true; }
  } unwatched;
  const Options options{.written = {{"iterations", {.number = static_cast<double>(iterations)}}}};
  best_for(objective.job())->minimise(objective, options, unwatched);
}

std::function<void(Objective&)> Methods::partial_step() const {
  return [methods = *this](Objective& objective) { methods.improve(objective, 4); };
}

Job Methods::least_job(bool hidden) const {
  Job job{.parameters = 1, .largest_block = 1, .hidden = hidden};
  for (const Line& line : spec_.lines) {
    for (const PriorSpec* prior : line.written_priors())
      job.kinked =
          job.kinked || (!prior->learns() && !prior->density.plugin->joint() && prior->prior->kink(prior->values(1)));
  }
  return job;
}

std::string Methods::learned_scale() const {
  for (const Line& line : spec_.lines) {
    for (const PriorSpec* prior : line.written_priors()) {
      if (!prior->learned_scale().empty()) return prior->learned_scale();
    }
  }
  return {};
}

Route Methods::exact_route(const Conjugate& method, const Job& job, std::string& reason) const {
  reason = job.hidden ? "has latent variables or missing cells to sum over" : "is trained conditionally";
  if (job.hidden || spec_.is_conditional()) return Route::none;
  for (const Line& line : spec_.lines) {
    const std::optional<Family> family = outline_family(line);
    if (!line.learns() || (family && method.solves(*family))) continue;
    reason = fmt::format("has no conjugate posterior on line {}", spec_.program.source.line_of(line.syntax->span));
    return Route::none;
  }
  return Route::solve;
}

Route Methods::route(const Named<Optimiser>& method, const Job& job, const Job& whole, std::string& reason) const {
  if (const auto* conjugate = method.as<Conjugate>()) return exact_route(*conjugate, job, reason);
  if (!method->gives_posterior() && !learned_scale().empty()) {
    reason = fmt::format("learns the scale of a prior ({}), and so has no useful mode", learned_scale());
    return Route::none;
  }
  const bool alternates =
      !method->gives_posterior() && !spec_.is_conditional() && method->suitability(hiding(whole, true)) > 0;
  const bool is_whole = method->gives_posterior() || spec_.is_conditional() || job.hidden;
  if (job.hidden && alternates) return Route::alternate;
  const Job own = hiding(is_whole ? whole : job, false);
  if (method->suitability(own) == 0) {
    Job smooth = own;
    smooth.kinked = false;
    reason = method->suitability({.parameters = 1, .largest_block = 1}) == 0 ? "needs a method that follows gradients"
             : method->suitability(smooth) > 0 ? "has a prior with a corner"
                                               : "has " + counted(own.parameters, "parameter");
    return alternates ? Route::alternate : Route::none;
  }
  for (const Line& line : spec_.lines) {
    if (line.grows() || line.is_field()) {
      if (!method->gives_posterior() && !spec_.is_conditional()) continue;
      reason = fmt::format("has a '{}'",
                           line.is_field() ? line.density.plugin.name() : line.predictors[0].call.plugin.name());
      return Route::none;
    }
    if (!is_whole || !line.learns() || line.lack_of_gradients().empty()) continue;
    reason = fmt::format("has a '{}' that {}", line.density.plugin.name(), line.lack_of_gradients());
    return Route::none;
  }
  return method->gives_posterior() ? Route::sample : is_whole ? Route::joint : Route::descend;
}

Methods::Choice Methods::choose(const Job& job, const Job& whole) const {
  std::string reason;
  if (spec_.method) {
    const Route named = route(spec_.method->plugin, job, whole, reason);
    if (named != Route::none) return {.method = spec_.method->plugin, .route = named};
  }
  std::vector<Choice> able;
  for (const Named<Optimiser>& method : all()) {
    std::string other;
    if (const Route own = route(method, job, whole, other); own != Route::none)
      able.push_back({.method = method, .route = own});
    if (reason.empty() && method->gives_posterior() && method.as<Conjugate>() == nullptr) reason = other;
  }
  // A point comes before a posterior, and the way that suits what the rows hide before the other.
  std::ranges::stable_sort(able, std::greater(), [&](const Choice& choice) {
    const bool alternates = choice.route == Route::alternate;
    return std::tuple(!choice.method->gives_posterior(), alternates == job.hidden,
                      choice.method->suitability(hiding(choice.route == Route::descend ? job : whole, alternates)));
  });
  if (!spec_.method && !able.empty()) return able.front();
  if (!spec_.method)
    throw Error(fmt::format("no loaded method can fit this model{}; gdm plugin list shows them",
                            reason.empty() ? "" : ", which " + reason));
  std::vector<std::string> names;
  for (const Choice& choice : able) names.push_back(choice.method.name());
  spec_.fail(spec_.method->syntax->head,
             fmt::format("'{}' cannot fit this model, which {}", spec_.method->plugin.name(), reason),
             names.empty() ? "remove this line" : "remove this line, or use one of " + dsl::list_names(names, 20));
}

Named<Optimiser> Methods::best_for(const Job& job) const {
  std::vector<Named<Optimiser>> methods = all();
  std::erase_if(methods,
                [&](const auto& method) { return method->gives_posterior() || method->suitability(job) == 0; });
  if (methods.empty()) throw Error("no loaded method can fit this model; check the installation with: gdm plugin list");
  return *std::ranges::max_element(methods, {}, [&](const auto& method) { return method->suitability(job); });
}

}  // namespace gdm
