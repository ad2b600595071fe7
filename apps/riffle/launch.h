#pragma once

#include <string>
#include <vector>

#include "launch/supervisor.h"
#include "verb.h"

// The verbs that start another riffle command, and so are no rank themselves.

namespace riffle::cli {

/// The words before and after "--".
struct LaunchWords {
  explicit LaunchWords(const std::vector<std::string>& words);

  bool asks_for_help() const;

  std::vector<std::string> own;
  std::vector<std::string> job;
};

struct LaunchVerb {
  Verb help;
  int (*main)(const LaunchWords& words, const std::vector<Verb>& verbs);
};

LaunchVerb RunLaunchVerb();
LaunchVerb SubmitVerb();

/// The options that `run` and `submit` share.
std::vector<Option> SupervisorOptionList();
SupervisorOptions SupervisorOptionsOf(const Arguments& arguments);

/// Refuses a job whose usage is wrong, and chooses its checkpoint folder.
SupervisedJob DescribeJob(const std::vector<std::string>& words, const std::vector<Verb>& verbs);

}  // namespace riffle::cli
