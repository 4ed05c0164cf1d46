#pragma once

#include "infer/answers.hpp"

namespace gdm {

/// The distribution of a number in each row where it is missing, given the rest. A cell is missing where the row is
/// impossible or has the number, or where that figure does not exist.
struct NumberPrediction {
  ColumnPtr mean;  // the median where there is no mean
  ColumnPtr sd;
  ColumnPtr lower;  // of the central 95%
  ColumnPtr upper;
};

enum class Detail : std::uint8_t {
  intervals,
  mean,           // only that
  typical_value,  // only `mean`, which for whole numbers is then the median
};

NumberPrediction predict_number(const Model& model, const Frame& frame, int target, Detail detail, Reporter& reporter);

}  // namespace gdm
