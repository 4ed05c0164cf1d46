#pragma once

// What the commands can do, as C++. Everything throws `Error` or `dsl::Diagnostic` for a fault in its input.

#include "study/metrics.hpp"
#include "train/fit.hpp"

namespace gdm {

struct PredictOptions {
  std::vector<std::string> keep = {};  // columns of the table to put before the predictions
};

class Engine {
 public:
  /// `reporter` must outlive the engine and what it returns.
  explicit Engine(Reporter& reporter, const std::vector<std::filesystem::path>& plugin_folders = {})
      : reporter_(reporter), registry_(plugin_folders) {}

  [[nodiscard]] const Registry& registry() const { return registry_; }

  [[nodiscard]] std::shared_ptr<const Spec> parse(dsl::Source source) const;
  [[nodiscard]] std::shared_ptr<const Spec> parse_file(const std::string& path) const;
  [[nodiscard]] Dataset read(const std::vector<std::string>& paths, ReadOptions options = {}) const;

  void check(const std::shared_ptr<const Spec>& spec, Dataset* data) const { check_model(spec, data, reporter_); }
  [[nodiscard]] Model fit(const std::shared_ptr<const Spec>& spec, Dataset& data,
                          const FitOptions& options = {}) const {
    return fit_model(spec, data, registry_, options, reporter_);
  }

  /// Opens a fitted file, or a model that has nothing to learn.
  [[nodiscard]] Model load(const std::string& path) const;
  static void save(const Model& model, const std::string& path);

  [[nodiscard]] Table predict(const Model& model, Dataset& data, const PredictOptions& options = {}) const;
  [[nodiscard]] Table score(const Model& model, Dataset& data, const std::vector<std::string>& keep = {}) const;
  [[nodiscard]] Metrics evaluate(const Model& model, Dataset& data) const;

 private:
  Reporter& reporter_;
  Registry registry_;
};

}  // namespace gdm
