#pragma once

#include <string>
#include <vector>

#include "verb.h"

// What is installed beside the program, made from the same definitions as --help.

namespace riffle::cli {

/// riffle(1), in roff.
std::string ManPage(const std::vector<Verb>& verbs);

/// A script for bash-completion.
std::string BashCompletion(const std::vector<Verb>& verbs);

}  // namespace riffle::cli
