#pragma once

#include <functional>
#include <gdm/block.hpp>
#include <gdm/error.hpp>
#include <memory>
#include <utility>

namespace gdm {

/// What a preparing pass keeps of a range of rows. One thread uses it at a time.
class GDM_VISIBLE Accumulator {
 public:
  virtual ~Accumulator() = default;
  /// `rows` are those of the block that count, with their weights.
  virtual void add(const Block& block, const Group& rows) = 0;
  /// `later` is of the same type and covers the rows that follow.
  virtual void merge(Accumulator& later) = 0;
};

/// The training rows, as passes that the engine runs on all threads and merges in a fixed order.
class GDM_VISIBLE Rows {
 public:
  using Factory = std::function<std::unique_ptr<Accumulator>()>;

  virtual ~Rows() = default;
  [[nodiscard]] virtual std::int64_t count() const = 0;
  /// Passes over one block in `every`.
  [[nodiscard]] virtual std::unique_ptr<Accumulator> pass(const Factory& make, int every) const = 0;

  /// The same, with a `T` made from `arguments` for each range.
  template <class T, class... Arguments>
  [[nodiscard]] T reduce(int every, const Arguments&... arguments) const {
    return std::move(static_cast<T&>(*pass([&] { return std::make_unique<T>(arguments...); }, every)));
  }
};

}  // namespace gdm
