#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/readable.h"

/// Quantities and lists as people read them.
namespace riffle::report {

/// "1 rank", "1,000 ranks".
std::string Counted(int64_t count, std::string_view noun);

/// "3.1 GB", in the powers of 1024 that --memory takes.
std::string Bytes(double bytes);
std::string Rate(double bytes_per_second);

/// As FormatDuration, but in milliseconds below a second.
std::string Duration(double seconds);
std::string Percent(double share);

/// "1.04", "2.5", "130".
std::string Ratio(double ratio);

/// Slurm's form, "n[01-16,20],login", cut short if it is long.
std::string HostList(std::vector<std::string> hosts);

/// The lower one, of an even number; 0 of none.
double Median(std::vector<double> values);

}  // namespace riffle::report
