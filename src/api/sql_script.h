#pragma once

#include "api/session_state.h"
#include "sql/catalog.h"

namespace riffle {

/// Parses a whole script, then runs its statements in turn. Collective.
void RunScript(SessionState& session, sql::Catalog& catalog, const std::string& text,
               const SqlOptions& options);

/// The same, but prints no rows. Gives a plan of the last statement's for the optimizer, or null.
PlanPtr EvaluateScript(SessionState& session, sql::Catalog& catalog, const std::string& text,
                       const SqlOptions& options);

/// Files have no type for intervals of months, so those are written as text.
PlanPtr Writable(const PlanPtr& plan);

}  // namespace riffle
