#pragma once

#include <vector>

#include "report/doctor/checkup.h"

namespace riffle {
struct RankContext;
}

namespace riffle::doctor {

/// Times riffle's own exchange within the hosts and between them, and sees what carried it. Fills
/// in the rates of `checkup`, and this rank's part of its host's traffic. `leaders` has the first
/// rank of each rank's host. Collective.
void ProbeNetwork(RankContext& context, const std::vector<int>& leaders, Checkup& checkup,
                  Host& own);

}  // namespace riffle::doctor
