#pragma once

#include <gdm/workshop.hpp>

#include "data/reporter.hpp"
#include "model/model.hpp"

namespace gdm {

/// The workshop of one plugin that iterates by itself. What it does goes into the fit's record, unless that is null.
class LentWorkshop final : public Workshop {
 public:
  LentWorkshop(std::string plugin, std::uint64_t seed, FitRecord* record, Reporter& reporter)
      : plugin_(std::move(plugin)), seed_(seed), record_(record), reporter_(reporter) {}

  [[nodiscard]] std::uint64_t seed() const override { return seed_; }
  void in_parallel(int count, const std::function<void(int)>& work) override;
  bool proceed(double loss) override;
  void finish(Termination termination) override;
  void note(const std::string& line) override;

 private:
  std::string plugin_;
  std::uint64_t seed_;
  FitRecord* record_;
  Reporter& reporter_;
  int iterations_ = 0;
};

}  // namespace gdm
