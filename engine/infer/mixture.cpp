#include "infer/mixture.hpp"

#include "infer/inversion.hpp"
#include "infer/row_measure.hpp"

namespace gdm {

void Mixtures::add(const Factor& factor, const std::shared_ptr<const Distribution>& distribution, int column,
                   const Block& block, const Group& group, const std::int64_t* owners, const double* shares) {
  Part part{.factor = &factor, .plain = {}, .column = column, .rows = {}, .members = {}};
  part.rows.reserve(group.size);
  part.members.reserve(group.size);
  for (int i = 0; i < group.size; ++i) {
    const int row = group.row(i);
    const double weight = group.weight(row) * shares[row];
    if (!block.columns[column].missing(row) || !(weight > 1e-17)) continue;
    part.rows.push_back(static_cast<std::uint16_t>(row));
    part.members.push_back({.owner = owners[row], .weight = weight});
    totals_[owners[row]] += weight;
  }
  if (part.rows.empty()) return;
  part.plain = plain_rows(distribution, block,
                          {.level = group.level, .size = static_cast<int>(part.rows.size()), .rows = part.rows.data()});
  parts_.push_back(std::move(part));
}

Mixtures::Moments Mixtures::moments() const {
  std::vector<double> centres(rows_, missing_number);  // a member's mean, so that an offset costs no digits
  Moments sums{.means = std::vector<double>(rows_), .sds = std::vector<double>(rows_)};
  std::array<double, block_rows> means{};
  std::array<double, block_rows> variances{};
  for (const Part& part : parts_) {
    if (!part.plain.distribution->moments(part.plain.block(), part.column, part.plain.groups, {.data = means.data()},
                                          {.data = variances.data()}))
      refuse_to_measure(*part.factor);
    for (std::size_t i = 0; i < part.rows.size(); ++i) {
      const auto [owner, weight] = part.members[i];
      const double mean = means[part.rows[i]];
      if (std::isnan(centres[owner])) centres[owner] = std::isfinite(mean) ? mean : 0;
      sums.means[owner] += weight * (mean - centres[owner]);
      sums.sds[owner] += weight * (variances[part.rows[i]] + (mean - centres[owner]) * (mean - centres[owner]));
    }
  }
  for (std::int64_t row = 0; row < rows_; ++row) {
    const double shift = sums.means[row] / totals_[row];
    sums.sds[row] =
        std::isinf(shift) ? infinity : std::sqrt(std::max(sums.sds[row] / totals_[row] - shift * shift, 0.0));
    sums.means[row] = centres[row] + shift;
  }
  return sums;
}

std::vector<double> Mixtures::quantiles(double share, const Moments& moments,
                                        const std::function<bool(std::int64_t)>& wanted) const {
  std::vector<QuantileSearch> searches(rows_);
  for (std::int64_t row = 0; row < rows_; ++row) {
    if (totals_[row] > 0 && wanted(row) && moments.sds[row] != 0)
      searches[row] = {share, moments.means[row], moments.sds[row], support_};
  }
  std::array<double, block_rows> lower{};
  lower.fill(-infinity);
  std::array<double, block_rows> upper{};
  std::array<double, block_rows> masses{};
  while (!std::ranges::all_of(searches, &QuantileSearch::done)) {
    std::vector<double> below(rows_);
    for (const Part& part : parts_) {
      bool any = false;
      for (std::size_t i = 0; i < part.rows.size(); ++i) {
        const QuantileSearch& search = searches[part.members[i].owner];
        upper[part.rows[i]] = search.done() ? -infinity : search.x();
        any = any || !search.done();
      }
      if (!any) continue;
      if (!part.plain.distribution->probability(part.plain.block(), part.column, part.plain.groups, lower.data(),
                                                upper.data(), {.data = masses.data()}))
        refuse_to_measure(*part.factor);
      for (std::size_t i = 0; i < part.rows.size(); ++i)
        below[part.members[i].owner] += part.members[i].weight * masses[part.rows[i]];
    }
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (!searches[row].done()) searches[row].take(below[row] / totals_[row]);
    }
  }
  std::vector<double> result(rows_);
  for (std::int64_t row = 0; row < rows_; ++row)
    result[row] = moments.sds[row] == 0 ? moments.means[row] : searches[row].x();
  return result;
}

}  // namespace gdm
