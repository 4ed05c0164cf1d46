#pragma once

// A fit whose loop the caller owns. It has one set of parameters, which theta, the steps of EM and names all reach.

#include <list>

#include "api/engine.hpp"
#include "api/tables.hpp"

namespace gdm {

class GradientObjective;

class ManualTrainer {
 public:
  /// The statistics of one step of EM, which the trainer holds until its parameters change.
  struct Expectation {
    double objective = 0;  // minus the mean log-likelihood of a row; at another temperature, the free energy
    const ManualTrainer* owner = nullptr;
    std::uint64_t stamp = 0;
  };

  /// Learns levels, features and scales from `data`, and starts where a fit would. `start` is an earlier fit to start
  /// from instead. `engine` must outlive the trainer.
  ManualTrainer(const Engine& engine, const std::shared_ptr<const Spec>& spec, std::shared_ptr<Dataset> data,
                std::uint64_t seed = 0, std::shared_ptr<const Model> start = {});
  ManualTrainer(const ManualTrainer&) = delete;
  ManualTrainer& operator=(const ManualTrainer&) = delete;
  ~ManualTrainer();

  [[nodiscard]] const std::shared_ptr<Dataset>& data() const { return data_; }

  /// Well-scaled unconstrained coordinates of all that the model learns. Their meaning never changes.
  std::span<const double> theta();
  void set_theta(std::span<const double> theta);
  void set_theta(std::size_t index, double value);
  /// The mean loss of the rows, plus minus the log-priors over the training rows' weight. A batch estimates that of its
  /// table without bias. It is infinite where theta is not valid.
  double objective(const Batch& rows);
  /// The same with its gradient by theta. Throws `Error` rather than give infinity.
  Evaluation gradient(const Batch& rows);

  Expectation expect(const Batch& rows, double temperature = 1);
  /// Takes the latest expectation, once.
  void maximize(const Expectation& expectation);

  NamedValues parameters() { return parameters_by_name(current()); }
  void set(const NamedValues& values);
  Model fitted();

 private:
  struct Learning;
  struct View;

  std::unique_ptr<Learning> start_learning();
  /// These two bring theta, and the model of EM, up to date.
  GradientObjective& smooth();
  Learning& steps();
  Model current();
  void changed_theta();
  void changed_steps();
  Frame frame_of(Dataset& data) const;
  View& view_of(const std::shared_ptr<Dataset>& data);
  Evaluation evaluate(const Batch& rows, Order order);

  const Engine& engine_;
  std::shared_ptr<Dataset> data_;
  std::uint64_t seed_;
  std::shared_ptr<const Model> start_;
  Prepared prepared_;
  double weight_;

  // EM makes its learners anew at each step, which would move theta's origin, so each has a copy of the model.
  std::unique_ptr<Learning> smooth_;
  std::unique_ptr<Learning> steps_;
  std::unique_ptr<View> training_view_;
  std::list<std::unique_ptr<View>> other_views_;  // the latest first
  std::vector<double> theta_;
  bool theta_is_stale_ = false;
  bool steps_are_stale_ = false;
  std::shared_ptr<Dataset> expected_rows_;
  std::uint64_t stamp_ = 0;  // changes with the parameters, and with each expectation
};

/// Throws `Error` unless the numbers are finite and as many as theta has.
void check_theta(std::span<const double> numbers, std::size_t size);

}  // namespace gdm
