#include "dependences.hpp"

#include <numeric>

namespace gdm::plugins {

constexpr std::int64_t most_entries = 20'000'000;

Outcomes::Outcomes(const Layout& layout) : firsts(1) {
  double total = 0;
  for (const ColumnInfo& column : layout.columns) total += static_cast<double>(column.levels.size());
  if (total * total * layout.levels > most_entries) {
    throw ArgumentError({},
                        "'aode' needs a table of every pair of these columns' " + std::to_string(std::llround(total)) +
                            " levels for each level of the parents, and the limit is " + std::to_string(most_entries) +
                            " entries",
                        "leave out columns with many levels, or use categorical()");
  }
  for (const ColumnInfo& column : layout.columns)
    firsts.push_back(firsts.back() + static_cast<int>(column.levels.size()));
}

OneDependences::OneDependences(const Layout& layout, std::span<const double> counts, double smoothing)
    : outcomes_(layout) {
  const auto is_count = [](double sum) { return sum >= 0 && sum < 1e300; };
  if (std::ssize(counts) != layout.levels * outcomes_.pairs() || !std::ranges::all_of(counts, is_count) ||
      !is_count(smoothing)) {
    throw ArgumentError({}, "the counts of 'aode' do not suit its columns", "fit the model again");
  }
  for (int column = 0; column < std::ssize(layout.columns); ++column) {
    if (outcomes_.of_column(column) > 1) varying_.push_back(column);
    column_of_.resize(outcomes_.firsts[column + 1], column);
  }
  logs_.resize(row_of(layout.levels, 0));
  for (int level = 0; level < layout.levels; ++level)
    tabulate(level, counts.data() + level * outcomes_.pairs(), smoothing);
}

// Where a parent never met a column, and there is no smoothing, the column takes its own shares.
void OneDependences::tabulate(int level, const double* counts, double smoothing) {
  for (const int column : varying_) {
    const int first = outcomes_.firsts[column];
    std::vector<double> own(outcomes_.of_column(column));
    std::vector<double> given(own.size());
    for (int k = 0; k < std::ssize(own); ++k) own[k] = counts[triangle_index(first + k, first + k)] + smoothing;
    if (std::ranges::max(own) == 0) std::ranges::fill(own, 1);
    for (int parent = 0; parent < outcomes_.size(); ++parent) {
      for (int k = 0; k < std::ssize(own); ++k) {
        given[k] = counts[triangle_index(std::max(parent, first + k), std::min(parent, first + k))] + smoothing;
      }
      const std::vector<double>& used = column_of_[parent] == column || std::ranges::max(given) == 0 ? own : given;
      const double total = std::accumulate(used.begin(), used.end(), 0.0);
      std::ranges::transform(used, &logs_[row_of(level, parent) + first],
                             [&](double sum) { return std::log(sum / total); });
    }
  }
}

// A missing child sums to 1, and a missing parent gives a term for each of its levels.
void OneDependences::find_terms(const Block& block, int row, int level, Terms& terms) const {
  terms.present.clear();
  terms.parents.clear();
  std::vector<double>& sums = terms.running_sums;
  sums.clear();
  for (const int column : varying_) {
    if (const int code = block.columns[column].codes[row]; code >= 0) {
      terms.present.push_back(outcomes_.firsts[column] + code);
    } else {
      for (int k = 0; k < outcomes_.of_column(column); ++k) terms.parents.push_back(outcomes_.firsts[column] + k);
    }
  }
  const std::size_t unknown = terms.parents.size();
  terms.parents.insert(terms.parents.end(), terms.present.begin(), terms.present.end());
  for (const int parent : terms.parents) {
    const double* logs = &logs_[row_of(level, parent)];
    double log = sums.size() < unknown ? logs[parent] : 0;
    for (const int outcome : terms.present) log += logs[outcome];
    sums.push_back(log);
  }
  terms.log_scale = std::ranges::max(sums);
  double sum = 0;
  for (double& term : sums) term = sum += terms.log_scale > -infinity ? std::exp(term - terms.log_scale) : 1;
}

void OneDependences::score(const Block& block, Groups groups, Panel scores, Need /*need*/) const {
  if (varying_.empty()) return;
  Terms terms;
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      find_terms(block, group.row(i), group.level, terms);
      if (terms.present.empty()) continue;
      scores[group.slot][group.row(i)] +=
          terms.log_scale + std::log(terms.running_sums.back() / static_cast<double>(varying_.size()));
    }
  }
}

bool OneDependences::sample(const Block& block, Groups groups, std::span<Random> by_row,
                            std::span<CellWriter> columns) const {
  Terms terms;
  std::vector<double> sums;
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      for (int column = 0; column < std::ssize(columns); ++column) {
        if (outcomes_.of_column(column) == 1) columns[column].codes[row] = 0;
      }
      if (varying_.empty()) continue;
      find_terms(block, row, group.level, terms);
      const int parent = terms.parents[draw_index(terms.running_sums, by_row[row])];
      columns[column_of_[parent]].codes[row] = parent - outcomes_.firsts[column_of_[parent]];
      for (const int column : varying_) {
        if (columns[column].codes[row] >= 0) continue;
        const double* logs = &logs_[row_of(group.level, parent) + outcomes_.firsts[column]];
        sums.resize(outcomes_.of_column(column));
        std::transform_inclusive_scan(logs, logs + sums.size(), sums.begin(), std::plus(),
                                      [](double log) { return std::exp(log); });
        columns[column].codes[row] = draw_index(sums, by_row[row]);
      }
    }
  }
  return true;
}

}  // namespace gdm::plugins
