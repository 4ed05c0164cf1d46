#include "train/prior_layer.hpp"

#include <fmt/format.h>

#include <gdm/jet.hpp>

#include "model/coordinates.hpp"
#include "model/quadrature.hpp"

namespace gdm {
namespace {

bool is_interval(Bounds bounds) { return std::isfinite(bounds.lower) && std::isfinite(bounds.upper); }

template <class T>
T inside(Bounds bounds, T u) {
  using std::exp;
  if (is_interval(bounds)) return bounds.lower + (bounds.upper - bounds.lower) * from_coordinate(unit, u);
  return std::isfinite(bounds.lower) ? bounds.lower + exp(u) : bounds.upper - exp(u);
}

/// The inverse; for an x that is not inside, a place a typical step from the edge.
double place_inside(Bounds bounds, double x, double step) {
  const double u = is_interval(bounds) ? to_coordinate(unit, (x - bounds.lower) / (bounds.upper - bounds.lower))
                                       : std::log(std::isfinite(bounds.lower) ? x - bounds.lower : bounds.upper - x);
  if (std::isfinite(u)) return u;
  const double near_edge =
      is_interval(bounds) ? std::min(0.0, std::log(step / (bounds.upper - bounds.lower))) : std::log(step);
  return is_interval(bounds) && x >= bounds.upper ? -near_edge : near_edge;
}

Jet<1> coordinate_of(Domain domain, const Jet<1>& x) {
  return domain == real ? x : domain == unit ? log(x) - log1p(-x) : log(x);
}

/// The first parameter of a domain, or -1.
int first_of(const PriorSpec& prior, Domain domain) {
  const std::vector<Parameter>& parameters = prior.density.plugin.description.parameters;
  const auto found = std::ranges::find(parameters, domain, &Parameter::domain);
  return found == parameters.end() ? -1 : static_cast<int>(found - parameters.begin());
}

double draw_one(const Distribution& distribution, Random& random) {
  const Cells cells{.numbers = &missing_number, .complete = false};
  const Group group{.size = 1};
  CellWriter writer;
  writer.numbers = {0};
  distribution.sample({.rows = 1, .columns = {&cells, 1}}, {&group, 1}, {&random, 1}, {&writer, 1});
  return writer.numbers[0];
}

}  // namespace

PriorLayer::PriorLayer(const Model& model, const Learner& learner, Stage stage)
    : learner_(&learner), stage_(stage), space_(learner.space) {
  for (std::size_t u = 0; u < space_.unknowns.size(); ++u) {
    const PriorSpec* spec = space_.unknowns[u].prior;
    if (spec == nullptr || std::ranges::find(nodes_, spec, &Node::spec) != nodes_.end()) continue;
    pointing_at(model.spec->program.source, spec->density,
                [&] { add_node(*spec, model.factors[learner.factor].priors); });
  }
  for (std::size_t index = 0; index < nodes_.size(); ++index) choose_maps(index);
  if (!kinks_.empty()) kinks_.resize(size());
}

/// A learned parameter starts where an earlier stage left it, or else at its children's own place and scale.
void PriorLayer::add_node(const PriorSpec& spec, const State& learned) {
  Node node{.spec = &spec, .fixed = {}, .children = {}, .learned = {}};
  for (std::size_t u = 0; u < space_.unknowns.size(); ++u) {
    if (space_.unknowns[u].prior == &spec) node.children.push_back(u);
  }
  const Unknown child = space_.unknowns[node.children[0]];
  if (spec.density.plugin->joint()) node.size = child.size;
  if (node.size > 1 &&
      std::ranges::any_of(node.children, [&](std::size_t u) { return space_.unknowns[u].size != node.size; }))
    throw ArgumentError({}, "the levels have different numbers of weights, which one joint prior cannot serve",
                        "write a prior of one number");
  node.fixed = spec.values(node.size, learned);
  const bool is_linear = child.domain == real && child.count > 0;
  const double step = is_linear ? space_.units[child.first] : 1;
  const double place = child.count > 0 && is_elementwise(child.domain) ? space_.coordinates(child, space_.z)[0] : 0;
  for (int p = 0; p < std::ssize(node.fixed); ++p) {
    Value& value = node.fixed[p];
    node.learned.emplace_back();
    if (value.role == Role::fixed) continue;
    const Domain domain = spec.density.plugin.description.parameters[p].domain;
    for (std::size_t i = 0; i < value.size && !learned.contains(spec.path_of(p)); ++i) {
      value.numbers[i] = domain == real                               ? place
                         : domain == covariance                       ? (i % (node.size + 1) == 0 ? step * step : 0)
                         : domain == unit                             ? 0.5
                         : p == first_of(spec, positive) && is_linear ? step
                                                                      : 2;
    }
    node.learned[p] =
        space_.add_parameter(spec.priors[p].get(), domain, value.numbers, [&](std::size_t) { return step; });
  }
  if (!spec.learns())
    (void)spec.density.plugin->bind({.columns = std::vector<ColumnInfo>(node.size), .options = spec.density.options},
                                    node.fixed);
  nodes_.push_back(std::move(node));
}

void PriorLayer::choose_maps(std::size_t index) {
  const Node& node = nodes_[index];
  const PriorSpec& spec = *node.spec;
  const Domain domain = space_.unknowns[node.children[0]].domain;
  if (spec.density.plugin->joint() || !is_elementwise(domain)) return;
  const Bounds own = bounds_of(domain);
  const Bounds allowed = spec.prior->bounds(node.fixed);
  const Bounds bounds{.lower = std::max(own.lower, allowed.lower), .upper = std::min(own.upper, allowed.upper)};
  const int location = first_of(spec, real);
  const int scale = first_of(spec, positive);
  const bool pools = stage_ == Stage::posterior && location >= 0 && scale >= 0 && node.learned[scale] &&
                     spec.density.plugin->support() == domain;
  const bool may_kink = stage_ != Stage::posterior && domain == real && !spec.learns();
  const std::optional<Kink> kink = may_kink ? spec.prior->kink(node.fixed) : std::nullopt;
  for (const std::size_t u : node.children) {
    const Unknown& child = space_.unknowns[u];
    for (std::size_t i = child.first; i < child.first + child.count; ++i) {
      const Jet<1> x = from_coordinate(domain, space_.origins[i] + space_.units[i] * Jet<1>(space_.z[i], 0));
      if (bounds.lower > own.lower || bounds.upper < own.upper) {
        const double start = place_inside(bounds, x.value, x.first[0] / 10);
        const double slope = std::abs(inside(bounds, Jet<1>(start, 0)).first[0]);
        bounded_[i] = {.domain = domain, .bounds = bounds, .start = start, .step = std::min(1.0, x.first[0] / slope)};
      } else if (pools && i < learner_->space.z.size()) {
        pooled_[i] = {.node = index, .location = location, .scale = scale};
      } else if (kink) {
        kinks_.resize(size());
        kinks_[i] = {.at = (kink->at - space_.origins[i]) / space_.units[i], .slope = kink->slope * space_.units[i]};
      }
    }
  }
}

bool PriorLayer::has_hessian() const {
  return learner_->has_hessian() && (stage_ == Stage::held || size() == learner_->space.z.size()) &&
         std::ranges::all_of(nodes_, [&](const Node& node) {
           return node.size == 1 && is_elementwise(space_.unknowns[node.children[0]].domain);
         });
}

std::vector<int> PriorLayer::blocks(Order order) const {
  std::vector<int> sides = learner_->blocks(order);
  sides.insert(sides.end(), size() - learner_->space.z.size(), 1);
  return sides;
}

void PriorLayer::centre(std::span<const double> gradient, std::span<const double> diagonal) {
  for (auto& [i, pooled] : pooled_) {
    if (!contains(positive, diagonal[i])) continue;
    pooled.precision = diagonal[i] / (space_.units[i] * space_.units[i]);
    pooled.target = space_.origins[i] + space_.units[i] * (space_.z[i] - gradient[i] / diagonal[i]);
  }
}

Values PriorLayer::parameters(const Node& node, std::span<const double> z) const {
  Values values = node.fixed;
  for (std::size_t p = 0; p < values.size(); ++p) {
    if (const auto u = node.learned[p]) space_.write_numbers(space_.unknowns[*u], z, values[p].numbers);
  }
  return values;
}

PriorLayer::Pooling PriorLayer::pooling(const Pooled& pooled, std::span<const double> z) const {
  const Node& node = nodes_[pooled.node];
  const auto coordinate = [&](std::size_t u) {
    const std::size_t i = space_.unknowns[u].first;
    return space_.origins[i] + space_.units[i] * z[i];
  };
  const auto location = node.learned[pooled.location];
  const double gap = (location ? coordinate(*location) : node.fixed[pooled.location].numbers[0]) - pooled.target;
  const double scale = std::exp(coordinate(node.learned[pooled.scale].value_or(0)));
  const double share = 1 / (1 + pooled.precision * scale * scale);
  return {.mean = (location ? coordinate(*location) : node.fixed[pooled.location].numbers[0]) -
                  pooled.precision * scale * scale * share * gap,
          .sd = scale * std::sqrt(share),
          .share = share,
          .gap = gap};
}

std::vector<double> PriorLayer::start() const {
  std::vector<double> theta = space_.z;
  for (const auto& [i, bounded] : bounded_) theta[i] = 0;
  const std::vector<double> z = z_of(theta);
  for (const auto& [i, pooled] : pooled_) {
    const Pooling at = pooling(pooled, z);
    theta[i] = (space_.origins[i] + space_.units[i] * space_.z[i] - at.mean) / at.sd;
  }
  return theta;
}

std::vector<double> PriorLayer::theta_of(std::vector<double> z) const {
  for (const auto& [i, map] : bounded_) {
    const double x = from_coordinate(map.domain, space_.origins[i] + space_.units[i] * z[i]);
    z[i] = (place_inside(map.bounds, x, 1e-9 * space_.units[i]) - map.start) / map.step;
  }
  return z;
}

std::vector<double> PriorLayer::z_of(std::span<const double> theta) const {
  std::vector<double> z(theta.begin(), theta.end());
  for (const auto& [i, map] : bounded_)
    z[i] = (to_coordinate(map.domain, inside(map.bounds, map.start + map.step * theta[i])) - space_.origins[i]) /
           space_.units[i];
  for (const auto& [i, pooled] : pooled_) {
    const Pooling at = pooling(pooled, z);
    z[i] = (at.mean + at.sd * theta[i] - space_.origins[i]) / space_.units[i];
  }
  return z;
}

void PriorLayer::finish(std::span<const double> theta, std::span<const double> z, Order order,
                        EvaluationPart out) const {
  if (nodes_.empty() && stage_ != Stage::posterior) return;
  std::vector<double> unwanted(order < Order::gradient ? size() : 0);
  const EvaluationPart part{
      .value = out.value, .gradient = order < Order::gradient ? unwanted : out.gradient, .curvature = out.curvature};
  const std::vector<std::size_t> diagonal =
      order >= Order::diagonal ? diagonal_places(blocks(order)) : std::vector<std::size_t>();
  for (const Node& node : nodes_) add_prior(node, z, part, diagonal);
  if (stage_ == Stage::posterior) add_jacobians(z, part, diagonal);
  change_variables(theta, z, order, part, diagonal);
  for (std::size_t i = learner_->space.z.size(); i < size() && stage_ == Stage::held; ++i) {
    part.gradient[i] = 0;
    if (!diagonal.empty()) part.curvature[diagonal[i]] = 1;
  }
}

void PriorLayer::add_prior(const Node& node, std::span<const double> z, EvaluationPart out,
                           const std::vector<std::size_t>& diagonal) const {
  const Values values = parameters(node, z);
  Values slopes = values;
  for (Value& value : slopes) std::ranges::fill(value.numbers, 0.0);
  double points = 0;
  for (const std::size_t u : node.children) {
    const Unknown& child = space_.unknowns[u];
    const std::vector<double> coordinates = space_.coordinates(child, z);
    std::vector<double> x(child.size);
    from_coordinates(child.domain, coordinates, x);
    for (std::size_t j = 0, i = child.first; j < child.count && !kinks_.empty(); ++j, ++i) {
      if (kinks_[i].slope > 0 && z[i] == kinks_[i].at && space_.origins[i] != 0)
        x[j] = node.spec->prior->kink(values).value_or(Kink()).at;
    }
    const bool has_edge = child.domain == positive || child.domain == unit || child.domain == simplex;
    if (!std::ranges::all_of(x, [&](double number) { return contains(has_edge ? positive : real, number); })) {
      out.value = infinity;
      return;
    }
    std::vector<double> first(x.size());
    std::vector<double> second(x.size());
    out.value -= blaming(node.spec->density.plugin.name(), [&] {
      const double sum =
          node.spec->prior->log_prior(values, x, node.size, {.first = first, .second = second, .parameters = slopes});
      if (std::isnan(sum)) throw Error("it gave no number as a prior; try gdm plugin test on it");
      return sum;
    });
    space_.add_gradient(child, pull_back(child.domain, coordinates, first), -1, out.gradient);
    points += static_cast<double>(x.size()) / static_cast<double>(node.size);
    for (std::size_t j = 0, i = child.first; j < child.count && !diagonal.empty() && is_elementwise(child.domain);
         ++j, ++i) {
      const Jet<1> number = from_coordinate(child.domain, Jet<1>(coordinates[j], 0));
      out.curvature[diagonal[i]] -= number.chain(0, first[j], second[j]).second[0] * space_.units[i] * space_.units[i];
    }
  }
  for (std::size_t p = 0; p < values.size(); ++p) {
    if (!node.learned[p]) continue;
    const Unknown& own = space_.unknowns[node.learned[p].value_or(0)];
    space_.add_gradient(own, pull_back(own.domain, space_.coordinates(own, z), slopes[p].numbers), -1, out.gradient);
    // A guess: each point says about as much as a row would.
    for (std::size_t i = own.first; i < own.first + own.count && !diagonal.empty(); ++i)
      out.curvature[diagonal[i]] += points;
  }
}

/// Those of bounded parameters are left to `change_variables`.
void PriorLayer::add_jacobians(std::span<const double> z, EvaluationPart out,
                               const std::vector<std::size_t>& diagonal) const {
  for (const Unknown& unknown : space_.unknowns) {
    if (unknown.domain == real || unknown.count == 0 || bounded_.contains(unknown.first)) continue;
    const std::vector<double> coordinates = space_.coordinates(unknown, z);
    std::vector<double> gradient(coordinates.size());
    out.value -= log_jacobian(unknown.domain, coordinates, gradient);
    space_.add_gradient(unknown, gradient, -1, out.gradient);
    for (std::size_t j = 0; j < unknown.count && unknown.domain == unit && !diagonal.empty(); ++j)
      out.curvature[diagonal[unknown.first + j]] += (1 - gradient[j] * gradient[j]) / 2;
  }
}

void PriorLayer::change_variables(std::span<const double> theta, std::span<const double> z, Order order,
                                  EvaluationPart out, const std::vector<std::size_t>& diagonal) const {
  if (pooled_.empty() && bounded_.empty()) return;
  std::vector<double> slopes(size(), 1);  // of z by theta
  std::vector<double> bends(size());      // what the maps' own curves add to the diagonal
  for (const auto& [i, pooled] : pooled_) {
    const Node& node = nodes_[pooled.node];
    const Pooling at = pooling(pooled, z);
    const double by_coordinate = out.gradient[i] / space_.units[i];
    const auto pass_on = [&](int parameter, double slope) {
      if (const auto u = node.learned[parameter])
        space_.add_gradient(space_.unknowns[*u], {&slope, 1}, 1, out.gradient);
    };
    pass_on(pooled.location, by_coordinate * at.share);
    pass_on(pooled.scale, by_coordinate * at.share * (theta[i] * at.sd - 2 * (1 - at.share) * at.gap) - at.share);
    out.value -= std::log(at.sd);
    out.gradient[i] *= slopes[i] = at.sd / space_.units[i];
  }
  for (const auto& [i, map] : bounded_) {
    const Jet<1> u = map.start + map.step * Jet<1>(theta[i], 0);
    const Jet<1> own = coordinate_of(map.domain, inside(map.bounds, u)) / space_.units[i];
    bends[i] = out.gradient[i] * own.second[0];
    out.gradient[i] *= slopes[i] = own.first[0];
    if (stage_ != Stage::posterior) continue;
    const Jet<1> volume = is_interval(map.bounds) ? log(from_coordinate(unit, u) * from_coordinate(unit, -u)) : u;
    out.value -= volume.value;
    out.gradient[i] -= volume.first[0];
    bends[i] -= volume.second[0];
  }
  if (diagonal.empty()) return;
  double* cell = out.curvature.data();
  for (std::size_t first = 0; const std::size_t side : blocks(order)) {
    for (std::size_t i = first; i < first + side; ++i) {
      for (std::size_t j = first; j < first + side; ++j, ++cell)
        *cell = *cell * slopes[i] * slopes[j] + (i == j ? bends[i] : 0);
    }
    first += side;
  }
}

void PriorLayer::commit(std::span<const double> z, Random* random, Factor& into) const {
  for (const Node& node : nodes_) {
    const Values values = parameters(node, z);
    for (std::size_t p = 0; p < values.size(); ++p) {
      if (node.learned[p]) into.priors[node.spec->path_of(p)] = values[p].numbers;
    }
  }
  std::map<const PriorSpec*, double> modes;
  const auto unseen = [&](const PriorSpec& spec) {
    const Named<Density>& density = spec.density.plugin;
    if (density->joint()) return 0.0;
    if (modes.contains(&spec)) return modes[&spec];
    const std::shared_ptr<const Distribution> bound = density->bind(
        {.columns = std::vector<ColumnInfo>(1), .options = spec.density.options}, spec.values(1, into.priors));
    return random != nullptr ? draw_one(*complete_by_quadrature(bound, density->support()), *random)
                             : modes[&spec] = mode_of(*bound, density->support());
  };
  learner_->commit(z.first(learner_->space.z.size()), unseen, into);
}

}  // namespace gdm
