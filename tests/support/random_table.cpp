#include "support/random_table.hpp"

#include <fmt/format.h>

#include "support/workspace.hpp"

namespace gdm::test {

RandomTable::RandomTable(int rows, double gaps, unsigned seed) : cells{{"y", "f", "u", "v", "g"}} {
  for (int row = 0; row < rows; ++row) {
    Random random(seed, row);
    const auto y = static_cast<int>(random() % 3);
    // Multiples of 1/1024 stay exact when they are shifted far or scaled by a power of two.
    const double u = std::round(1024 * (y + standard_normal(random))) / 1024;
    const double v = std::round(1024 * (u / 2 - y + (1 + y) * standard_normal(random))) / 1024;
    const std::string g(1, static_cast<char>('p' + (random() % 2 == 0 ? y : random() % 4)));
    const bool flag = u - v / 2 + 2 * standard_normal(random) > 1;
    const bool has_u = random.uniform() >= gaps;
    const bool has_g = random.uniform() >= gaps;
    cells.push_back({std::string(1, static_cast<char>('a' + y)), flag ? "yes" : "no", has_u ? fmt::format("{}", u) : "", fmt::format("{}", v), has_g ? g : ""});
  }
}

std::string RandomTable::csv() const {
  std::string text;
  for (const auto& row : cells) text += fmt::format("{}\n", fmt::join(row, ","));
  return text;
}

void RandomTable::set_affine(const std::string& name, const std::string& column, double factor, double shift) {
  const auto from = std::ranges::find(cells[0], column) - cells[0].begin();
  for (auto& row : cells) {
    const std::string& cell = row[from];
    const std::string value = &row == cells.data() ? name : cell.empty() ? "" : fmt::format("{}", factor * std::stod(cell) + shift);
    (name == column ? row[from] : row.emplace_back()) = value;
  }
}

}  // namespace gdm::test
