#pragma once

#include "data/output.hpp"
#include "data/table.hpp"

namespace gdm {

/// `guarded` puts an apostrophe before text that a spreadsheet would run as a formula. The reader takes it off.
enum class Formulas : std::uint8_t { guarded, raw };

/// A text as one CSV cell.
std::string csv_cell(std::string_view text, Formulas formulas);

/// Writes numbers with the fewest digits that read back exactly, and missing cells as empty.
void write_csv(const Table& table, Output& output, Formulas formulas = Formulas::guarded);

}  // namespace gdm
