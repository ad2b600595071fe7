#pragma once

#include <mpi.h>

namespace riffle {

/// A communicator of a program that uses riffle as a library.
struct CallerRanks {
  MPI_Comm comm;
};

}  // namespace riffle
