#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "launch.h"
#include "launch/batch_script.h"
#include "launch/launch_history.h"

namespace riffle::cli {
namespace {

constexpr const char* kDefaultRequeues = "20";

std::vector<Option> SubmitOptions() {
  std::vector<Option> options = {
      {"dry-run", "", "print the batch script and stop"},
      {"wait", "", "wait for the job, and end with its status"},
      {"setup", "COMMAND", "shell code to run first, like 'module load openmpi'", true}};
  std::ranges::copy(SupervisorOptionList(), std::back_inserter(options));
  return options;
}

bool IsAmong(const BatchOption& given, const std::vector<Option>& options) {
  const std::string name = given.name.substr(0, given.name.find('='));
  return std::ranges::any_of(options,
                             [&](const Option& option) { return "--" + option.names == name; });
}

int Submit(const LaunchWords& words, const std::vector<Verb>& verbs) {
  if (DescribeJob(words.job, verbs).reads_standard_input) {
    Fail<UsageError>("a submitted job has no standard input; name a file");
  }
  std::vector<BatchOption> for_sbatch;
  std::vector<std::string> own;
  std::vector<std::string> setup;
  std::vector<std::string> run = {OwnExecutable(), "run"};
  for (const BatchOption& option : BatchOption::Parse(words.own)) {
    if (option.name.starts_with("--wrap")) Fail<UsageError>("--wrap would replace the job");
    if (!IsAmong(option, SubmitOptions())) {
      for_sbatch.push_back(option);
      continue;
    }
    own.push_back(option.name);
    if (IsAmong(option, SupervisorOptionList())) run.push_back(option.name);
    if (option.name.starts_with("--setup=")) {
      setup.push_back(option.name.substr(option.name.find('=') + 1));
    }
  }
  const Arguments arguments(own, SubmitOptions());
  if (SupervisorOptionsOf(arguments).requeues == 0 && arguments.Has("requeues")) {
    for_sbatch.push_back({"--no-kill=off"});  // Nothing would guard the node with the script.
  }
  if (!arguments.Has("requeues")) run.push_back(std::string("--requeues=") + kDefaultRequeues);
  if (!arguments.Has("report")) run.push_back(std::string("--report=") + LaunchHistory::kBesideLog);
  run.emplace_back("--");
  std::ranges::copy(words.job, std::back_inserter(run));

  const std::string script = BatchScript(for_sbatch, "riffle-" + words.job[0], setup, run);
  if (arguments.Has("dry-run")) {
    File::StandardOutput().Append(script);
    return 0;
  }
  // The options are in the script too, but there they would yield to SBATCH_ variables.
  std::vector<std::string> sbatch = {"sbatch", "--parsable"};
  if (arguments.Has("wait")) sbatch.emplace_back("--wait");
  for (const BatchOption& option : for_sbatch) {
    std::ranges::copy(option.Words(), std::back_inserter(sbatch));
  }
  Become(sbatch, script);
}

}  // namespace

LaunchVerb SubmitVerb() {
  return {{"submit",
           "Hand a supervised job to Slurm, and print its id",
           "[OPTIONS OF SBATCH] -- VERB ...",
           {"riffle submit --nodes 8 --time 1:00:00 -- sort events --by site -o sorted",
            "riffle submit -N 2 -p short --setup 'module load openmpi' --dry-run -- sql -f q.sql"},
           SubmitOptions()},
          Submit};
}

}  // namespace riffle::cli
