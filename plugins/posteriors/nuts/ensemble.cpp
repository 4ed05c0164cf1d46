#include "ensemble.hpp"

namespace gdm::plugins {

Ensemble::Ensemble(Sampled& posterior, Metric metric, int chains, int depth, Monitor& monitor)
    : posterior_(posterior), monitor_(monitor), metric_(std::move(metric)) {
  chains_.reserve(chains);
  for (int i = 0; i < chains; ++i)
    chains_.emplace_back(posterior, metric_, depth, Random(posterior.job().seed, first_chain + i));
}

int Ensemble::run(int count, const std::function<void(int, Chain&)>& visit) {
  constexpr int longest_round = 25;
  int done = 0;
  while (done < count && !stopped_) {
    const int round = std::min(longest_round, count - done);
    posterior_.in_parallel(size(), [&](int number) {
      for (int i = 0; i < round; ++i) visit(number, chains_[number]);
    });
    done += round;
    double sum = 0;
    for (const Chain& chain : chains_) sum += chain.point().value;
    stopped_ = !monitor_.proceed(sum / size());
  }
  return done;
}

void Ensemble::correct_metric(Correction correction) {
  std::vector<VectorXd> places;
  for (const Chain& chain : chains_) places.push_back(chain.theta());
  metric_.apply(std::move(correction));
  posterior_.in_parallel(size(), [&](int number) { chains_[number].move_to(places[number]); });
}

}  // namespace gdm::plugins
