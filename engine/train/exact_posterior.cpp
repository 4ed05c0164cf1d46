#include "train/exact_posterior.hpp"

#include <fmt/format.h>

#include "dsl/suggest.hpp"
#include "model/family.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

State solve(const Model& model, const Frame& frame, int index) {
  const Family family = family_of(model.factors[index]);
  const auto map = [&](Range range) {
    std::unique_ptr<FamilySums> sums = model.spec->method->plugin.as<Conjugate>()->sums(family);
    FamilyBlock converter(model.factors[index]);
    Inference inference(model, frame, {.goal = Question::Goal::groups, .weighted = true});
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block, [&] {
        inference.feed(index, [&](const Block& own, Groups groups) { sums->add(converter.convert(own), groups); });
      });
    }
    return sums;
  };
  return reduce_blocks({.begin = 0, .end = frame.blocks()}, map,
                       [](auto& earlier, auto& later) { earlier->merge(*later); })
      ->finish();
}

/// The posterior's means; where there is none, the median of some draws.
std::vector<double> centres_of(const SolvedFamily& solved, const std::vector<Marginal>& marginals) {
  constexpr std::size_t draws = 4001;
  std::vector<double> centres;
  std::map<std::size_t, std::vector<double>> drawn;
  for (const Marginal& marginal : marginals) {
    if (!std::isfinite(marginal.mean)) drawn[centres.size()];
    centres.push_back(marginal.mean);
  }
  std::vector<double> unknowns(centres.size());
  for (std::size_t draw = 0; draw < draws && !drawn.empty(); ++draw) {
    Random random(0, draw);
    solved.draw(random, unknowns);
    for (auto& [i, own] : drawn) own.push_back(unknowns[i]);
  }
  for (auto& [i, own] : drawn) {
    std::ranges::sort(own);
    centres[i] = own[draws / 2];
  }
  return centres;
}

void move_to(const Model& model, Factor& factor, const std::vector<double>& unknowns, const Learner* learner) {
  std::vector<Term> terms;
  auto next = unknowns.begin();
  const auto take = [&](double& number) { number = *next++; };
  for (int p = 0; p < std::ssize(factor.values); ++p) {
    if (factor.values[p].role != Role::fixed) std::ranges::for_each(factor.values[p].numbers, take);
    if (factor.predictors.empty() || factor.line->predictors[0].parameter != p) continue;
    terms = factor.regression->function(0, 0).terms();
    for (Term& term : terms) {
      if (!factor.line->predictors[0].fixes(term)) take(term.estimate);
    }
  }
  if (factor.predictors.empty()) return;
  const Values values = factor.values;
  PriorLayer(model, *learner, Stage::mode)
      .commit(dynamic_cast<const RegressionLearner&>(*learner).z_for(terms), nullptr, factor);
  factor.values = values;
}

}  // namespace

void solve_exactly(Model& model, const Frame& frame, Trainer& trainer) {
  for (int f = 0; f < std::ssize(model.factors); ++f) {
    Factor& factor = model.factors[f];
    if (!learns(factor) || factor.ignored || (factor.is_regression() && trainer.learner(f)->space.z.empty())) continue;
    pointing_at(
        model.spec->program.source, factor.line->density, [&] { factor.solution = solve(model, frame, f); },
        fmt::format("cannot fit {}: ", dsl::list_names(model.names(factor.children), 6)));
    const std::unique_ptr<SolvedFamily> solved = solved_family(model, factor);
    const std::vector<Marginal> marginals = solved->marginals();
    move_to(model, factor, centres_of(*solved, marginals), trainer.learner(f));
    for (const Marginal& marginal : marginals) {
      factor.figures["std_error"].push_back(marginal.sd);
      factor.figures["lower"].push_back(marginal.lower);
      factor.figures["upper"].push_back(marginal.upper);
    }
    bind(model, factor);
  }
}

}  // namespace gdm
