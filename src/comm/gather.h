#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "comm/mpi_world.h"

// MPI's blocking collectives spin, which starves the ranks that they wait for wherever ranks share
// cores. These sleep.

namespace riffle {

void Await(MPI_Request& request);

/// Empty except on the first of `ranks`.
std::vector<std::string> GatherAmong(const boost::mpi::communicator& ranks, std::string_view bytes);
std::string BroadcastAmong(const boost::mpi::communicator& ranks, std::string_view first_bytes);
std::vector<std::string> AllGatherAmong(const boost::mpi::communicator& ranks,
                                        std::string_view bytes);

}  // namespace riffle
