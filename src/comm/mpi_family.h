#pragma once

#include <string>

namespace riffle {

/// Whether riffle was built with Open MPI. Any other library is taken to be MPICH or one derived
/// from it, whose mpirun is Hydra.
bool IsOpenMpi();

/// The name and version of the library that was loaded. Does not initialise it.
std::string MpiLibrary();

/// The value of srun's --mpi that connects the ranks of that library.
inline const char* SlurmMpiPlugin() { return IsOpenMpi() ? "pmix" : "pmi2"; }

}  // namespace riffle
