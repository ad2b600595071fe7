#pragma once

#include <string>
#include <vector>

#include "verb.h"

namespace riffle::cli {

const Verb& FindVerb(const std::string& name, const std::vector<Verb>& verbs);

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

/// The options that a verb has in common with other jobs; none if it runs no job itself.
std::vector<OptionGroup> SharedOptionsOf(const Verb& verb);
std::vector<Option> AllOptionsOf(const Verb& verb);

/// `words` are those that follow the verb's name.
Arguments ParseArguments(const Verb& verb, const std::vector<std::string>& words);

/// --memory and --threads, or 0 if they are not given.
int64_t MemoryOf(const Arguments& arguments);
int ThreadsOf(const Arguments& arguments);

/// What names a job's checkpoint: its place and its words, but for those that only say how to run.
std::string CommandOf(const Verb& verb, const std::vector<std::string>& words);

/// The summary, examples and options.
std::string HelpOf(const Verb& verb);

/// Runs a verb with the words that follow its name, or prints its help. Collective.
void RunVerb(Session& session, const Verb& verb, const std::vector<std::string>& words);

/// Writes to standard output, once for the job.
void PrintOnRoot(const Session& session, const std::string& text);

}  // namespace riffle::cli
