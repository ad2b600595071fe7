#include "comm/communicator.h"

#include <algorithm>
#include <chrono>

#include <boost/mpi/collectives/all_gather.hpp>
#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/collectives/gather.hpp>
#include <boost/serialization/string.hpp>

#include "base/backoff.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/machine.h"
#include "comm/launcher.h"
#include "comm/mpi_world.h"

namespace riffle {
namespace {

namespace mpi = boost::mpi;
using Clock = std::chrono::system_clock;

/// How long a failed rank waits for the others before it aborts the job.
constexpr std::chrono::seconds kFailureDeadline(30);

/// A notice spreads in log(ranks) steps: each rank passes it on to those this far ahead.
std::vector<int> NoticeDistances(int ranks) {
  std::vector<int> distances;
  for (int distance = 1; distance < ranks; distance *= 2) distances.push_back(distance);
  return distances;
}

std::vector<std::string> AllGatherAmong(const mpi::communicator& ranks, std::string_view bytes) {
  std::vector<std::string> all;
  mpi::all_gather(ranks, std::string(bytes), all);
  return all;
}

}  // namespace

Communicator::Communicator() {
  if (!launcher::IsPresent()) return;
  launcher::PreferSharedMemory();
  mpi_ = std::make_unique<MpiWorld>();
  rank_ = mpi_->all.rank();
  size_ = mpi_->all.size();
  MPI_Comm node = MPI_COMM_NULL;
  BOOST_MPI_CHECK_RESULT(MPI_Comm_split_type,
                         (mpi_->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  mpi_->node = mpi::communicator(node, mpi::comm_take_ownership);
}

Communicator::~Communicator() = default;

void Communicator::RunTogether(const std::function<void()>& job) {
  std::string message;
  bool is_usage = false;
  try {
    job();
    return Barrier();
  } catch (const Stopped&) {
    message.clear();  // The cause is another rank's to tell.
  } catch (const UsageError& error) {
    message = error.what();
    is_usage = true;
  } catch (const std::bad_alloc&) {
    message = "the system refused memory; set a lower --memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  ThrowFirstFailure(message, is_usage);
}

void Communicator::ThrowFirstFailure(const std::string& own_message, bool is_usage) {
  RequestStop();
  try {
    if (!failure_agreed_) AgreeOnFailure(true);
  } catch (const Stopped&) {
    fmt::print(stderr, "error: {} (rank {} on {}; other ranks did not stop)\n",
               Printable(own_message), rank_, machine::HostName());
    mpi::environment::abort(1);
  }
  SettleNotices();
  const int64_t time = own_message.empty() ? INT64_MAX : stop_time_.load();
  failure_agreed_ = stop_requested_ = false;

  const std::vector<int64_t> times = AllGatherValues(time);
  ByteWriter own;
  if (std::ranges::min_element(times) - times.begin() == rank_) {
    own.Put(is_usage);
    own.Append(own_message);
    if (size_ > 1 && !is_usage) {
      own.Append(fmt::format(" (rank {} on {})", rank_, machine::HostName()));
    }
  }
  const std::string first = std::ranges::max(AllGather(own.view()));
  if (first[0] != 0) throw UsageError(first.substr(1));
  throw Error(first.substr(1));
}

void Communicator::RequestStop() {
  if (!stop_requested_.exchange(true)) stop_time_ = Clock::now().time_since_epoch().count();
}

void Communicator::Poll() {
  if (size_ == 1 || !on_own_thread() || !mpi_->sent_notices.empty()) return;
  if (mpi_->all.iprobe(mpi::any_source, kNoticeTag)) RequestStop();
  if (!stop_requested_) return;
  for (const int distance : NoticeDistances(size_)) {
    BOOST_MPI_CHECK_RESULT(MPI_Isend, (nullptr, 0, MPI_BYTE, (rank_ + distance) % size_, kNoticeTag,
                                       mpi_->all, &mpi_->sent_notices.emplace_back()));
  }
}

void Communicator::ThrowIfStopped() {
  Poll();
  if (stop_requested_) throw Stopped();
}

void Communicator::SettleNotices() {
  if (size_ == 1) return;
  Poll();
  for (const int distance : NoticeDistances(size_)) {
    mpi_->all.recv((rank_ + size_ - distance) % size_, kNoticeTag);
  }
  BOOST_MPI_CHECK_RESULT(
      MPI_Waitall, (mpi_->sent_notices.size(), mpi_->sent_notices.data(), MPI_STATUSES_IGNORE));
  mpi_->sent_notices.clear();
}

bool Communicator::AgreeOnFailure(bool failed_here) {
  if (size_ == 1) return failed_here;
  int failed = failed_here ? 1 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  BOOST_MPI_CHECK_RESULT(MPI_Iallreduce,
                         (MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, mpi_->all, &request));
  const auto deadline = Clock::now() + kFailureDeadline;
  for (Backoff backoff; !IsComplete(request); backoff.Wait()) {
    Poll();
    if (failed_here && Clock::now() > deadline) throw Stopped();
  }
  return failed != 0;
}

void Communicator::Barrier() {
  ThrowIfStopped();
  failure_agreed_ = AgreeOnFailure(false);
  if (failure_agreed_) throw Stopped();
}

std::string Communicator::Broadcast(std::string_view root_bytes) {
  Barrier();
  std::string bytes(root_bytes);
  if (size_ > 1) mpi::broadcast(mpi_->all, bytes, 0);
  return bytes;
}

std::vector<std::string> Communicator::Gather(std::string_view bytes) {
  Barrier();
  if (size_ == 1) return {std::string(bytes)};
  std::vector<std::string> all;
  mpi::gather(mpi_->all, std::string(bytes), all, 0);
  return all;
}

std::vector<std::string> Communicator::AllGather(std::string_view bytes) {
  Barrier();
  return size_ == 1 ? std::vector{std::string(bytes)} : AllGatherAmong(mpi_->all, bytes);
}

std::vector<std::string> Communicator::AllGatherOnNode(std::string_view bytes) {
  Barrier();
  return size_ == 1 ? std::vector{std::string(bytes)} : AllGatherAmong(mpi_->node, bytes);
}

void Communicator::BitwiseOr(std::span<uint64_t> words) {
  Barrier();
  if (size_ == 1) return;
  BOOST_MPI_CHECK_RESULT(
      MPI_Allreduce, (MPI_IN_PLACE, words.data(), words.size(), MPI_UINT64_T, MPI_BOR, mpi_->all));
}

Communicator::Sum Communicator::PrefixSum(int64_t value) {
  Sum sum;
  const std::vector<int64_t> values = AllGatherValues(value);
  for (int rank = 0; rank < size_; ++rank) {
    if (rank == rank_) sum.before = sum.total;
    sum.total += values[rank];
  }
  return sum;
}

}  // namespace riffle
