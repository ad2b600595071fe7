#pragma once

#include <cstdint>
#include <optional>

// Where a launcher has put this process, as its variables say before MPI has started.

namespace riffle {

struct MpirunPlace {
  int64_t ranks;
  int64_t rank_on_host;
  int64_t ranks_on_host;
};

/// Under Open MPI's mpirun or MPICH's; not for a task of srun's own.
std::optional<MpirunPlace> PlaceUnderMpirun();

/// Under any launcher that speaks PMIx or PMI.
std::optional<int64_t> LaunchedRank();

}  // namespace riffle
