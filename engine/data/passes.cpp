#include "data/passes.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>

#include <exception>

namespace gdm {

void run_both(const std::function<void()>& first, const std::function<void()>& second) {
  // Left to itself oneTBB would cancel the other side, and the error reported would depend on timing.
  const auto guarded = [](const std::function<void()>& work, std::exception_ptr& error) {
    return [&] {
      try {
        work();
      } catch (...) {
        error = std::current_exception();
      }
    };
  };
  std::exception_ptr first_error;
  std::exception_ptr second_error;
  tbb::parallel_invoke(guarded(second, second_error), guarded(first, first_error));
  if (first_error || second_error) std::rethrow_exception(first_error ? first_error : second_error);
}

void isolated(const std::function<void()>& work) { tbb::this_task_arena::isolate(work); }

void for_each_task(int count, const std::function<void(int)>& work) {
  tbb::parallel_for(0, count, [&](int i) { isolated([&] { work(i); }); });
}

void for_blocks(std::int64_t blocks, const std::function<void(Range)>& work) {
  const auto map = [&](Range range) { return work(range), true; };
  reduce_blocks({.begin = 0, .end = blocks}, map, [](bool, bool) {});
}

}  // namespace gdm
