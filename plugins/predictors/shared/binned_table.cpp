#include "binned_table.hpp"

#include <bit>
#include <gdm/random.hpp>

namespace gdm::plugins {
namespace {

constexpr int most_bins = 254;
constexpr int sample_size = 1 << 15;
constexpr double most_cells = 2e9;
constexpr double largest = std::numeric_limits<double>::max();

struct WeightedRow {
  int row;
  double weight;
};

struct WeightedValue {
  double value;
  double weight;
};

/// The rows from which quantiles are taken: all, or one from each equal share of the weight.
std::vector<WeightedRow> sample_of(const std::vector<int>& rows, const std::vector<double>& weights,
                                   std::uint64_t seed) {
  std::vector<WeightedRow> sample;
  if (rows.size() <= sample_size) {
    for (const int row : rows) sample.push_back({.row = row, .weight = weights[row]});
    return sample;
  }
  const double share = std::accumulate(weights.begin(), weights.end(), 0.0) / sample_size;
  Random random(seed, 0);
  double next = random.uniform();
  double passed = 0;
  for (const int row : rows) {
    passed += weights[row];
    while (next < passed / share) {
      sample.push_back({.row = row, .weight = 1});
      next = static_cast<double>(sample.size()) + random.uniform();
    }
  }
  return sample;
}

double cut_between(double lower, double upper) {
  const double middle = std::midpoint(std::max(lower, -largest), std::min(upper, largest));
  return middle < upper ? middle : std::max(lower, -largest);
}

/// The distinct values in order, or none if there are more than bins.
std::vector<double> few_values(const std::vector<double>& numbers, const std::vector<int>& rows) {
  std::array<double, 1024> seen;
  seen.fill(missing_number);
  std::vector<double> values;
  for (const int row : rows) {
    const double x = numbers[row] + 0.0;  // so that there is no -0
    if (std::isnan(x)) continue;
    std::size_t slot = (std::bit_cast<std::uint64_t>(x) * 0x9E3779B97F4A7C15) >> 54;
    while (seen[slot] != x && !std::isnan(seen[slot])) slot = (slot + 1) % seen.size();
    if (seen[slot] == x) continue;
    if (values.size() == most_bins) return {};
    values.push_back(seen[slot] = x);
  }
  std::ranges::sort(values);
  return values;
}

/// Each bin takes an equal share of the weight that is left, so a common value uses up only one.
std::vector<double> quantile_cuts(const std::vector<double>& numbers, const std::vector<WeightedRow>& sample) {
  std::vector<WeightedValue> values;
  double left = 0;
  for (const auto [row, weight] : sample) {
    if (std::isnan(numbers[row])) continue;
    values.push_back({.value = numbers[row], .weight = weight});
    left += weight;
  }
  std::ranges::sort(values, {}, &WeightedValue::value);
  std::vector<double> cuts;
  double filled = 0;
  for (std::size_t i = 0, end = 0; i < values.size() && cuts.size() + 1 < most_bins; i = end) {
    double weight = 0;
    for (; end < values.size() && values[end].value == values[i].value; ++end) weight += values[end].weight;
    if (i > 0 && filled + weight / 2 > left / static_cast<double>(most_bins - cuts.size())) {
      cuts.push_back(cut_between(values[i - 1].value, values[i].value));
      left -= std::exchange(filled, 0);
    }
    filled += weight;
  }
  return cuts;
}

BinnedColumn bin_numbers(const std::vector<double>& numbers, const std::vector<int>& taught,
                         const std::vector<WeightedRow>& sample) {
  BinnedColumn column;
  const std::vector<double> values = few_values(numbers, taught);
  if (values.empty()) column.cuts = quantile_cuts(numbers, sample);
  for (std::size_t i = 1; i < values.size(); ++i) column.cuts.push_back(cut_between(values[i - 1], values[i]));
  column.bins = static_cast<int>(column.cuts.size()) + 1;
  column.zero = static_cast<int>(std::ranges::lower_bound(column.cuts, 0.0) - column.cuts.begin());

  // A binary search without branches, one step at a time for many rows, so that the steps overlap.
  std::array<double, 256> cuts;
  std::fill(std::ranges::copy(column.cuts, cuts.begin()).out, cuts.end(), infinity);
  column.codes.resize(numbers.size());
  for (std::size_t first = 0; first < numbers.size(); first += block_rows) {
    const auto count = static_cast<int>(std::min<std::size_t>(block_rows, numbers.size() - first));
    const double* x = &numbers[first];
    std::array<int, block_rows> bins = {};
    for (auto step = static_cast<int>(std::bit_floor(column.cuts.size())); step > 0; step /= 2) {
      for (int i = 0; i < count; ++i) bins[i] += step * static_cast<int>(cuts[bins[i] + step - 1] < x[i]);
    }
    for (int i = 0; i < count; ++i) column.codes[first + i] = std::isnan(x[i]) ? column.gap() : bins[i];
  }
  return column;
}

/// The rarest levels share the last bin if there are too many.
BinnedColumn bin_levels(const Lesson& lesson, int input, std::size_t levels) {
  const auto level_at = [&](std::int64_t row) {
    return lesson.blocks[row / block_rows].columns[input].codes[row % block_rows];
  };
  std::vector<double> weights(levels);
  for (std::int64_t row = 0; row < lesson.rows; ++row) {
    if (level_at(row) >= 0) weights[level_at(row)] += lesson.weights[row];
  }
  std::vector<int> present;
  for (int level = 0; level < std::ssize(weights); ++level) {
    if (weights[level] > 0) present.push_back(level);
  }
  std::ranges::stable_sort(present, std::greater(), [&](int level) { return weights[level]; });
  BinnedColumn column{.bins = std::clamp(static_cast<int>(present.size()), 1, most_bins)};
  column.code_of_level.assign(levels, column.unseen());
  for (int rank = 0; rank < std::ssize(present); ++rank) {
    column.code_of_level[present[rank]] = std::min(rank, most_bins - 1);
  }
  column.codes.resize(lesson.rows);
  for (std::int64_t row = 0; row < lesson.rows; ++row) {
    const int level = level_at(row);
    const bool is_gap = level == empty_code || (level < 0 && lesson.weights[row] > 0);
    column.codes[row] = level >= 0 ? column.code_of_level[level] : is_gap ? column.gap() : column.unseen();
  }
  return column;
}

/// For each attribute that is a word, the rows that have it, with their counts.
std::vector<std::vector<WeightedRow>> rows_by_word(const std::vector<Attribute>& attributes, const Lesson& lesson) {
  std::vector<std::vector<WeightedRow>> lists(attributes.size());
  for (std::size_t first = 0; first < attributes.size(); ++first) {
    if (attributes[first].kind != Kind::counts || attributes[first].word != 0) continue;
    for (int row = 0; row < lesson.rows; ++row) {
      const Cells cells = lesson.blocks[row / block_rows].columns[attributes[first].input].from(row % block_rows);
      for (std::uint32_t entry = cells.starts[0]; entry < cells.starts[1]; ++entry) {
        if (cells.codes[entry] >= 0) lists[first + cells.codes[entry]].push_back({row, cells.numbers[entry]});
      }
    }
  }
  return lists;
}

}  // namespace

BinnedTable::BinnedTable(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop)
    : rows(static_cast<int>(lesson.rows)), attributes(attributes_of(layout.inputs)), columns(attributes.size()) {
  if (static_cast<double>(lesson.rows) * std::max(1.0, static_cast<double>(attributes.size())) > most_cells) {
    throw ArgumentError({}, "trees take at most 2 billion cells, where each word counts as a column",
                        "use fewer rows, columns or words");
  }
  for (int row = 0; row < rows; ++row) {
    if (lesson.weights[row] > 0) taught.push_back(row);
  }
  const std::vector<WeightedRow> sample = sample_of(taught, lesson.weights, layout.seed);
  const auto words = rows_by_word(attributes, lesson);
  workshop.in_parallel(static_cast<int>(attributes.size()), [&](int a) {
    const auto [input, kind, word] = attributes[a];
    BinnedColumn& column = columns[a];
    if (kind == Kind::category) {
      column = bin_levels(lesson, input, layout.inputs[input].levels.size());
    } else {
      std::vector<double> numbers(rows);
      for (const auto [row, count] : words[a]) numbers[row] = count;
      for (std::size_t b = 0; kind == Kind::number && b < lesson.blocks.size(); ++b) {
        std::copy_n(lesson.blocks[b].columns[input].numbers, lesson.blocks[b].rows, &numbers[b * block_rows]);
      }
      column = bin_numbers(numbers, taught, sample);
    }
    column.has_gaps = std::ranges::any_of(taught, [&](int row) { return column.codes[row] == column.gap(); });
  });
}

Tree BinnedTable::decode(const TreeOf<BinnedSplit>& tree) const {
  Tree result{.nodes = tree.nodes, .values = tree.values};
  for (const auto& [attribute, right] : tree.splits) {
    const BinnedColumn& column = columns[attribute];
    const Kind kind = attributes[attribute].kind;
    Split split{.attribute = attribute, .gap_right = right[kind == Kind::counts ? column.zero : column.gap()]};
    if (kind == Kind::category) {
      split.others_right = right[column.unseen()];
      for (int level = 0; level < std::ssize(column.code_of_level); ++level) {
        if (right[column.code_of_level[level]] != split.others_right) split.levels.push_back(level);
      }
    } else {
      // The bin of a word's absence may go to either side, as a gap does.
      int first_right = column.bins;
      while (first_right > 0 && (right[first_right - 1] || (kind == Kind::counts && first_right - 1 == column.zero))) {
        --first_right;
      }
      if (kind == Kind::counts && first_right == column.zero && !split.gap_right) ++first_right;
      split.threshold = first_right == 0             ? -largest
                        : first_right == column.bins ? largest
                                                     : column.cuts[first_right - 1];
    }
    result.splits.push_back(std::move(split));
  }
  return result;
}

std::size_t BinnedTable::divide(const BinnedSplit& split, std::span<int> some_rows, int* spare) const {
  const std::uint8_t* codes = columns[split.attribute].codes.data();
  return divide_rows(some_rows, spare, [&](int row) { return split.right[codes[row]]; });
}

void BinnedTable::add_leaves(std::span<const TreeOf<BinnedSplit>> trees, std::span<double> outputs,
                             Workshop& workshop) const {
  constexpr int chunk = 4096;
  workshop.in_parallel((rows + chunk - 1) / chunk, [&](int part) {
    std::array<int, chunk> order;
    std::array<int, chunk> spare;
    const auto divide_by = [&](const BinnedSplit& split, std::span<int> some) {
      return divide(split, some, spare.data());
    };
    std::size_t first_output = 0;
    for (const TreeOf<BinnedSplit>& tree : trees) {
      const std::size_t width = tree.values.size() / (tree.splits.size() + 1);
      const std::span<int> all(order.data(), std::min(chunk, rows - part * chunk));
      std::iota(all.begin(), all.end(), part * chunk);
      tree.descend(all, divide_by, [&](int leaf, std::span<int> some) {
        for (std::size_t k = 0; k < width; ++k) {
          const double value = tree.values[leaf * width + k];
          for (const int row : some) outputs[(first_output + k) * rows + row] += value;
        }
      });
      first_output += width;
    }
  });
}

}  // namespace gdm::plugins
