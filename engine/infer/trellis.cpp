#include "infer/trellis.hpp"

#include <Eigen/Core>
#include <gdm/vector_math.hpp>

namespace gdm {
namespace {

constexpr int padded_states(int states) { return (states + 3) / 4 * 4; }

/// Calls `work.operator()<Size>()` with the stride as a constant, where it is small enough for registers to hold.
template <class Work>
void with_size(int stride, const Work& work) {
  if (stride == 4) return work.template operator()<4>();
  if (stride == 8) return work.template operator()<8>();
  if (stride == 12) return work.template operator()<12>();
  if (stride == 16) return work.template operator()<16>();
  if (stride == 20) return work.template operator()<20>();
  work.template operator()<Eigen::Dynamic>();
}

template <int Size>
using Vector = Eigen::Array<double, Size, 1>;

/// The sum of `weights[k]` times row k, in two halves that do not wait for each other. The rows are padded too.
template <int Size>
[[gnu::always_inline]] inline void combine(const double* rows, const double* weights, int states, Vector<Size>& sum,
                                           Vector<Size>& odd) {
  const auto row = [&](std::ptrdiff_t k) { return Eigen::Map<const Vector<Size>>(rows + k * sum.size(), sum.size()); };
  sum = weights[0] * row(0);
  odd = weights[1] * row(1);
  for (int k = 2; k < states; k += 2) {
    sum += weights[k] * row(k);
    odd += weights[k + 1] * row(k + 1);
  }
  sum += odd;
}

int draw_state(std::span<const double> weights, Random& random) {
  double rest = 0;
  for (const double weight : weights) rest += weight;
  rest *= random.uniform();
  int drawn = 0;
  for (int k = 0; k < std::ssize(weights) && rest > 0; ++k) {
    if (weights[k] > 0) drawn = k;
    rest -= weights[k];
  }
  return drawn;
}

}  // namespace

Moves::Moves(int states, std::vector<double> logs)
    : states_(states),
      stride_(padded_states(states)),
      logs_(std::move(logs)),
      shift_(std::max(std::ranges::max(logs_), -1e300)),
      onward_(static_cast<std::size_t>(stride_ + 1) * stride_),
      back_(onward_.size()) {
  sums.resize(onward_.size());
  for (std::ptrdiff_t from = 0; from <= states; ++from) {
    for (std::ptrdiff_t to = 0; to < states; ++to) {
      const double score = onward_[(from < states ? from : stride_) * stride_ + to] =
          std::exp(logs_[from * states + to] - shift_);
      if (from < states) back_[to * stride_ + from] = score;
    }
  }
}

std::vector<double> Moves::counts() const {
  std::vector<double> counts;
  for (std::ptrdiff_t from = 0; from < states_; ++from) {
    for (std::ptrdiff_t at = from * stride_; at < from * stride_ + states_; ++at)
      counts.push_back(onward_[at] > 0 ? sums[at] * onward_[at] : 0);
  }
  counts.insert(counts.end(), sums.end() - stride_, sums.end() - stride_ + states_);
  return counts;
}

void Trellis::reset(std::int64_t rows, int states) {
  states_ = states;
  stride_ = padded_states(states);
  scores_.resize(std::max<std::size_t>(scores_.size(), rows * stride_));
  shares_.resize(scores_.size());
  log_steps.resize(rows);
  scratch_.resize(static_cast<std::size_t>(block_rows) * stride_);
}

void Trellis::store(std::int64_t first, int rows, Panel logs, const double* common) {
  double* __restrict top = &log_steps[first];
  std::fill_n(top, rows, std::numeric_limits<double>::lowest());
  for (int k = 0; k < states_; ++k) {
    const double* __restrict own = logs[k];
    for (int row = 0; row < rows; ++row) top[row] = own[row] > top[row] ? own[row] : top[row];
  }
  for (std::ptrdiff_t k = 0; k < stride_; ++k) {
    const double* __restrict own = logs[std::min<std::ptrdiff_t>(k, states_ - 1)];
    double* __restrict out = &scores_[first * stride_ + k];
    const double mask = k < states_ ? 0 : infinity;
    for (std::ptrdiff_t row = 0; row < rows; ++row) out[row * stride_] = own[row] - top[row] - mask;
  }
  for (int row = 0; row < rows && common != nullptr; ++row) top[row] += common[row];
}

void Trellis::best_path(Range rows, Steps steps, std::int32_t* path) const {
  std::vector<std::uint16_t> before((rows.end - rows.begin) * states_);
  Eigen::ArrayXd best =
      Eigen::Map<const Eigen::ArrayXd>(&steps[rows.begin].logs_[static_cast<std::size_t>(states_) * states_], states_);
  Eigen::ArrayXd next(states_);
  Eigen::ArrayXd chosen(states_);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    if (row > rows.begin) {
      next.setConstant(-infinity);
      chosen.setZero();
      for (int from = 0; from < states_; ++from) {
        const double* logs = &steps[row].logs_[static_cast<std::size_t>(from) * states_];
        for (int to = 0; to < states_ && best[from] > -infinity; ++to) {
          const double score = best[from] + logs[to];
          chosen[to] = score > next[to] ? from : chosen[to];
          next[to] = std::max(next[to], score);
        }
      }
      std::ranges::copy(chosen.cast<std::uint16_t>().eval(), &before[(row - rows.begin) * states_]);
      best = next;
    }
    best += Eigen::Map<const Eigen::ArrayXd>(&scores_[row * stride_], states_);
    best -= std::max(best.maxCoeff(), -1e300);
  }
  auto state = static_cast<std::int32_t>(std::ranges::max_element(best) - best.begin());
  for (std::int64_t row = rows.end; row-- > rows.begin; state = before[(row - rows.begin) * states_ + state])
    path[row] = state;
}

