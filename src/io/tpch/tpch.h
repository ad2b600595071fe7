#pragma once

#include <string>
#include <vector>

#include "io/table_maker.h"

namespace riffle::tpch {

const std::vector<std::string>& TableNames();

/// One of those tables, at the scale where lineitem has about `lines` rows.
TableMaker MakerOf(const std::string& table, int64_t lines, uint64_t seed);

}  // namespace riffle::tpch
