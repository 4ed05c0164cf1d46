#pragma once

#include <atomic>
#include <mutex>

#include "data/reporter.hpp"

namespace gdm {

/// Counts the blocks that a pass has finished, from any thread.
class PassProgress {
 public:
  PassProgress(Reporter& reporter, std::string_view task, std::int64_t blocks)
      : reporter_(reporter), task_(task), blocks_(blocks) {}

  void finish_block() {
    const std::int64_t done = ++done_;
    if (done % 16 != 0) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) reporter_.progress(task_, static_cast<double>(done) / static_cast<double>(blocks_));
  }

 private:
  Reporter& reporter_;
  std::string_view task_;
  std::int64_t blocks_;
  std::atomic<std::int64_t> done_ = 0;
  std::mutex mutex_;
};

}  // namespace gdm
