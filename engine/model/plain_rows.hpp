#pragma once

// A group's distribution with its parameters worked out, for questions that are asked again and again.

#include "model/model.hpp"

namespace gdm {

/// It refers to the cells and the rows that it was made from. The groups' slot is 0, and they have no weights.
struct PlainRows {
  std::shared_ptr<const Distribution> distribution;
  std::vector<Cells> columns;
  int rows = 0;
  std::vector<Group> groups;
  std::shared_ptr<const void> memory = {};  // of any cells that were made for it

  [[nodiscard]] Block block() const { return {.rows = rows, .columns = columns}; }
};

/// One of the engine's own distributions that has work to do before it can answer.
class Indirect {
 public:
  virtual ~Indirect() = default;
  [[nodiscard]] virtual PlainRows plain(const Block& block, const Group& group) const = 0;
};

/// The group lists its rows.
inline PlainRows plain_rows(const std::shared_ptr<const Distribution>& distribution, const Block& block,
                            const Group& group) {
  if (const auto* indirect = dynamic_cast<const Indirect*>(distribution.get())) return indirect->plain(block, group);
  return {.distribution = distribution,
          .columns = {block.columns.begin(), block.columns.end()},
          .rows = block.rows,
          .groups = {group}};
}

}  // namespace gdm
