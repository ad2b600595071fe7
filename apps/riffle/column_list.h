#pragma once

#include <string>
#include <vector>

#include "riffle/options.h"

// Lists of columns as users type them: separated by commas, with odd names in backticks.

namespace riffle::cli {

/// "site, year"; none if the text is empty.
std::vector<std::string> ParseColumns(const std::string& text);

/// "user_id = id, day"
std::vector<JoinKey> ParseJoinKeys(const std::string& text);

/// "site, time desc nulls first"
std::vector<SortOrder> ParseSortKeys(const std::string& text);

}  // namespace riffle::cli
