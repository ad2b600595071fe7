#pragma once

#include <string>

namespace riffle {

/// The name and version of the MPI library that was loaded. Does not initialise it.
std::string MpiLibrary();

}  // namespace riffle
