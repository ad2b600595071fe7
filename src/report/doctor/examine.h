#pragma once

#include "report/doctor/checkup.h"

namespace riffle {
class Communicator;
}

namespace riffle::doctor {

/// Finds out what a job with these options would have to work with, and goes on where a job would
/// be refused. Only the root gets the hosts. Collective; not to be called within RunTogether.
Checkup Examine(Communicator& comm, const JobOptions& options);

}  // namespace riffle::doctor
