#pragma once

#include "api/session_state.h"
#include "sql/catalog.h"

namespace riffle {

/// Parses a whole script, then runs its statements in turn. Collective.
void RunScript(SessionState& session, sql::Catalog& catalog, const std::string& text,
               const SqlOptions& options);

}  // namespace riffle
