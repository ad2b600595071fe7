#include "comm/block_exchange.h"

#include <deque>
#include <list>
#include <mutex>
#include <optional>

#include "base/activity.h"
#include "base/backoff.h"
#include "comm/mpi_world.h"
#include "comm/wire_compression.h"

namespace riffle {
namespace {

/// Moves blocks between queues that all threads use and MPI, which only one thread may call.
/// Sends are synchronous, so a full inbox slows the senders, and a barrier that each rank enters
/// after its last send means that everything has been received.
class Wire {
 public:
  Wire(RankContext& context, const std::function<void(const Buffer&)>& consume)
      : context_(context),
        comm_(context.comm),
        consume_(consume),
        window_bytes_(2 * context.tuning.batch_bytes * context.threads),
        piece_bytes_(context.common_tuning.message_bytes) {}

  void Send(int rank, const Buffer& block) {
    if (rank == comm_.rank()) return consume_(block);
    WaitForRoom();
    const bool is_far = !std::ranges::binary_search(comm_.mpi()->ranks_on_node, rank);
    const std::optional<Buffer> compressed =
        is_far && block.size() <= piece_bytes_ ? compression_.Compress(block) : std::nullopt;
    Transfer send{compressed.value_or(block), rank, compressed ? kCompressedBlockTag : kBlockTag};
    context_.counters[kBytesSent] += send.block.size();
    context_.traffic[rank / RanksPerGroup(comm_.size())] += send.block.size();
    unsent_bytes_ += send.block.size();
    {
      const std::lock_guard lock(mutex_);
      outbox_.push_back(std::move(send));
    }
    Progress();
  }

  /// Returns whether anything arrived.
  bool Progress() {
    if (comm_.size() == 1) return false;
    const activity::Scope exchanging(activity::kExchange);
    if (comm_.on_own_thread()) {
      StartSends();
      StartReceives();
      CompleteTransfers();
    }
    bool arrived = false;
    for (; const std::optional<Transfer> received = TakeArrived(); arrived = true) {
      if (comm_.stop_requested()) continue;
      const bool is_compressed = received->tag == kCompressedBlockTag;
      consume_(is_compressed ? WireCompression::Decompress(received->block) : received->block);
    }
    return arrived;
  }

  /// Waits until no rank has anything left to send or receive, even if consuming fails.
  void Finish(std::exception_ptr failure) {
    const auto progress_until = [&](const auto& done) {
      for (Backoff backoff; !done(); backoff.Wait()) {
        comm_.Poll();
        try {
          if (Progress()) backoff.Reset();
        } catch (...) {
          comm_.RequestStop();
          if (!failure) failure = std::current_exception();
        }
      }
    };
    if (comm_.size() > 1) {
      progress_until([&] { return outbox_.empty() && sends_.empty(); });
      MPI_Request barrier = MPI_REQUEST_NULL;
      BOOST_MPI_CHECK_RESULT(MPI_Ibarrier, (mpi(), &barrier));
      progress_until([&] { return IsComplete(barrier); });
      progress_until([&] { return receives_.empty() && inbox_.empty(); });
    }
    if (failure) std::rethrow_exception(failure);
    comm_.ThrowIfStopped();
  }

 private:
  struct Transfer {
    Buffer block;
    int rank = 0;
    MessageTag tag = kBlockTag;
    uint64_t announced_size = 0;
    std::vector<MPI_Request> requests;
  };

  MPI_Comm mpi() const { return comm_.mpi()->all; }

  void WaitForRoom() {
    using Clock = WireCompression::Clock;
    Clock::duration waited{};
    for (Backoff backoff; unsent_bytes_ > window_bytes_;) {
      comm_.ThrowIfStopped();
      const Clock::time_point begin = Clock::now();
      if (Progress()) continue;
      backoff.Wait();
      waited += Clock::now() - begin;
    }
    compression_.NoteWait(waited);
  }

  void Post(Transfer& transfer, const void* data, size_t bytes, MessageTag tag) const {
    BOOST_MPI_CHECK_RESULT(MPI_Issend, (data, bytes, MPI_BYTE, transfer.rank, tag, mpi(),
                                        &transfer.requests.emplace_back()));
  }

  void Expect(Transfer& transfer, void* data, size_t bytes, MessageTag tag) const {
    BOOST_MPI_CHECK_RESULT(MPI_Irecv, (data, bytes, MPI_BYTE, transfer.rank, tag, mpi(),
                                       &transfer.requests.emplace_back()));
  }

