#include "model/posterior.hpp"

#include <fmt/format.h>

#include "model/plain_rows.hpp"

namespace gdm {
namespace {

/// One distribution for each draw. Its levels are those of the first draw, then those of the second, and so on.
class DrawnDistribution final : public Tabulated, public Indirect {
 public:
  DrawnDistribution(std::vector<std::shared_ptr<const Distribution>> draws, int levels)
      : draws_(std::move(draws)), levels_(levels) {}

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    by_draw(groups,
            [&](const Distribution& draw, Groups own) { return draw.score(block, own, scores, Need::absolute), true; });
  }
  void tabulate(const Block& block, Groups groups, Panel scores) const override {
    by_draw(groups, [&](const Distribution& draw, Groups own) {
      const auto* table = dynamic_cast<const Tabulated*>(&draw);
      if (table == nullptr)
        throw Error("this density cannot give the probabilities of one column alone; give it a line of its own");
      return table->tabulate(block, own, scores), true;
    });
  }
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    return by_draw(groups, [&](const Distribution& draw, Groups own) {
      return draw.probability(block, column, own, lower, upper, out);
    });
  }
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override {
    return by_draw(groups, [&](const Distribution& draw, Groups own) {
      return draw.moments(block, column, own, means, variances);
    });
  }
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    if (block.columns[0].starts != nullptr) return sample_counts(block, groups, by_row, columns[0]);
    return by_draw(groups,
                   [&](const Distribution& draw, Groups own) { return draw.sample(block, own, by_row, columns); });
  }
  [[nodiscard]] PlainRows plain(const Block& block, const Group& group) const override {
    return plain_rows(draws_[group.level / levels_], block,
                      {.level = group.level % levels_, .size = group.size, .rows = group.rows});
  }

 private:
  template <class Work>
  bool by_draw(Groups groups, const Work& work) const {
    std::vector<Group> own;
    for (std::size_t g = 0; g < groups.size();) {
      const int draw = groups[g].level / levels_;
      for (own.clear(); g < groups.size() && groups[g].level / levels_ == draw; ++g)
        own.emplace_back(groups[g]).level %= levels_;
      if (!work(*draws_[draw], own)) return false;
    }
    return true;
  }

  /// A density writes a whole block of counts at once, so each row is a block of its own.
  bool sample_counts(const Block& block, Groups groups, std::span<Random> by_row, CellWriter& out) const {
    std::vector<int> levels(block.rows);
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) levels[group.row(i)] = group.level;
    }
    out.starts = {0};
    out.absent.assign(block.rows, 0);
    for (int row = 0; row < block.rows; ++row) {
      std::vector<Cells> cells;
      for (const Cells& column : block.columns) cells.push_back(column.from(row));
      const Group group{.level = levels[row] % levels_, .size = 1};
      CellWriter one;
      if (!draws_[levels[row] / levels_]->sample({.rows = 1, .columns = cells}, {&group, 1}, by_row.subspan(row),
                                                 {&one, 1}))
        return false;
      out.codes.insert(out.codes.end(), one.codes.begin(), one.codes.end());
      out.numbers.insert(out.numbers.end(), one.numbers.begin(), one.numbers.end());
      out.starts.push_back(static_cast<std::uint32_t>(out.codes.size()));
    }
    return true;
  }

  std::vector<std::shared_ptr<const Distribution>> draws_;
  int levels_;
};

}  // namespace

std::map<std::string, std::vector<double>*> learned_arrays(Factor& factor) {
  std::map<std::string, std::vector<double>*> arrays;
  for (std::size_t p = 0; p < factor.values.size(); ++p) {
    if (factor.values[p].role != Role::fixed) arrays[factor.line->parameters()[p].name] = &factor.values[p].numbers;
  }
  for (std::size_t k = 0; k < factor.predictors.size(); ++k) {
    for (std::size_t level = 0; level < factor.predictors[k].size(); ++level) {
      for (auto& [name, numbers] : factor.predictors[k][level])
        arrays[fmt::format("{}/{}/{}", k, level, name)] = &numbers;
    }
  }
  for (auto& [path, numbers] : factor.priors) arrays[path] = &numbers;
  return arrays;
}

void for_each_draw(const Model& model, const Factor& factor, const std::function<void(const Factor&)>& visit) {
  Factor drawn = factor;
  const auto arrays = learned_arrays(drawn);
  for (int draw = 0; draw < model.record.draws; ++draw) {
    for (const auto& [name, all] : *factor.draws) {
      const auto found = arrays.find(name);
      if (found == arrays.end() || found->second->size() * model.record.draws != all.size())
        throw Error(fmt::format("the draws of '{}' do not agree with the model", name));
      std::copy_n(all.begin() + draw * std::ssize(*found->second), found->second->size(), found->second->begin());
    }
    bind(model, drawn);
    visit(drawn);
  }
}

Model average_over_draws(const Model& model) {
  Model averaged = model;
  const int draws = model.record.draws;
  const auto id = static_cast<int>(model.variables.size());
  Variable& draw =
      averaged.variables.emplace_back(Variable{.info = {.name = "the posterior's draw", .kind = Kind::category},
                                               .origin = Variable::Origin::latent,
                                               .span = {},
                                               .parent = true,
                                               .per_sequence = model.ties_rows()});
  for (int level = 1; level <= draws; ++level) draw.info.levels.push_back(std::to_string(level));
  draw.shares.assign(draws, 1.0 / draws);
  averaged.order.insert(averaged.order.begin(), id);

  for (Factor& factor : averaged.factors) {
    if (!factor.draws) continue;
    std::vector<std::shared_ptr<const Distribution>> distributions;
    for_each_draw(model, factor,
                  [&](const Factor& drawn) { distributions.push_back(completed_distribution(model, drawn)); });
    const int levels = factor.layout.levels;
    factor.distribution = std::make_shared<DrawnDistribution>(std::move(distributions), levels);
    factor.parents.insert(factor.parents.begin(), id);
    factor.layout.levels *= draws;
    const std::vector<int> level_of = factor.level_of;
    for (int later = 1; later < draws && !level_of.empty(); ++later) {
      for (const int level : level_of)
        factor.level_of.push_back(level == Factor::not_here ? level : later * levels + level);
      for (int level = 0; level < levels; ++level)
        factor.combinations.push_back(later * static_cast<int>(level_of.size()) + factor.combinations[level]);
    }
  }
  return averaged;
}

}  // namespace gdm
