#pragma once

#include <string>
#include <vector>

#include "report/doctor/diagnose.h"

namespace riffle::doctor {

/// What `riffle doctor` prints. It fits a screen however many hosts there are: like hosts share a
/// line, and measurements are given as ranges.
std::string Summarize(const Checkup& checkup, const std::vector<Problem>& problems);

}  // namespace riffle::doctor
