#include "comm/gather.h"

#include "base/backoff.h"
#include "base/byte_size.h"
#include "base/bytes.h"

namespace riffle {
namespace {

/// MPI counts in an int, so longer strings go in pieces. A shorter piece is the last.
constexpr size_t kPieceBytes = kGiB;

void SendToFirst(MPI_Comm ranks, std::string_view bytes) {
  for (size_t done = 0; done <= bytes.size(); done += kPieceBytes) {
    const std::string_view piece = bytes.substr(done, kPieceBytes);
    MPI_Request request = MPI_REQUEST_NULL;
    BOOST_MPI_CHECK_RESULT(MPI_Isend,
                           (piece.data(), piece.size(), MPI_BYTE, 0, kGatherTag, ranks, &request));
    Await(request);
  }
}

std::string ReceiveFrom(const boost::mpi::communicator& ranks, int rank) {
  std::string bytes;
  for (size_t size = kPieceBytes; size == kPieceBytes;) {
    auto arrived = ranks.iprobe(rank, kGatherTag);
    for (Backoff backoff; !arrived; arrived = ranks.iprobe(rank, kGatherTag)) backoff.Wait();
    size = *arrived->count<char>();
    bytes.resize(bytes.size() + size);
    MPI_Request request = MPI_REQUEST_NULL;
    BOOST_MPI_CHECK_RESULT(MPI_Irecv, (bytes.data() + bytes.size() - size, size, MPI_BYTE, rank,
                                       kGatherTag, ranks, &request));
    Await(request);
  }
  return bytes;
}

void BroadcastInPlace(MPI_Comm ranks, char* bytes, size_t size) {
  for (size_t done = 0; done < size; done += kPieceBytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    BOOST_MPI_CHECK_RESULT(MPI_Ibcast, (bytes + done, std::min(size - done, kPieceBytes), MPI_BYTE,
                                        0, ranks, &request));
    Await(request);
  }
}

}  // namespace

void Await(MPI_Request& request) {
  for (Backoff backoff; !IsComplete(request);) backoff.Wait();
}

std::vector<std::string> GatherAmong(const boost::mpi::communicator& ranks,
                                     std::string_view bytes) {
  if (ranks.rank() != 0) {
    SendToFirst(ranks, bytes);
    return {};
  }
  std::vector<std::string> all(ranks.size());
  all[0] = bytes;
  for (int rank = 1; rank < ranks.size(); ++rank) all[rank] = ReceiveFrom(ranks, rank);
  return all;
}

std::string BroadcastAmong(const boost::mpi::communicator& ranks, std::string_view first_bytes) {
  uint64_t size = first_bytes.size();
  BroadcastInPlace(ranks, reinterpret_cast<char*>(&size), sizeof(size));
  std::string bytes(first_bytes);
  bytes.resize(size);
  BroadcastInPlace(ranks, bytes.data(), size);
  return bytes;
}

// Open MPI's own non-blocking one sends a message between every two ranks.
std::vector<std::string> AllGatherAmong(const boost::mpi::communicator& ranks,
                                        std::string_view bytes) {
  ByteWriter out;
  for (const std::string& part : GatherAmong(ranks, bytes)) out.PutString(part);
  const std::string joined = BroadcastAmong(ranks, out.view());
  std::vector<std::string> all;
  for (ByteReader in(joined); !in.done();) all.emplace_back(in.GetString());
  return all;
}

}  // namespace riffle
