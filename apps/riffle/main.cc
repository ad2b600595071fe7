#include <csignal>

#include <sys/resource.h>
#include <sysexits.h>

#include "api/session_state.h"
#include "base/error.h"
#include "base/file.h"
#include "comm/launcher.h"
#include "job.h"
#include "launch.h"
#include "launch/batch_guard.h"
#include "launch/signals.h"
#include "launch/supervised_rank.h"
#include "manual.h"

namespace riffle::cli {
namespace {

constexpr int kJobFailed = 1;
constexpr int kWrongUsage = 2;

std::vector<Verb> JobVerbs() {
  return {SortVerb(), JoinVerb(),   RepartitionVerb(), SplitVerb(),  SqlVerb(),   ConvertVerb(),
          HeadVerb(), SchemaVerb(), GenVerb(),         ReportVerb(), DoctorVerb()};
}

std::vector<LaunchVerb> LaunchVerbs() { return {RunLaunchVerb(), SubmitVerb()}; }

std::vector<Verb> AllVerbs() {
  std::vector<Verb> verbs = JobVerbs();
  for (const LaunchVerb& verb : LaunchVerbs()) verbs.push_back(verb.help);
  return verbs;
}

std::string Overview() {
  std::string text =
      "riffle sorts, joins and splits tables of any size, on one machine or across MPI ranks.\n\n"
      "Usage: [mpirun -n RANKS] riffle VERB ...\n\nVerbs:\n";
  for (const Verb& verb : AllVerbs()) text += fmt::format("  {:<13}{}\n", verb.name, verb.summary);
  return text + "\n`riffle VERB --help` shows a verb's options and examples.\n";
}

void Dispatch(Session& session, const std::vector<std::string>& words) {
  if (words.empty()) Fail<UsageError>("no verb is given; see riffle --help");
  const std::string& name = words[0];
  if (name == "--help" || name == "-h" || name == "help") return PrintOnRoot(session, Overview());
  if (name == "--version") return PrintOnRoot(session, "riffle " RIFFLE_VERSION "\n");
  const std::vector<Verb> verbs = AllVerbs();
  if (name == "--man-page") return PrintOnRoot(session, ManPage(verbs));
  if (name == "--bash-completion") return PrintOnRoot(session, BashCompletion(verbs));
  RunVerb(session, FindVerb(name, verbs), {words.begin() + 1, words.end()});
}

int Report(const std::exception& error, bool prints) {
  if (dynamic_cast<const StoppedEarly*>(&error) != nullptr) {
    if (prints) Warn(error.what());
    return EX_TEMPFAIL;
  }
  if (prints) PrintError(error.what());
  return dynamic_cast<const UsageError*>(&error) != nullptr ? kWrongUsage : kJobFailed;
}

// Ranks report before their session ends: once one has exited, the launcher kills the others.

int RunAlone(const std::vector<std::string>& words) {
  HandleEndingSignals(/*stops_early=*/std::ranges::any_of(words, [](const std::string& word) {
    return word == "--checkpoint" || word.starts_with("--checkpoint=");
  }));
  Session session;
  try {
    Dispatch(session, words);
    return 0;
  } catch (const std::exception& error) {
    return Report(error, session.rank() == 0);
  }
}

/// What is not an Error comes from MPI itself, and is left to count as the death of the rank.
void RunSupervised() {
  const SupervisedRank rank;
  Session session;
  try {
    std::vector<std::string> words;
    StateOf(session).comm.RunTogether([&] { words = rank.TakeOverCommand(session.ranks()); });
    Dispatch(session, words);
    rank.ReportExit(0);
  } catch (const Error& error) {
    rank.ReportExit(Report(error, session.rank() == 0));
  }
}

/// A supervisor has a connection to each rank, and one rank may restore the files of all.
void RaiseLimitOnOpenFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

int Main(std::vector<std::string> words) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
  RaiseLimitOnOpenFiles();
  if (const char* invitation = std::getenv(BatchGuard::kVariable)) {
    BatchGuard::Stand(invitation);
    return 0;
  }
  if (launcher::IsSupervised()) {
    RunSupervised();
    return 0;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  for (const LaunchVerb& verb : LaunchVerbs()) {
    if (words.empty() || words[0] != verb.help.name) continue;
    const LaunchWords rest({words.begin() + 1, words.end()});
    if (!rest.asks_for_help()) return verb.main(rest, JobVerbs());
    File::StandardOutput().Append(HelpOf(verb.help));
    return 0;
  }
  return RunAlone(words);
}

}  // namespace
}  // namespace riffle::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only a failure to print gets out.
int main(int argc, char** argv) {
  try {
    return riffle::cli::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return riffle::cli::Report(error, /*prints=*/true);
  }
}
