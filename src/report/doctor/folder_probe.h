#pragma once

#include <string>

#include "report/doctor/checkup.h"

namespace riffle {
class Communicator;
}

namespace riffle::doctor {

/// Fills in the host's scratch folder and its speed, with a nameless file of at most 128 MB.
void ProbeScratch(const std::string& folder, Host& host);

/// Tries the folder that holds `path`, or would, on the ranks that pass `probes`. Collective.
Folder ProbeSharedFolder(Communicator& comm, const std::string& path, bool probes);

}  // namespace riffle::doctor
