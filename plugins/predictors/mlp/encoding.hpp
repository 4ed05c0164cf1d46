#pragma once

// From columns to a network's inputs. The dense ones come first: each number, standardised, followed by a flag for its
// gaps if training had any. Levels and words follow, and are never expanded into columns.

#include <gdm/predictor.hpp>

#include "networks/network.hpp"

namespace gdm::plugins {

struct Encoding {
  struct Column {
    Kind kind = Kind::number;
    int first = 0;  // its first input
    int size = 0;
    double mean = 0;
    double scale = 0;  // 1 / sd, or 0 for a number that is left out
    bool gaps = false;

    /// A category has an input for unseen levels and one for empty cells before those of its levels.
    [[nodiscard]] int input_of(std::int32_t code) const {
      return first + code - (kind == Kind::category ? unseen_code : 0);
    }
  };

  /// `described` need only their means, scales and gaps.
  Encoding(const std::vector<ColumnInfo>& infos, std::vector<Column> described);
  /// Throws `Error` if the state does not suit the columns.
  static Encoding read(const std::vector<ColumnInfo>& infos, const State& state);
  void write(State& state) const;

  std::vector<Column> columns;
  int dense = 0;
  int inputs = 0;
};

/// What the training rows say about the inputs.
struct Survey {
  Encoding encoding;
  std::vector<double> mean_squares;  // by input: for a level, its share of the rows
};

Survey survey(const std::vector<ColumnInfo>& infos, const Rows& rows, std::set<Finding>& findings);

/// The inputs of one block's rows.
class EncodedBlock {
 public:
  /// They are valid until the next call. `spare` rows of zeros follow the block's.
  Inputs load(const Encoding& encoding, const Block& block, int spare);

 private:
  Matrix dense_;  // a row for each input
  std::vector<Inputs::Entry> entries_;
};

}  // namespace gdm::plugins
