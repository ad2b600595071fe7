#pragma once

#include <string>

#include "report/job_profile.h"

namespace riffle::report {

/// The report: one HTML page that has no script and loads nothing.
std::string RenderPage(const JobProfile& job);

/// Refuses to let a page take the place of another kind of file, such as its own profile.
void CheckPageName(const std::string& path);

}  // namespace riffle::report