  template <class Action>
  void ForEachPiece(const Buffer& block, Action action) const {
    for (size_t offset = 0; offset < block.size(); offset += piece_bytes_) {
      action(block.data() + offset, std::min(piece_bytes_, block.size() - offset));
    }
  }

  /// A block too large for one message goes as its size and then pieces, which MPI keeps in order.
  void StartSends() {
    std::list<Transfer> started;
    {
      const std::lock_guard lock(mutex_);
      started.swap(outbox_);
    }
    for (Transfer& send : started) {
      if (send.block.size() <= piece_bytes_) {
        Post(send, send.block.data(), send.block.size(), send.tag);
        continue;
      }
      send.announced_size = send.block.size();
      Post(send, &send.announced_size, sizeof(send.announced_size), kBlockSizeTag);
      ForEachPiece(send.block,
                   [&](char* data, size_t bytes) { Post(send, data, bytes, kBlockPieceTag); });
    }
    sends_.splice(sends_.end(), started);
  }

  void StartReceives() {
    const boost::mpi::communicator& all = comm_.mpi()->all;
    while (unconsumed_bytes_ <= window_bytes_) {
      Transfer receive;
      auto whole = all.iprobe(MPI_ANY_SOURCE, kBlockTag);
      if (!whole) whole = all.iprobe(MPI_ANY_SOURCE, kCompressedBlockTag);
      if (whole) {
        receive = {Buffer::Allocate(*whole->count<char>()), whole->source(),
                   static_cast<MessageTag>(whole->tag())};
        Expect(receive, receive.block.data(), receive.block.size(), receive.tag);
      } else if (const auto size = all.iprobe(MPI_ANY_SOURCE, kBlockSizeTag)) {
        receive.rank = size->source();
        BOOST_MPI_CHECK_RESULT(MPI_Recv, (&receive.announced_size, sizeof(uint64_t), MPI_BYTE,
                                          receive.rank, kBlockSizeTag, all, MPI_STATUS_IGNORE));
        receive.block = Buffer::Allocate(receive.announced_size);
        ForEachPiece(receive.block, [&](char* data, size_t bytes) {
          Expect(receive, data, bytes, kBlockPieceTag);
        });
      } else {
        return;
      }
      context_.counters[kBytesReceived] += receive.block.size();
      unconsumed_bytes_ += receive.block.size();
      receives_.push_back(std::move(receive));
    }
  }

  void CompleteTransfers() {
    sends_.remove_if([&](Transfer& send) {
      if (!std::ranges::all_of(send.requests, IsComplete)) return false;
      unsent_bytes_ -= send.block.size();
      return true;
    });
    receives_.remove_if([&](Transfer& receive) {
      if (!std::ranges::all_of(receive.requests, IsComplete)) return false;
      const std::lock_guard lock(mutex_);
      inbox_.push_back(std::move(receive));
      return true;
    });
  }

  std::optional<Transfer> TakeArrived() {
    const std::lock_guard lock(mutex_);
    if (inbox_.empty()) return std::nullopt;
    Transfer received = std::move(inbox_.front());
    inbox_.pop_front();
    unconsumed_bytes_ -= received.block.size();
    return received;
  }

  RankContext& context_;
  Communicator& comm_;
  const std::function<void(const Buffer&)>& consume_;
  const size_t window_bytes_;
  const size_t piece_bytes_;
  std::atomic<size_t> unsent_bytes_ = 0;
  std::atomic<size_t> unconsumed_bytes_ = 0;
  WireCompression compression_;

  std::mutex mutex_;  // Guards the outbox and the inbox.
  std::list<Transfer> outbox_;
  std::deque<Transfer> inbox_;

  std::list<Transfer> sends_;
  std::list<Transfer> receives_;
};

}  // namespace

void ExchangeBlocks(RankContext& context, int64_t tasks,
                    const std::function<void(int64_t task, const BlockSender&)>& produce,
                    const std::function<void(const Buffer&)>& consume) {
  Wire wire(context, consume);
  const BlockSender send = [&](int rank, const Buffer& block) {
    context.comm.ThrowIfStopped();
    wire.Send(rank, block);
  };
  context.comm.Barrier();
  std::exception_ptr failure;
  try {
    const auto task = [&](int64_t index) {
      produce(index, send);
      wire.Progress();
    };
    context.ForEachTask(tasks, task, [&] { wire.Progress(); });
  } catch (...) {
    context.comm.RequestStop();
    failure = std::current_exception();
  }
  wire.Finish(failure);
}

}  // namespace riffle
