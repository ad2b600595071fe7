#pragma once

#include <string>
#include <vector>

namespace riffle {

/// One of sbatch's options. A value that was attached to it stays in `name`.
struct BatchOption {
  /// Pairs each option with the word after it, unless that is an option too.
  static std::vector<BatchOption> Parse(const std::vector<std::string>& words);

  /// As sbatch's command line takes it.
  std::vector<std::string> Words() const;

  std::string name;
  std::string value;
  bool has_value = false;
};

/// A script for sbatch that runs `setup`, which is shell code, and then becomes `command`.
/// `options` get riffle's defaults for what they leave open.
std::string BatchScript(std::vector<BatchOption> options, const std::string& job_name,
                        const std::vector<std::string>& setup,
                        const std::vector<std::string>& command);

}  // namespace riffle
