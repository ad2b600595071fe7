#pragma once

#include <span>
#include <string>

#include "exec/profile_records.h"

namespace riffle {

/// Each stage with the tree of its operators, for people. `totals` is empty if they have not run.
/// Stand-ins know the first of them as number `first`.
std::string DescribeStages(std::span<const StageOutline> stages, int first,
                           std::span<const StageTotals> totals);

}  // namespace riffle
