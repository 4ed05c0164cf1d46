#include "train/latents.hpp"

#include <gdm/moments.hpp>
#include <numeric>

#include "infer/inference.hpp"
#include "model/sequences.hpp"
#include "train/clusters.hpp"

namespace gdm {
namespace {

constexpr int most_clustered_levels = 100;  // a category with more says little about distance

bool is_latent(const Variable& variable) { return variable.origin == Variable::Origin::latent; }

/// The columns of the table below a variable, through any latents between; in the order of the lines.
std::vector<int> columns_below(const Model& model, int latent) {
  std::vector<int> below;
  std::set<int> seen = {latent};
  for (std::vector<int> parents = {latent}; !parents.empty();) {
    const int parent = parents.back();
    parents.pop_back();
    for (const Factor& factor : model.factors) {
      if (std::ranges::find(factor.parents, parent) == factor.parents.end()) continue;
      for (const auto* ids : {&factor.children, &factor.inputs}) {
        for (const int id : *ids) {
          if (seen.insert(id).second) (is_latent(model.variables[id]) ? parents : below).push_back(id);
        }
      }
    }
  }
  return below;
}

class Guesser {
 public:
  Guesser(const Model& model, const Frame& frame, int latent, std::uint64_t seed, int attempt)
      : model_(model),
        frame_(frame),
        own_(model.factors[model.factors_of(latent).at(0)]),
        info_(model.variables[latent].info),
        levels_(model.variables[latent].levels()),
        seed_(Random(seed, static_cast<std::uint64_t>(attempt) << 32 | latent)()),
        attempt_(attempt) {
    for (const int id : columns_below(model, latent)) {
      const Variable& column = model.variables[id];
      const bool is_number = column.info.kind == Kind::number;
      if (is_number || (column.info.kind == Kind::category && column.levels() <= most_clustered_levels))
        variables_.push_back(id);
      if (!is_number) noise_ = 0.1;  // so that no level starts at a probability of 0, which EM cannot leave
    }
    std::ranges::stable_sort(variables_, {}, [&](int id) { return model.variables[id].info.precedence; });
    // The columns that spread widest need not be those that the components differ in.
    Random random(seed_, UINT64_MAX);
    if (attempt % 4 == 3 && variables_.size() > 1) variables_ = {variables_[random() % variables_.size()]};
    if (variables_.empty() || attempt % 8 == 6) noise_ = 1;
    // Where levels have lines of their own, it matters which cluster goes to which.
    labels_.resize(levels_);
    std::iota(labels_.begin(), labels_.end(), 0);
    const auto tells_apart = [&](const Factor& factor) {
      return std::ranges::count(factor.conditions, latent, &std::pair<int, const dsl::Expression*>::first) > 0;
    };
    for (int level = levels_ - 1;
         level > 0 && attempt > 0 && (!learns(own_) || std::ranges::any_of(model.factors, tells_apart)); --level) {
      std::swap(labels_[level], labels_[random() % (level + 1)]);
    }
  }

  /// Rows are clustered separately for each combination of the latent's own parents.
  [[nodiscard]] ColumnPtr guess() const {
    const std::int64_t wanted = std::max<std::int64_t>(2048, 50 * levels_) * own_.layout.levels;
    Random random(seed_, UINT64_MAX - 1);
    std::map<int, std::vector<std::int64_t>> samples;
    for (std::int64_t i = 0, size = std::min(wanted, frame_.rows); i < size && noise_ < 1; ++i) {
      const std::int64_t row = size == frame_.rows ? i : static_cast<std::int64_t>(random() % frame_.rows);
      samples[stratum(row)].push_back(row);
    }
    const Clusters::Recipe recipe =
        attempt_ % 4 == 1
            ? Clusters::Recipe{.clusters = levels_}
            : Clusters::Recipe{.clusters = levels_, .candidates = attempt_ % 4 == 0 ? 4 : 1, .rounds = 10};
    std::map<int, Clusters> clusters;
    for (const auto& [combination, sample] : samples)
      clusters.try_emplace(combination, frame_, variables_, sample, recipe, random);

    const auto column = std::make_shared<Column>(info_, frame_.rows);
    for_blocks(frame_.blocks(), [&](Range range) {
      Eigen::ArrayXd scratch;
      for (std::int64_t row = range.begin * block_rows; row < std::min(range.end * block_rows, frame_.rows); ++row) {
        Random own(seed_, row);
        const auto found = clusters.find(stratum(row));
        const bool at_random = found == clusters.end() || own.uniform() < noise_;
        column->codes(0)[row] = labels_[at_random ? own() % levels_ : found->second.nearest(row, scratch)];
      }
    });
    return column;
  }

