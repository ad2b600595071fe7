#pragma once

#include <string>
#include <vector>

#include "report/doctor/checkup.h"

namespace riffle::doctor {

struct Problem {
  bool stops_jobs = false;  ///< Otherwise it slows them, or puts them at risk.
  std::string what;
  std::string remedy;
};

/// Those that stop jobs come first. A problem that many hosts have is one entry.
std::vector<Problem> Diagnose(const Checkup& checkup);

}  // namespace riffle::doctor
