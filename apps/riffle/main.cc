#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/litter.h"
#include "job.h"

namespace riffle::cli {
namespace {

constexpr int kJobFailed = 1;
constexpr int kWrongUsage = 2;

/// Has one thread wait for the signals that end a job, to delete unfinished output first.
/// Call it before any other thread starts, since those inherit the blocking.
void CleanUpOnSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (number != SIGHUP || inherited.sa_handler != SIG_IGN) {
      sigaddset(&signals, number);  // As nohup asks.
    }
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int number = 0;
    sigwait(&signals, &number);
    Litter::RemoveAll();
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(number);
  }).detach();
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
}

std::string Overview(const std::vector<Verb>& verbs) {
  std::string text =
      "riffle sorts, joins and splits tables of any size, on one machine or across MPI ranks.\n\n"
      "Usage: [mpirun -n RANKS] riffle VERB ...\n\nVerbs:\n";
  for (const Verb& verb : verbs) text += fmt::format("  {:<13}{}\n", verb.name, verb.summary);
  return text + "\n`riffle VERB --help` shows a verb's options and examples.\n";
}

void Dispatch(Session& session, std::vector<std::string> words) {
  const std::vector<Verb> verbs = {SortVerb(),  JoinVerb(),   RepartitionVerb(),
                                   SplitVerb(), SqlVerb(),    ConvertVerb(),
                                   HeadVerb(),  SchemaVerb(), GenVerb()};
  if (words.empty()) Fail<UsageError>("no verb is given; see riffle --help");
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string& name = words[0];
  if (name == "--help" || name == "-h" || name == "help") {
    return PrintOnRoot(session, Overview(verbs));
  }
  if (name == "--version") return PrintOnRoot(session, "riffle " RIFFLE_VERSION "\n");
  std::vector<std::string> names;
  for (const Verb& verb : verbs) {
    if (verb.name == name) return RunVerb(session, verb, {words.begin() + 1, words.end()});
    names.push_back(verb.name);
  }
  Fail<UsageError>("unknown verb \"{}\"{}", name, Suggest(name, names));
}

int Main(const std::vector<std::string>& words) {
  CleanUpOnSignals();
  Session session;
  try {
    Dispatch(session, words);
    return 0;
  } catch (const std::exception& error) {
    // Before the session ends: once one rank has exited, the launcher kills the others.
    if (session.rank() == 0) PrintError(error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kWrongUsage : kJobFailed;
  }
}

}  // namespace
}  // namespace riffle::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only a failure to start MPI or to print gets here.
int main(int argc, char** argv) { return riffle::cli::Main({argv + 1, argv + argc}); }