 private:
  [[nodiscard]] int stratum(std::int64_t row) const {
    int combination = 0;
    for (const int parent : own_.parents) {
      if (frame_.columns[parent]->is_missing(row)) return -1;
      combination = combination * model_.variables[parent].levels() + frame_.columns[parent]->code(row);
    }
    return combination;
  }

  const Model& model_;
  const Frame& frame_;
  const Factor& own_;
  const ColumnInfo& info_;
  int levels_;
  std::uint64_t seed_;
  int attempt_;
  std::vector<int> variables_;
  std::vector<int> labels_;
  double noise_ = 0;  // the share of rows that get a level at random
};

bool levels_are_exchangeable(const Model& model, int latent) {
  return std::ranges::none_of(model.factors, [&](const Factor& factor) {
    const auto is_on_latent = [&](const auto& condition) { return condition.first == latent; };
    const auto is_fixed = [](const Value& value) { return value.role == Role::fixed; };
    return factor.children[0] == latent
               ? std::ranges::any_of(factor.values, is_fixed) || factor.density()->support() == binary
               : std::ranges::any_of(factor.conditions, is_on_latent);
  });
}

/// A category's value is its code, and that of counts their mean code.
double value_of(const Cells& cells, int row) {
  if (cells.starts == nullptr) return cells.numbers != nullptr ? cells.numbers[row] : cells.codes[row];
  Moments codes;
  for (auto e = cells.starts[row]; e < cells.starts[row + 1]; ++e)
    codes.merge({cells.numbers[e], static_cast<double>(cells.codes[e]), 0});
  return codes.mean();
}

std::vector<Moments> moments_by_level(const Model& model, const Frame& frame, int latent, int column) {
  const auto map = [&](Range range) {
    std::vector<Moments> moments(model.variables[latent].levels());
    Inference inference(model, frame, {.need = Need::relative, .asked = {{latent}}, .weighted = true});
    std::array<double, block_rows> values{};
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block, [&] {
        const Cells& cells = inference.cells(column);
        for (int row = 0; row < inference.rows(); ++row)
          values[row] = cells.missing(row) ? missing_number : value_of(cells, row);
        for (int level = 0; level < std::ssize(moments); ++level) {
          moments[level].add({.numbers = values.data(), .complete = cells.complete},
                             {.size = inference.rows(), .weights = inference.posterior(0)[level]});
        }
      });
    }
    return moments;
  };
  return reduce_blocks({.begin = 0, .end = frame.blocks()}, map, [](auto& earlier, const auto& later) {
    for (std::size_t level = 0; level < earlier.size(); ++level) earlier[level].merge(later[level]);
  });
}

}  // namespace

bool has_latents(const Model& model) { return std::ranges::any_of(model.variables, is_latent); }

Frame guess_latents(const Model& model, Frame frame, std::uint64_t seed, int attempt) {
  for (const int id : model.order) {
    if (!is_latent(model.variables[id])) continue;
    frame.columns[id] = Guesser(model, frame, id, seed, attempt).guess();
    if (!model.variables[id].per_sequence) continue;
    std::vector<std::int64_t> rows;  // each sequence takes the guess for one of its rows
    for (const Range sequence : sequences_of(frame)) {
      const std::int64_t length = sequence.end - sequence.begin;
      rows.insert(rows.end(), length,
                  sequence.begin + static_cast<std::int64_t>(Random(seed + attempt, sequence.begin)() % length));
    }
    frame.columns[id] = gather_rows(*frame.columns[id], rows);
  }
  return frame;
}

void order_latent_levels(Model& model, const Frame& frame) {
  for (int id = 0; id < std::ssize(model.variables); ++id) {
    if (!is_latent(model.variables[id]) || !levels_are_exchangeable(model, id)) continue;
    const std::vector<int> below = columns_below(model, id);
    if (below.empty()) continue;
    const std::vector<Moments> moments = moments_by_level(model, frame, id, below[0]);
    std::vector<int> order(moments.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](int level) { return moments[level].weight() > 0 ? moments[level].mean() : infinity; });
    // Only the names move, so no plugin needs to know how to permute its parameters.
    std::vector<std::string>& names = model.variables[id].info.levels;
    const std::vector<std::string> sorted = names;
    for (std::size_t rank = 0; rank < order.size(); ++rank) names[order[rank]] = sorted[rank];
    for (const int f : model.factors_of(id)) model.factors[f].layout.columns[0].levels = names;
  }
}

}  // namespace gdm
