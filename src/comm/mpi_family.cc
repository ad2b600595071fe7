#include "comm/mpi_family.h"

#include <mpi.h>

namespace riffle {

bool IsOpenMpi() {
#ifdef OPEN_MPI
  return true;
#else
  return false;
#endif
}

}  // namespace riffle
