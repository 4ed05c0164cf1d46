#pragma once

#include "machine.hpp"
#include "networks/kept_rows.hpp"
#include "networks/matrix.hpp"

namespace gdm::plugins {

/// Trains a machine by persistent contrastive divergence (Tieleman 2008), with Adam. It works on units less their
/// means (Montavon and Müller 2012), so that a step in the weights does not act as one in the biases.
class Divergence {
 public:
  /// Goes on from `start` unless that is null.
  Divergence(const RowSet<Bit>& rows, int hidden, const Machine* start, const Options& options, Random random);

  void step(float done);
  /// The squared error with which the hidden units give back the last batch, scaled up to all rows.
  double loss();
  [[nodiscard]] Machine machine() const;

  std::int64_t steps;

 private:
  void survey();
  void start_from(const Machine& start);
  void load_batch();
  void redraw_gaps();
  void jump();
  std::vector<double> log_masses(const Matrix& visible);
  void infer_hidden(const Matrix& visible, Matrix& hidden) const;
  void infer_visible(const Matrix& hidden, Matrix& visible) const;
  void add_statistics(const Matrix& visible, const Matrix& hidden, float factor);

  const RowSet<Bit>& rows_;
  Random random_;
  float rate_;
  float decay_;                           // for each row
  std::vector<float> centres_;            // of the visible units
  std::vector<float> guesses_;            // at the missing cells, centred, in the order of the rows
  std::vector<std::size_t> first_guess_;  // by row
  std::vector<int> batch_;

  struct Part {
    Part(int rows, int columns) : values(rows, columns), slopes(rows, columns), moments(values, 0.5F) {}
    Matrix values;
    Matrix slopes;
    AdamMoments moments;
  };
  Part weights_;
  Part visible_biases_;
  Part hidden_biases_;
  Matrix transposed_;

  Matrix data_;  // centred, as are the chains
  Matrix chains_;
  Matrix hidden_;
  Matrix spare_;
};

}  // namespace gdm::plugins
