#pragma once

// The distributions of one number in some rows, each a mixture over what the row hides.

#include <deque>

#include "model/plain_rows.hpp"

namespace gdm {

class Mixtures {
 public:
  Mixtures(std::int64_t rows, Domain support) : rows_(rows), support_(support) {}

  /// Adds the members of a group in which the column is missing. Row r of the block belongs to mixture `owners[r]`,
  /// with its weight in the group times `shares[r]`. The block's cells must outlive this.
  void add(const Factor& factor, const std::shared_ptr<const Distribution>& distribution, int column,
           const Block& block, const Group& group, const std::int64_t* owners, const double* shares);

  /// By mixture; NaN for one without members. `quantiles` needs `moments` first.
  struct Moments {
    std::vector<double> means, sds;
  };
  [[nodiscard]] Moments moments() const;
  /// Only of the mixtures that are `wanted`.
  [[nodiscard]] std::vector<double> quantiles(double share, const Moments& moments,
                                              const std::function<bool(std::int64_t)>& wanted) const;

 private:
  struct Member {
    std::int64_t owner;
    double weight;
  };
  struct Part {
    const Factor* factor;
    PlainRows plain;
    int column;
    std::vector<std::uint16_t> rows;
    std::vector<Member> members;  // in the order of the rows
  };

  std::int64_t rows_;
  Domain support_;
  std::deque<Part> parts_;
  std::vector<double> totals_ = std::vector<double>(rows_);
};

}  // namespace gdm
