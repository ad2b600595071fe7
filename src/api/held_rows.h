#pragma once

#include "api/session_state.h"
#include "plan/held_table.h"
#include "riffle/named_array.h"

// Tables of the rows that ranks hold already. Everything here is collective.

namespace riffle::api {

/// `owner`, if not null, keeps the arrays alive.
PlanPtr PlanArrays(RankContext& context, const std::vector<NamedArray>& arrays, const Owner& owner);

/// `table` may be null on some ranks.
PlanPtr PlanArrowTable(RankContext& context, const std::shared_ptr<arrow::Table>& table);

/// Computes an optimized plan, and gives one of its result.
PlanPtr PlanComputed(SessionState& session, const PlanPtr& plan);

/// Under a checkpoint, makes the plan's fingerprint depend on what the program's memory now holds.
/// Unless it `may_read` that, the fingerprint becomes one that no other plan has.
void Identify(RankContext& context, const Plan& plan, bool may_read);

}  // namespace riffle::api
