#pragma once

// What the commands can do, as C++. Everything throws `Error` or `dsl::Diagnostic` for a fault in its input.

#include "study/metrics.hpp"
#include "train/fit.hpp"

namespace gdm {

struct PredictOptions {
  std::string target = {};             // empty: the variable of the first line
  std::vector<std::string> keep = {};  // columns of the table to put before the results
  Decision decision = {};
  bool hidden = false;     // adds what densities have inside them: topics' shares, a parse, hidden units
  bool filter = false;     // along a sequence, uses only the past
  std::int64_t ahead = 0;  // in place of the rows, forecasts so many steps past each sequence
};

struct ScoreOptions {
  std::vector<std::string> keep = {};
  std::vector<std::string> given = {};
  std::vector<std::string> without = {};
  bool novelty = false;
  std::uint64_t seed = 0;
};

struct SampleOptions {
  std::int64_t rows = 1;      // with `inputs`, for each of their rows
  std::int64_t length = 0;    // of each sequence among those rows; 0 for one sequence
  std::string given = {};     // conditions
  Dataset* inputs = nullptr;  // for the variables that have no line
  std::uint64_t seed = 0;
};

class Engine {
 public:
  /// `reporter` must outlive the engine and what it returns.
  explicit Engine(Reporter& reporter, const std::vector<std::filesystem::path>& plugin_folders = {})
      : reporter_(reporter), registry_(plugin_folders) {}

  [[nodiscard]] const Registry& registry() const { return registry_; }
  [[nodiscard]] Reporter& reporter() const { return reporter_; }

  [[nodiscard]] std::shared_ptr<const Spec> parse(dsl::Source source) const;
  [[nodiscard]] std::shared_ptr<const Spec> parse_file(const std::string& path) const;
  [[nodiscard]] Dataset read(const std::vector<std::string>& paths, ReadOptions options = {}) const;
  /// `label` stands for the condition in messages.
  [[nodiscard]] Dataset where(Dataset data, const std::string& condition, const std::string& label = "--where") const;

  void check(const std::shared_ptr<const Spec>& spec, Dataset* data) const {
    check_model(spec, data, registry_, reporter_);
  }
  [[nodiscard]] Model fit(const std::shared_ptr<const Spec>& spec, Dataset& data,
                          const FitOptions& options = {}) const {
    return fit_model(spec, data, registry_, options, reporter_);
  }

  /// Opens a fitted file, or a model that has nothing to learn.
  [[nodiscard]] Model load(const std::string& path) const;
  static void save(const Model& model, const std::string& path);

  // In predictions.cpp.
  [[nodiscard]] Table predict(const Model& fitted, Dataset& data, const PredictOptions& options = {}) const;
  [[nodiscard]] Table explain(const Model& fitted, Dataset& data, const PredictOptions& options = {}) const;
  [[nodiscard]] Metrics evaluate(const Model& fitted, Dataset& data, const PredictOptions& options = {}) const;
  [[nodiscard]] Table score(const Model& fitted, Dataset& data, const ScoreOptions& options = {}) const;

  // In generation.cpp.
  [[nodiscard]] Table sample(const Model& fitted, const SampleOptions& options) const;
  [[nodiscard]] Table impute(const Model& fitted, Dataset& data, std::uint64_t seed = 0) const;
  [[nodiscard]] static Table query(const Model& fitted, const std::string& text);

 private:
  Reporter& reporter_;
  Registry registry_;
};

}  // namespace gdm
