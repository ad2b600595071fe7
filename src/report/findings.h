#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/job_profile.h"

namespace riffle::report {

enum class Severity { kFailure, kCost, kNote };

struct Finding {
  Severity severity = Severity::kNote;
  std::string fact;
  std::string advice;     ///< Text in `backticks` is to be typed.
  std::string quotation;  ///< The job's own words, such as its error.
  std::optional<size_t> stage;
  double lost_seconds = 0;  ///< A rough figure, by which findings are ordered.
};

/// The few things worth knowing about a job, the most important first.
std::vector<Finding> FindingsOf(const JobProfile& job);

}  // namespace riffle::report
