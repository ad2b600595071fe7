#include "launch/batch_script.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"

namespace riffle {
namespace {

bool IsPlain(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=/.,:%@").contains(letter);
  });
}

bool IsControl(unsigned char letter) { return std::iscntrl(letter) != 0; }

/// Control characters are spelled out, which keeps a word on its line and off the terminal.
std::string QuoteForShell(const std::string& word) {
  if (IsPlain(word)) return word;
  const bool has_escapes = std::ranges::any_of(word, IsControl);
  std::string quoted = has_escapes ? "$'" : "'";
  for (const char letter : word) {
    if (letter == '\'') {
      quoted += has_escapes ? "\\'" : "'\\''";
    } else if (letter == '\n') {
      quoted += "\\n";
    } else if (IsControl(letter)) {
      quoted += fmt::format("\\x{:02x}", letter);
    } else {
      quoted.append(has_escapes && letter == '\\' ? 2 : 1, letter);
    }
  }
  return quoted + '\'';
}

/// sbatch reads its lines itself: a backslash escapes even within quotes, and nothing expands.
std::string QuoteForSbatch(const std::string& word) {
  if (IsPlain(word)) return word;
  if (std::ranges::any_of(word, IsControl)) {
    Fail<UsageError>("an option for sbatch cannot hold a control character: {}", word);
  }
  std::string quoted = "\"";
  for (const char letter : word) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

bool IsLong(const BatchOption& option) { return option.name.starts_with("--"); }

void AddDefaults(std::vector<BatchOption>& options, const std::string& job_name) {
  const auto has = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(options, [&](const BatchOption& option) {
      return std::ranges::any_of(
          prefixes, [&](std::string_view start) { return option.name.starts_with(start); });
    });
  };
  const bool takes_whole_nodes = !has(
      {"-n", "--ntasks", "-c", "--cpus-per", "--mincpus", "-s", "--oversubscribe", "--exclusive="});
  if (!has({"-J", "--job-name"})) options.push_back({"--job-name=" + job_name});
  if (takes_whole_nodes && !has({"--exclusive"})) options.push_back({"--exclusive"});
  if (takes_whole_nodes && !has({"--mem=", "--mem-per"})) options.push_back({"--mem=0"});
  if (!has({"-k", "--no-kill"})) options.push_back({"--no-kill"});
  if (!has({"--requeue", "--no-requeue"})) options.push_back({"--requeue"});
  if (!has({"--open-mode"})) options.push_back({"--open-mode=append"});
}

}  // namespace

std::vector<BatchOption> BatchOption::Parse(const std::vector<std::string>& words) {
  std::vector<BatchOption> options;
  for (const std::string& word : words) {
    if (word.size() > 1 && word[0] == '-' &&
        std::isdigit(static_cast<unsigned char>(word[1])) == 0) {
      options.push_back({word});
      continue;
    }
    const bool is_awaited = !options.empty() && !options.back().has_value &&
                            (IsLong(options.back()) ? !options.back().name.contains('=')
                                                    : options.back().name.size() == 2);
    if (!is_awaited) Fail<UsageError>("\"{}\" is not an option; the verb goes after --", word);
    if (IsLong(options.back())) {
      options.back().name += '=' + word;
    } else {
      options.back() = {options.back().name, word, true};
    }
  }
  return options;
}

std::vector<std::string> BatchOption::Words() const {
  return has_value ? std::vector{name, value} : std::vector{name};
}

std::string BatchScript(std::vector<BatchOption> options, const std::string& job_name,
                        const std::vector<std::string>& setup,
                        const std::vector<std::string>& command) {
  AddDefaults(options, job_name);
  std::string script = "#!/bin/bash\n";
  for (const BatchOption& option : options) {
    script += "#SBATCH";
    for (const std::string& word : option.Words()) script += ' ' + QuoteForSbatch(word);
    script += '\n';
  }
  script += "\nset -e\n";
  for (const std::string& line : setup) script += line + '\n';
  script +=
      "\n# riffle run starts the ranks, restarts them on the other nodes if one fails, and "
      "requeues\n"
      "# the job ahead of its time limit or if this node fails. exec lets Slurm's signals reach "
      "it.\n"
      "exec";
  for (const std::string& word : command) script += ' ' + QuoteForShell(word);
  return script + '\n';
}

}  // namespace riffle
