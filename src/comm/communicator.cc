#include "comm/communicator.h"

#include <algorithm>
#include <array>
#include <chrono>

#include <sysexits.h>

#include "base/backoff.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/machine.h"
#include "comm/caller_ranks.h"
#include "comm/early_stop.h"
#include "comm/gather.h"
#include "comm/launcher.h"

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

}  // namespace

Communicator::Communicator() {
  static std::weak_ptr<mpi::environment> own_environment;
  std::shared_ptr<mpi::environment> environment = own_environment.lock();
  if (!mpi::environment::initialized()) {
    if (!launcher::IsPresent()) return;
    launcher::PreferSharedMemory();
    own_environment = environment =
        std::make_shared<mpi::environment>(mpi::threading::funneled, /*abort_on_exception=*/false);
  }
  Join({MPI_COMM_WORLD});
  mpi_->environment = std::move(environment);
}

Communicator::Communicator(const CallerRanks& ranks) { Join(ranks); }

void Communicator::Join(const CallerRanks& ranks) {
  if (!mpi::environment::initialized() || mpi::environment::finalized()) {
    Fail<UsageError>(
        "MPI is not running: call MPI_Init before the first session, and MPI_Finalize after the "
        "last");
  }
  if (ranks.comm == MPI_COMM_NULL) Fail<UsageError>("a session cannot run on MPI_COMM_NULL");
  if (mpi::environment::thread_level() < mpi::threading::serialized &&
      !mpi::environment::is_main_thread()) {
    Fail<UsageError>("below MPI_THREAD_SERIALIZED, only the main thread can have a session");
  }
  int has_two_groups = 0;
  BOOST_MPI_CHECK_RESULT(MPI_Comm_test_inter, (ranks.comm, &has_two_groups));
  if (has_two_groups != 0) Fail<UsageError>("a session cannot run on an intercommunicator");

  mpi_ = std::make_unique<MpiWorld>();
  mpi_->all = mpi::communicator(ranks.comm, mpi::comm_duplicate);
  BOOST_MPI_CHECK_RESULT(MPI_Comm_set_errhandler, (mpi_->all, MPI_ERRORS_RETURN));
  rank_ = mpi_->all.rank();
  size_ = mpi_->all.size();
  MPI_Comm node = MPI_COMM_NULL;
  BOOST_MPI_CHECK_RESULT(MPI_Comm_split_type,
                         (mpi_->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  mpi_->node = mpi::communicator(node, mpi::comm_take_ownership);
  for (const std::string& rank : AllGatherAmong(mpi_->node, std::to_string(rank_))) {
    mpi_->ranks_on_node.push_back(std::stoi(rank));
  }
}

bool Communicator::is_guest() const { return mpi_ && !mpi_->environment; }

bool Communicator::allows_threads() const {
  return !is_guest() || mpi::environment::thread_level() > mpi::threading::single;
}

Communicator::~Communicator() = default;

/// Of several failures, the one to report is of the earliest kind here, and then the first in time.
enum class Communicator::FailureKind : char { kSampleMissed, kUsage, kError, kStoppedEarly, kNone };

void Communicator::RunTogether(const std::function<void()>& job) {
  if (!on_own_thread()) own_thread_ = std::this_thread::get_id();  // A program may hand it on.
  std::string message;
  FailureKind kind = FailureKind::kError;
  try {
    job();
    return Barrier();
  } catch (const Stopped&) {
    kind = FailureKind::kNone;  // The cause is another rank's to tell.
  } catch (const std::bad_alloc&) {
    message = "the system refused memory; set a lower --memory";
  } catch (const std::exception& error) {
    message = error.what();
    if (dynamic_cast<const SampleMissed*>(&error) != nullptr) kind = FailureKind::kSampleMissed;
    if (dynamic_cast<const UsageError*>(&error) != nullptr) kind = FailureKind::kUsage;
    if (dynamic_cast<const StoppedEarly*>(&error) != nullptr) kind = FailureKind::kStoppedEarly;
  }
  ThrowFirstFailure(message, kind);
}

void Communicator::ThrowFirstFailure(const std::string& own_message, FailureKind kind) {
  const early_stop::Scope undisturbed(early_stop::Response::kWait);
  RequestStop();
  try {
    if (!failure_agreed_) AgreeOnFailure(true);
  } catch (const Stopped&) {
    if (kind == FailureKind::kStoppedEarly) mpi::environment::abort(EX_TEMPFAIL);
    fmt::print(stderr, "error: {} (rank {} on {}; other ranks did not stop)\n",
               Printable(own_message), rank_, machine::HostName());
    mpi::environment::abort(1);
  }
  SettleNotices();
  const std::array<int64_t, 2> precedence = {static_cast<int64_t>(kind), stop_time_};
  failure_agreed_ = stop_requested_ = false;

  const auto all = AllGatherValues(precedence);
  const auto first = std::ranges::min_element(all);
  failed_rank_ = static_cast<int>(first - all.begin());
  std::string message = failed_rank_ == rank_ ? own_message : "";
  if (!message.empty() && size_ > 1 && kind == FailureKind::kError) {
    // Before the lines that show a place in a query.
    message.insert(std::min(message.find("\n  "), message.size()),
                   fmt::format(" (rank {} on {})", rank_, machine::HostName()));
  }
  message = std::ranges::max(AllGather(message));
  switch (static_cast<FailureKind>(first->front())) {
    case FailureKind::kSampleMissed:
      throw SampleMissed(message);
    case FailureKind::kUsage:
      throw UsageError(message);
    case FailureKind::kStoppedEarly:
      throw StoppedEarly(message);
    default:
      throw Error(message);
  }
}

void Communicator::RequestStop() {
  if (!stop_requested_.exchange(true)) stop_time_ = Clock::now().time_since_epoch().count();
}

void Communicator::Poll() {
  if (size_ == 1 || !on_own_thread() || !mpi_->sent_notices.empty()) return;
  SpreadEarlyStop();
  if (on_poll) on_poll();
  if (mpi_->all.iprobe(mpi::any_source, kNoticeTag)) RequestStop();
  if (!stop_requested_) return;
  for (const int distance : NoticeDistances(size_)) {
    BOOST_MPI_CHECK_RESULT(MPI_Isend, (nullptr, 0, MPI_BYTE, (rank_ + distance) % size_, kNoticeTag,
                                       mpi_->all, &mpi_->sent_notices.emplace_back()));
  }
}

void Communicator::SpreadEarlyStop() {
  while (const auto notice = mpi_->all.iprobe(mpi::any_source, kEarlyStopTag)) {
    mpi_->all.recv(notice->source(), kEarlyStopTag);
    early_stop::Request();
  }
  if (!early_stop::IsRequested() || std::exchange(mpi_->has_spread_early_stop, true)) return;
  for (const int distance : NoticeDistances(size_)) {
    MPI_Request request = MPI_REQUEST_NULL;
    BOOST_MPI_CHECK_RESULT(MPI_Isend, (nullptr, 0, MPI_BYTE, (rank_ + distance) % size_,
                                       kEarlyStopTag, mpi_->all, &request));
    BOOST_MPI_CHECK_RESULT(MPI_Request_free, (&request));
  }
}

void Communicator::ThrowIfStopped() {
  Poll();
  if (stop_requested_) throw Stopped();
  early_stop::ThrowIfInterrupted();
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
    if (failed_here && !is_guest() && Clock::now() > deadline) throw Stopped();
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
  return size_ == 1 ? std::string(root_bytes) : BroadcastAmong(mpi_->all, root_bytes);
}

std::vector<std::string> Communicator::Gather(std::string_view bytes) {
  Barrier();
  return size_ == 1 ? std::vector{std::string(bytes)} : GatherAmong(mpi_->all, bytes);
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
  MPI_Request request = MPI_REQUEST_NULL;
  BOOST_MPI_CHECK_RESULT(MPI_Iallreduce, (MPI_IN_PLACE, words.data(), words.size(), MPI_UINT64_T,
                                          MPI_BOR, mpi_->all, &request));
  Await(request);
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
