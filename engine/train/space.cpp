#include "train/space.hpp"

#include "model/constants.hpp"
#include "model/coordinates.hpp"

namespace gdm {
namespace {

/// Without a simplex's first logit.
std::vector<double> free_coordinates(Domain domain, std::span<const double> numbers) {
  if (domain != simplex) return to_coordinates(domain, numbers);
  double least = 1;
  for (const double p : numbers) least = p > 0 ? std::min(least, p) : least;
  std::vector<double> logits;
  for (std::size_t k = 1; k < numbers.size(); ++k)
    logits.push_back(std::log(std::max(numbers[k], least / 20) / std::max(numbers[0], least / 20)));
  return logits;
}

}  // namespace

std::size_t Space::add_parameter(const PriorSpec* prior, Domain domain, std::span<const double> numbers,
                                 const std::function<double(std::size_t)>& scale) {
  const std::vector<double> start = free_coordinates(domain, numbers);
  // Only from the kink itself does a step of 0 land on it exactly.
  std::optional<Kink> kink;
  if (prior != nullptr && domain == real && !prior->learns() && !prior->density.plugin->joint())
    kink = prior->prior->kink(prior->values(1));
  unknowns.push_back(
      {.prior = prior, .domain = domain, .first = z.size(), .count = start.size(), .size = numbers.size()});
  for (std::ptrdiff_t i = 0, row = 0; i < std::ssize(start); row += i++ == triangle_index(row, row) ? 1 : 0) {
    const bool is_linear = domain == real || (domain == covariance && i != triangle_index(row, row));
    const double coordinate = std::isfinite(start[i]) ? start[i] : 0;
    units.push_back(is_linear ? scale(domain == real ? i : row) : 1);
    origins.push_back(kink ? kink->at : coordinate);
    z.push_back((coordinate - origins.back()) / units.back());
  }
  return unknowns.size() - 1;
}

void Space::add_weights(const std::vector<Weight>& weights, const std::vector<PriorPtr>& priors) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (i == 0 || weights[i].parameter != weights[i - 1].parameter || weights[i].output != weights[i - 1].output)
      unknowns.push_back({.prior = priors[weights[i].parameter].get(), .first = z.size()});
    unknowns.back().size = ++unknowns.back().count;
    origins.push_back(weights[i].origin);
    units.push_back(weights[i].unit);
    z.push_back(0);
  }
}

std::vector<double> Space::coordinates(const Unknown& unknown, std::span<const double> at) const {
  std::vector<double> result(unknown.domain == simplex ? unknown.size : unknown.count);
  double* free = result.data() + (result.size() - unknown.count);
  for (std::size_t i = unknown.first; i < unknown.first + unknown.count; ++i) *free++ = origins[i] + units[i] * at[i];
  return result;
}

void Space::write_numbers(const Unknown& unknown, std::span<const double> at, std::span<double> numbers) const {
  if (!numbers.empty()) from_coordinates(unknown.domain, coordinates(unknown, at), numbers);
}

void Space::set_numbers(const Unknown& unknown, std::span<const double> numbers) {
  const std::vector<double> wanted = free_coordinates(unknown.domain, numbers);
  if (!std::ranges::all_of(wanted, [](double c) { return std::isfinite(c); })) return;
  for (std::size_t i = 0, at = unknown.first; i < unknown.count; ++i, ++at)
    z[at] = (wanted[i] - origins[at]) / units[at];
}

void Space::add_gradient(const Unknown& unknown, std::span<const double> by_coordinate, double factor,
                         std::span<double> by_z) const {
  const std::span<const double> free = by_coordinate.last(unknown.count);
  for (std::size_t i = 0; i < unknown.count; ++i)
    by_z[unknown.first + i] += factor * units[unknown.first + i] * free[i];
}

FreeValues::FreeValues(const Factor& factor, Values start, std::vector<double> scales)
    : line_(factor.line), values_(std::move(start)), scales_(std::move(scales)), places_(values_.size()) {}

void FreeValues::add(int level, Space& space) {
  for (std::size_t p = 0; p < values_.size(); ++p) {
    if (line_->formulas[p] || values_[p].role != (level < 0 ? Role::shared : Role::learned)) continue;
    places_[p].emplace_back();
    if (line_->is_absorbed(static_cast<int>(p), level)) continue;
    places_[p].back() = space.unknowns.size();
    const std::size_t part = part_size(line_->parameters()[p], values_[p].size);
    for (std::size_t first = 0; first == 0 || first < values_[p].size; first += std::max<std::size_t>(part, 1)) {
      space.add_parameter(line_->priors[p].get(), line_->parameters()[p].domain,
                          values_[p].at(std::max(level, 0)).subspan(first, part),
                          [&](std::size_t i) { return scales_[std::min(i, scales_.size() - 1)]; });
    }
  }
}

std::optional<std::size_t> FreeValues::find(int parameter, int level) const {
  if (places_[parameter].empty()) return std::nullopt;
  return places_[parameter][values_[parameter].role == Role::shared ? 0 : level];
}

void FreeValues::for_parts(const Space& space, int parameter, int level,
                           const std::function<void(const Unknown&, std::size_t)>& visit) const {
  std::optional<std::size_t> place = find(parameter, level);
  for (std::size_t first = 0; place && first < values_[parameter].size; first += space.unknowns[(*place)++].size)
    visit(space.unknowns[*place], first);
}

Values FreeValues::at(const Space& space, std::span<const double> z) const {
  Values values = values_;
  for (std::size_t p = 0; p < values.size(); ++p) {
    for (int level = 0; level < std::ssize(places_[p]); ++level) {
      for_parts(space, static_cast<int>(p), level, [&](const Unknown& part, std::size_t first) {
        space.write_numbers(part, z, values[p].at(level).subspan(first, part.size));
      });
    }
  }
  return values;
}

void FreeValues::move_to(const Values& values, Space& space) const {
  for (std::size_t p = 0; p < values_.size(); ++p) {
    for (int level = 0; level < std::ssize(places_[p]) && values[p].numbers.size() == values_[p].numbers.size();
         ++level) {
      for_parts(space, static_cast<int>(p), level, [&](const Unknown& part, std::size_t first) {
        space.set_numbers(part, values[p].at(level).subspan(first, part.size));
      });
    }
  }
}

}  // namespace gdm
