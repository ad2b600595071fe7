#pragma once

#include <string>
#include <vector>

#include "verb.h"

namespace riffle::cli {

/// Runs a verb with the words that follow its name, or prints its help. Collective.
void RunVerb(Session& session, const Verb& verb, const std::vector<std::string>& words);

/// Writes to standard output, once for the job.
void PrintOnRoot(const Session& session, const std::string& text);

}  // namespace riffle::cli
