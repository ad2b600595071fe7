#pragma once

/// What the environment says about how this process was started.
namespace riffle::launcher {

/// True under mpirun or `srun --mpi=pmix`. A process without a launcher never initialises MPI.
bool IsPresent();

/// What `riffle run` tells its ranks.
inline constexpr const char* kSupervisorVariable = "RIFFLE_SUPERVISOR";
inline constexpr const char* kRelaunchVariable = "RIFFLE_RELAUNCH";
inline constexpr const char* kStandardInputVariable = "RIFFLE_STANDARD_INPUT";
inline constexpr const char* kWordsVariable = "RIFFLE_WORDS_FILE";

bool IsSupervised();

/// Whether this run follows an earlier one that nobody has looked at.
bool IsRelaunch();

/// Refuses a process that a launcher started with others, if MPI did not join them: each would run
/// the whole job.
void CheckConnected(int ranks);

/// Whether it is certain that no rank is on another host.
bool IsOnOneHost();

/// On one host, keeps Open MPI from probing network transports, which takes a second.
void PreferSharedMemory();

}  // namespace riffle::launcher
