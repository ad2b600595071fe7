#include "comm/mpi_family.h"

#include <algorithm>
#include <array>

#include <mpi.h>

namespace riffle {

bool IsOpenMpi() {
#ifdef OPEN_MPI
  return true;
#else
  return false;
#endif
}

std::string MpiLibrary() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name = text.data();
  name.resize(std::min(name.size(), name.find_first_of(",\n")));  // The rest is about its build.
  std::ranges::replace(name, '\t', ' ');
  return name;
}

}  // namespace riffle