void Trellis::filter(Range rows, Steps steps) {
  with_size(stride_, [&]<int Size>() { filter_as<Size>(rows, steps); });
}

void Trellis::smooth(Range rows, Steps steps, double weight) {
  with_size(stride_, [&]<int Size>() { smooth_as<Size>(rows, steps, weight); });
}

/// Each row's shares are scaled to sum to 1 (Rabiner 1989). The next prediction starts from them before they are, so it
/// need not wait for the division.
template <int Size>
void Trellis::filter_as(Range rows, Steps steps) {
  using Row = Eigen::Map<Vector<Size>>;
  Vector<Size> predicted =
      Eigen::Map<const Vector<Size>>(&steps[rows.begin].onward_[static_cast<std::size_t>(stride_) * stride_], stride_);
  Vector<Size> joint = predicted;
  Vector<Size> spare = predicted;
  std::array<double, block_rows> totals{};
  for (std::int64_t first = rows.begin; first < rows.end; first += block_rows) {
    const auto size = static_cast<int>(std::min<std::int64_t>(block_rows, rows.end - first));
    const double* __restrict logs = &scores_[first * stride_];
    double* __restrict likelihoods = scratch_.data();
    for (int i = 0, end = size * stride_; i < end; ++i) likelihoods[i] = exp_nonpositive(logs[i]);
    for (std::int64_t i = 0, row = first; i < size; ++i, ++row) {
      Row scores(&scores_[row * stride_], stride_);
      joint = predicted * Row(&scratch_[i * stride_], stride_);
      double total = joint.sum();
      if (total < 1e-200) {  // the states that fit the row best cannot be reached, so the scale must be another's
        joint = predicted.log() + scores;
        const double top = std::max(joint.maxCoeff(), -1e300);
        joint = (joint - top).unaryExpr(&exp_nonpositive);
        total = joint.sum();
        log_steps[row] += top;
      }
      log_steps[row] += steps[row].shift_;
      totals[i] = total;
      const double scale = total > 0 ? 1 / total : 0;
      scores = predicted;
      Row(&shares_[row * stride_], stride_) = joint * scale;
      if (row + 1 == rows.end) break;
      combine<Size>(steps[row + 1].onward_.data(), joint.data(), states_, predicted, spare);
      predicted *= scale;
    }
    double* __restrict out = &log_steps[first];
    for (int i = 0; i < size; ++i) out[i] += std::log(totals[i]);
  }
}

void Trellis::draw_path(Range rows, Steps steps, Random& random, std::int32_t* path) const {
  std::vector<double> weights(states_);
  for (std::int64_t row = rows.end; row-- > rows.begin;) {
    for (int k = 0; k < states_; ++k)
      weights[k] =
          shares_[row * stride_ + k] * (row + 1 < rows.end ? steps[row + 1].back_[path[row + 1] * stride_ + k] : 1);
    path[row] = draw_state(weights, random);
  }
}

/// p(j at t, k at t + 1 | all) = p(j at t | past) A(j, k) p(k at t + 1 | all) / p(k at t + 1 | past). Nothing in it can
/// overflow, as scaled backward messages can.
template <int Size>
void Trellis::smooth_as(Range rows, Steps steps, double weight) {
  using Row = Eigen::Map<Vector<Size>>;
  Vector<Size> later = Row(&shares_[(rows.end - 1) * stride_], stride_);
  Vector<Size> ratios = later;
  Vector<Size> spare = later;
  for (std::int64_t row = rows.end - 1; row > rows.begin; --row) {
    const Moves& moves = steps[row];
    ratios = later * Row(&scores_[row * stride_], stride_).max(1e-300).inverse();
    Row own(&shares_[(row - 1) * stride_], stride_);
    for (std::ptrdiff_t from = 0; from < states_ && weight != 0; ++from)
      Row(&moves.sums[from * stride_], stride_) += (weight * own[from]) * ratios;
    combine<Size>(moves.back_.data(), ratios.data(), states_, later, spare);
    later *= own;
    own = later;
  }
  Row(&steps[rows.begin].sums[static_cast<std::size_t>(stride_) * stride_], stride_) += weight * later;
}

void Trellis::load(std::int64_t first, int rows, const double* factors, Panel out) const {
  for (int k = 0; k < states_; ++k) {
    const double* __restrict own = &shares_[first * stride_ + k];
    double* __restrict to = out[k];
    for (std::ptrdiff_t row = 0; row < rows; ++row) to[row] = own[row * stride_] * factors[row];
  }
}

}  // namespace gdm
