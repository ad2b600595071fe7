#include <algorithm>
#include <ranges>

#include <arrow/util/string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/launch_place.h"
#include "base/machine.h"
#include "io/standard_input.h"
#include "job.h"
#include "launch.h"
#include "report/page.h"

namespace riffle::cli {
namespace {

constexpr int kMostRanks = 1'000'000;
constexpr int kMostRepeats = 10'000;
constexpr int kMostPatienceSeconds = 86'400;

std::vector<Option> RunOptions() {
  std::vector<Option> options = {
      {"ranks,n", "N",
       "by default the allocation's tasks, or one for each NUMA domain of each host"},
      {"hosts", "A,B,...", "by default the allocation's nodes, or this machine"}};
  std::ranges::copy(SupervisorOptionList(), std::back_inserter(options));
  return options;
}

std::vector<std::string> InputsOf(const Verb& verb, const Arguments& arguments) {
  std::vector<std::string> inputs;
  if (arguments.has_inputs()) inputs = arguments.inputs();
  for (const auto& [name, input] : arguments.Pairs("table")) inputs.push_back(input);
  if (verb.name == "sql" && !arguments.Has("execute")) {
    inputs.push_back(arguments.Text("file", "-"));
  }
  return inputs;
}

/// Refuses any other pipe, which a restart could not read again.
bool ReadsStandardInput(const std::vector<std::string>& inputs) {
  bool reads = false;
  for (const std::string& input : inputs | std::views::filter(IsStream)) {
    if (input != "-" && input != "/dev/stdin") {
      Fail<UsageError>("a job that may restart cannot read the pipe {}; name a file or -", input);
    }
    reads = true;
  }
  return reads;
}

int Run(const LaunchWords& words, const std::vector<Verb>& verbs) {
  if (PlaceUnderMpirun().value_or(MpirunPlace{}).ranks > 1 ||
      machine::IntegerVariable("SLURM_STEP_NUM_TASKS") > 1) {
    Fail<UsageError>("riffle run starts the ranks itself; start it without mpirun or srun");
  }
  const SupervisedJob job = DescribeJob(words.job, verbs);
  const Arguments arguments(words.own, RunOptions());
  SupervisorOptions options = SupervisorOptionsOf(arguments);
  options.ranks = static_cast<int>(arguments.Integer("ranks", 1, kMostRanks).value_or(0));
  const std::string hosts = arguments.Text("hosts");
  for (const std::string_view host : arrow::internal::SplitString(hosts, ',')) {
    if (host.starts_with('-') || host.find_first_of(": \t\n") != std::string::npos) {
      Fail<UsageError>("--hosts takes names alone, not \"{}\"; -n sets the number of ranks", host);
    }
    if (!host.empty() && !std::ranges::contains(options.hosts, host)) {
      options.hosts.emplace_back(host);
    }
  }
  return Supervise(job, options);
}

}  // namespace

LaunchWords::LaunchWords(const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  own.assign(words.begin(), dashes);
  if (dashes != words.end()) job.assign(dashes + 1, words.end());
}

bool LaunchWords::asks_for_help() const {
  return std::ranges::count(own, "--help") + std::ranges::count(own, "-h") > 0;
}

std::vector<Option> SupervisorOptionList() {
  return {{"retries", "N", "how often to launch again after a rank or node fails; 3 by default"},
          {"patience", "SECONDS", "how long a rank may be silent; 20 by default"},
          {"requeues", "N",
           "how often a batch job may requeue itself, at its time limit or when the node with its "
           "script fails; 20 by default under submit, and otherwise 0"},
          {"launcher", "NAME", "srun or mpirun; by default srun inside an allocation", false,
           kLauncherNames},
          {"report", "PAGE.html",
           "write a report there, and PAGE.profile.json; beside-log, the default under submit, "
           "names both after the batch job's log, and none writes neither"},
          {"help,h", "", "show this text"}};
}

SupervisorOptions SupervisorOptionsOf(const Arguments& arguments) {
  SupervisorOptions options;
  options.launcher = static_cast<Launcher>(arguments.Choice("launcher", kLauncherNames));
  options.retries = arguments.Integer("retries", 0, kMostRepeats).value_or(options.retries);
  options.requeues = arguments.Integer("requeues", 0, kMostRepeats).value_or(options.requeues);
  options.patience = std::chrono::seconds(
      arguments.Integer("patience", 2, kMostPatienceSeconds).value_or(options.patience.count()));
  if (arguments.Text("report") != "none") options.report = arguments.Text("report");
  report::CheckPageName(options.report);
  return options;
}

SupervisedJob DescribeJob(const std::vector<std::string>& words, const std::vector<Verb>& verbs) {
  if (words.empty()) Fail<UsageError>("no job is given: put its verb and options after --");
  const Verb& verb = FindVerb(words[0], verbs);
  if (verb.name == "report") Fail<UsageError>("report needs no ranks; run it by itself");
  const std::vector<std::string> rest(words.begin() + 1, words.end());
  const Arguments arguments = ParseArguments(verb, rest);
  SupervisedJob job{.words = words,
                    .checkpoint = arguments.Text("checkpoint"),
                    .command = CommandOf(verb, rest),
                    .has_default_checkpoint = !arguments.Has("checkpoint"),
                    .replaces_other_commands = false,
                    .reads_standard_input =
                        !arguments.Has("help") && ReadsStandardInput(InputsOf(verb, arguments))};
  if (verb.tool == nullptr) job.profile = arguments.Text("profile");
  if (!job.has_default_checkpoint) return job;
  job.checkpoint = ".riffle-checkpoint";
  if (const std::string output = arguments.Text("output", "-"); output != "-") {
    fs::path place = fs::weakly_canonical(fs::absolute(output));
    if (!place.has_filename()) place = place.parent_path();
    job.checkpoint = place.parent_path() / fmt::format(".{}.checkpoint", place.filename().native());
    // Other commands may append to the same table, each in its own time.
    const auto mode = static_cast<SaveMode>(arguments.Choice("mode", kSaveModeNames));
    job.replaces_other_commands = verb.tool == nullptr && !arguments.Has("explain") &&
                                  !arguments.Has("help") &&
                                  (mode == SaveMode::kError || mode == SaveMode::kOverwrite);
  }
  job.words.insert(job.words.begin() + 1, "--checkpoint=" + job.checkpoint);
  return job;
}

LaunchVerb RunLaunchVerb() {
  return {{"run",
           "Start a job's ranks, and restart them from a checkpoint if one fails",
           "[-n RANKS] -- VERB ...",
           {"riffle run -n 4 -- sort events.parquet --by site -o sorted",
            "riffle run --hosts node1,node2 -- join a b --on id -o joined --checkpoint /shared/ck"},
           RunOptions()},
          Run};
}

}  // namespace riffle::cli
