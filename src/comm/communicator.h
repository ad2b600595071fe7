#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/buffer.h"

namespace riffle {

struct CallerRanks;
struct MpiWorld;

/// Unwinds work because something else has failed: another thread, or another rank.
struct Stopped : std::exception {};

/// The ranks of a job. Only the thread that made it may call its collective methods.
///
/// Failure: every collective first agrees that no rank has failed, so a failed rank's report meets
/// whichever one the others reach next. Notices stop them sooner. No request is ever abandoned.
class Communicator {
 public:
  /// All ranks if the program has initialised MPI, or a launcher started it; otherwise only this.
  Communicator();
  explicit Communicator(const CallerRanks& ranks);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// Whether MPI is the calling program's, which riffle then neither finalises nor aborts.
  bool is_guest() const;

  /// False if the program has promised MPI a single thread.
  bool allows_threads() const;

  /// Collective. If `job` throws on any rank, throws the first failure's error on every rank.
  void RunTogether(const std::function<void()>& job);

  /// Makes all threads and ranks stop soon. Any thread may call it.
  void RequestStop();
  bool stop_requested() const { return stop_requested_; }

  /// Sends and receives failure notices. Does nothing on other threads.
  void Poll();
  void ThrowIfStopped();
  bool on_own_thread() const { return std::this_thread::get_id() == own_thread_; }

  /// The rank whose error RunTogether threw last.
  int failed_rank() const { return failed_rank_; }

  /// Poll calls this, on the rank's own thread and where there are other ranks.
  std::function<void()> on_poll;

  // Collectives. They wait without spinning, and throw Stopped if a rank has failed.
  void Barrier();
  std::string Broadcast(std::string_view root_bytes);
  std::vector<std::string> Gather(std::string_view bytes);  ///< Empty except on the root.
  std::vector<std::string> AllGather(std::string_view bytes);
  std::vector<std::string> AllGatherOnNode(std::string_view bytes);
  void BitwiseOr(std::span<uint64_t> words);

  template <class T>
  std::vector<T> AllGatherValues(const T& value) {
    std::vector<T> values;
    for (const std::string& bytes : AllGather({reinterpret_cast<const char*>(&value), sizeof(T)})) {
      values.push_back(Load<T>(bytes.data()));
    }
    return values;
  }

  struct Sum {
    int64_t before = 0;  ///< Over the lower ranks.
    int64_t total = 0;
  };
  Sum PrefixSum(int64_t value);
  bool Any(bool value) { return PrefixSum(value ? 1 : 0).total > 0; }

  /// Absent when there is one rank and no launcher.
  MpiWorld* mpi() const { return mpi_.get(); }

 private:
  void Join(const CallerRanks& ranks);
  bool AgreeOnFailure(bool failed_here);
  void SettleNotices();
  void SpreadEarlyStop();
  enum class FailureKind : char;
  [[noreturn]] void ThrowFirstFailure(const std::string& own_message, FailureKind kind);

  std::unique_ptr<MpiWorld> mpi_;
  int rank_ = 0;
  int size_ = 1;
  std::thread::id own_thread_ = std::this_thread::get_id();
  std::atomic<bool> stop_requested_ = false;
  std::atomic<int64_t> stop_time_ = 0;
  bool failure_agreed_ = false;
  int failed_rank_ = 0;
};

}  // namespace riffle
