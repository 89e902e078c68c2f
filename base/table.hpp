// Tables in text, as spreadsheets and scripts write them.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace lanewise {

/// Calls `row` for each line that has a cell with something in it, and names the line in any error.
/// Cells may be quoted, and are trimmed; empty ones at a line's end are dropped. They are separated by whichever of
/// tabs, semicolons and commas first stands outside quotes in that order, or else by blanks.
void for_each_row(std::string_view text, const std::function<void(std::span<const std::string> cells)>& row);

}  // namespace lanewise
