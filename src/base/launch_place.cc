#include "base/launch_place.h"

#include "base/machine.h"

namespace riffle {

using machine::IntegerVariable;

std::optional<MpirunPlace> PlaceUnderMpirun() {
  if (const auto ranks = IntegerVariable("OMPI_COMM_WORLD_SIZE")) {
    return MpirunPlace{*ranks, IntegerVariable("OMPI_COMM_WORLD_LOCAL_RANK").value_or(0),
                       IntegerVariable("OMPI_COMM_WORLD_LOCAL_SIZE").value_or(0)};
  }
  if (const auto on_host = IntegerVariable("MPI_LOCALNRANKS")) {
    return MpirunPlace{IntegerVariable("PMI_SIZE").value_or(1),
                       IntegerVariable("MPI_LOCALRANKID").value_or(0), *on_host};
  }
  return std::nullopt;
}

std::optional<int64_t> LaunchedRank() {
  const auto rank = IntegerVariable("PMIX_RANK");
  return rank ? rank : IntegerVariable("PMI_RANK");
}

}  // namespace riffle
