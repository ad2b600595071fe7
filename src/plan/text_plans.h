#pragma once

#include "plan/plan.h"

// Rewrites of plans that scan text.

namespace riffle {

/// The same rows with numbers, times and booleans from delimited text as strings, spelt as they
/// were read. Keys still compare by value, and the `typed` columns keep their types. Gives `plan`
/// itself unless it has only scans, sorts, joins, repartitions and limits.
PlanPtr PlanAsWritten(const PlanPtr& plan, const std::vector<int>& typed);

/// A column of text without any value is STRING for want of a better type. If `plan` is a scan and
/// its `column` is such, this gives it `type` instead, so that it can be a key beside one of those.
PlanPtr PlanEmptyColumnAs(const PlanPtr& plan, int column, const TypePtr& type);

/// Tells a scan of text right below a small limit to spare any pass over whole files.
PlanPtr PlanEarlyStop(const PlanPtr& plan);

}  // namespace riffle
