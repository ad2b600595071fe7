#pragma once

#include <functional>

#include "exec/profile.h"

namespace riffle {

/// Runs a job, which must fail on all ranks or none. If it takes more than a second, the root shows
/// its progress on standard error, and then a closing line. Within another such job, it only runs.
/// Collective.
void RunWithProgress(RankContext& context, const Profile& profile,
                     const std::function<void()>& job);

}  // namespace riffle
