#pragma once

#include <memory>
#include <vector>

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>

namespace riffle {

enum MessageTag {
  kNoticeTag,
  kEarlyStopTag,
  kBlockTag,
  kCompressedBlockTag,
  kBlockSizeTag,
  kBlockPieceTag,
  kTallyTag,
  kGatherTag
};

/// MPI's own state, which nothing outside comm/ sees.
struct MpiWorld {
  std::shared_ptr<boost::mpi::environment> environment;  ///< Null if the program initialised MPI.
  boost::mpi::communicator all;
  boost::mpi::communicator node;
  std::vector<int> ranks_on_node;  ///< In order.
  std::vector<MPI_Request> sent_notices;
  bool has_spread_early_stop = false;
};

inline bool IsComplete(MPI_Request& request) {
  int complete = 0;
  BOOST_MPI_CHECK_RESULT(MPI_Test, (&request, &complete, MPI_STATUS_IGNORE));
  return complete != 0;
}

}  // namespace riffle
