#pragma once

#include <string>
#include <vector>

#include "riffle/options.h"

// Lists of columns as users type them: separated by commas, with odd names in backticks.

namespace riffle::cli {

/// "site, time desc nulls first"
std::vector<SortOrder> ParseSortKeys(const std::string& text);

}  // namespace riffle::cli
