#pragma once

#include "riffle/session.h"

namespace riffle::cli {

/// Whether someone types the root's standard input, also through a launcher. Collective.
bool HasTerminal(Session& session);

/// Reads statements on the root and runs them on all ranks, going on after errors. Collective.
void RunShell(Session& session, SqlOptions options);

}  // namespace riffle::cli
