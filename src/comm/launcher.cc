#include "comm/launcher.h"

#include <cstdlib>

#include "base/error.h"
#include "base/launch_place.h"
#include "base/machine.h"
#include "comm/mpi_family.h"

namespace riffle::launcher {

using machine::IntegerVariable;

bool IsPresent() { return PlaceUnderMpirun() || LaunchedRank(); }

bool IsSupervised() { return std::getenv(kSupervisorVariable) != nullptr; }

bool IsRelaunch() { return IntegerVariable(kRelaunchVariable) == 1; }

void CheckConnected(int ranks) {
  if (ranks > 1) return;
  // A batch script has no step; mpirun inside a step starts as many ranks as it likes.
  if (const auto place = PlaceUnderMpirun()) {
    if (place->ranks == 1) return;
    Fail<UsageError>(
        "this is one of {} processes that MPI has not connected, so each would run the whole job; "
        "start riffle with the mpirun of the {} that it was built with",
        place->ranks, IsOpenMpi() ? "Open MPI" : "MPICH");
  }
  const int64_t tasks = IntegerVariable("SLURM_STEP_NUM_TASKS").value_or(1);
  if (tasks > 1) {
    Fail<UsageError>(
        "this is one of {} Slurm tasks that MPI has not connected, so each would run the whole "
        "job; start riffle with srun --mpi={}",
        tasks, SlurmMpiPlugin());
  }
}

bool IsOnOneHost() {
  if (const auto place = PlaceUnderMpirun()) return place->ranks == place->ranks_on_host;
  return !IsPresent();
}

void PreferSharedMemory() {
  if (!IsOnOneHost()) return;
  setenv("OMPI_MCA_pml", "ob1", /*replace=*/0);
  setenv("OMPI_MCA_btl", "self,sm", /*replace=*/0);
}

}  // namespace riffle::launcher
