#pragma once

namespace riffle {

/// Whether riffle was built with Open MPI. Any other library is taken to be MPICH or one derived
/// from it, whose mpirun is Hydra.
bool IsOpenMpi();

/// The value of srun's --mpi that connects the ranks of that library.
inline const char* SlurmMpiPlugin() { return IsOpenMpi() ? "pmix" : "pmi2"; }

}  // namespace riffle
