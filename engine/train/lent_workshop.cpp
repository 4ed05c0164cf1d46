#include "train/lent_workshop.hpp"

#include <fmt/format.h>

#include "data/passes.hpp"

namespace gdm {

void LentWorkshop::in_parallel(int count, const std::function<void(int)>& work) { for_each_task(count, work); }

bool LentWorkshop::proceed(double loss) {
  reporter_.progress(fmt::format("fitting {}, iteration {}, loss {:.8g}", plugin_, ++iterations_, loss), -1);
  if (record_ == nullptr) return true;
  record_->method = plugin_;
  record_->iterations = iterations_;
  return true;
}

void LentWorkshop::finish(Termination termination) {
  if (record_ == nullptr || termination == Termination::converged) return;
  record_->method = plugin_;
  record_->termination = termination;
}

void LentWorkshop::note(const std::string& line) {
  if (record_ != nullptr) reporter_.note(line);
}

}  // namespace gdm
