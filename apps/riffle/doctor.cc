#include "api/session_state.h"
#include "base/error.h"
#include "base/machine.h"
#include "job.h"
#include "report/doctor/examine.h"
#include "report/doctor/summary.h"
#include "report/wording.h"

namespace riffle::cli {
namespace {

void Doctor(Session& session, const Arguments& arguments) {
  if (arguments.has_inputs()) {
    Fail<UsageError>("doctor takes no \"{}\"; -o names a folder to try", arguments.inputs()[0]);
  }
  // Of the tasks that MPI has not connected, one speaks for all.
  if (session.ranks() == 1 && machine::IntegerVariable("SLURM_STEP_NUM_TASKS") > 1 &&
      machine::IntegerVariable("SLURM_PROCID") > 0) {
    return;
  }
  const doctor::Checkup checkup =
      doctor::Examine(StateOf(session).comm, {.threads = ThreadsOf(arguments),
                                              .memory_bytes = MemoryOf(arguments),
                                              .scratch = arguments.Text("scratch"),
                                              .output = arguments.Text("output"),
                                              .checkpoint = arguments.Text("checkpoint")});
  std::string verdict;
  if (session.rank() == 0) {
    const std::vector<doctor::Problem> problems = doctor::Diagnose(checkup);
    PrintOnRoot(session, doctor::Summarize(checkup, problems));
    if (!problems.empty() && problems[0].stops_jobs) verdict = problems[0].what;
  }
  StateOf(session).comm.RunTogether([&] { verdict = StateOf(session).comm.Broadcast(verdict); });
  if (!verdict.empty()) Fail("a job would not run: {}", verdict);
}

}  // namespace

Verb DoctorVerb() {
  return {
      .name = "doctor",
      .summary = "Check the cores, memory, disks and network that a job would get",
      .usage = "[-o OUT]",
      .examples = {"riffle doctor --scratch /data/tmp",
                   "srun --mpi=pmix riffle doctor -o /shared/sorted",
                   "riffle submit --nodes 8 -- doctor --scratch /local"},
      .options = {{"output,o", "OUT",
                   "see whether all hosts share this output's folder; by default the working "
                   "folder"},
                  {"checkpoint", "DIR", "the same for this checkpoint folder"},
                  {"scratch", "DIR", "the folder for spills to try; by default a job's"},
                  {"memory", "SIZE", "the budget for all ranks on one node; by default a job's"},
                  {"threads", "N", "threads per rank; by default a job's"},
                  {"help,h", "", "show this text"}},
      .tool = Doctor};
}

}  // namespace riffle::cli
