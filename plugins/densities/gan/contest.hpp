#pragma once

#include "generator.hpp"
#include "networks/kept_rows.hpp"

namespace gdm::plugins {

/// Trains a generator against a critic, by the non-saturating loss (Goodfellow and others 2014). Both are told the
/// region of each row (Liu and others 2020), so no mode can be dropped or get another's share. The critic sees all rows
/// through noise that fades (Sønderby and others 2017), and a made row gets the gaps of a real one.
class Contest {
 public:
  /// A missing cell of `rows` is NaN, and each column of `untrained` knows its numbers.
  Contest(const RowSet<double>& rows, Generator untrained, const Options& options, Random random);

  void step(float done);
  /// The critic's on the last batch, scaled up to all rows. It is log(4) for each if the critic can only guess.
  [[nodiscard]] double loss() const { return loss_ * rows_.weight(); }
  /// Its weights are a running mean of those in training, which circle around the balance.
  [[nodiscard]] const Generator& generator() const { return mean_; }

  std::int64_t steps;

 private:
  struct Player {
    Player(const std::vector<int>& sizes, Random& random);
    /// The rows take the regions of the batch in turn.
    Matrix& forward(const View& rows, const std::vector<int>& regions_of_batch);
    void descend(float rate);

    Network network;
    Network gradient;
    std::vector<AdamMoments> moments;
    Propagation pass{Generator::activation};
    std::vector<Inputs::Entry> regions;  // of the rows in the pass
  };

  void deal(float blur);
  void train_critic(float rate);
  void train_maker(float rate);

  const RowSet<double>& rows_;
  Generator mean_;
  Random random_;
  float rate_;
  Player maker_;
  Player critic_;
  std::vector<int> regions_;  // by row
  std::vector<int> batch_;
  std::vector<int> batch_regions_;
  Matrix noise_;
  Matrix shown_;  // the made rows, and then the real ones
  Matrix slopes_;
  double loss_ = 0;
};

}  // namespace gdm::plugins
