#pragma once

#include "api/session_state.h"

// What Spark's DataFrameWriter does with tables. Each is a statement of its own, on all ranks, and
// calls `bind` within a step for a plan that is not yet optimized. A checkpoint knows it by
// `label`.

namespace riffle {

/// `options.path` is an external table's location. Rows are added to a table by name.
void SaveAsTable(SessionState& session, const std::string& name, const std::string& label,
                 const std::function<PlanPtr()>& bind, const WriteOptions& options);

/// By position.
void InsertInto(SessionState& session, const std::string& name, const std::string& label,
                const std::function<PlanPtr()>& bind, SaveMode mode);

}  // namespace riffle
