#include "comm/tally.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "base/backoff.h"
#include "comm/mpi_world.h"

namespace riffle {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kChildren = 32;
constexpr std::chrono::milliseconds kFirstReport(500);
constexpr std::chrono::milliseconds kInterval(100);

}  // namespace

struct Tally::State {
  Clock::time_point due = Clock::now() + kFirstReport;
  bool is_settling = false;
  Figures sent;
  MPI_Request sending = MPI_REQUEST_NULL;

  std::mutex mutex;  // Guards the children's figures.
  std::array<Figures, kChildren> children;
};

Tally::Tally(Communicator& comm, std::function<Figures()> own)
    : comm_(comm), own_(std::move(own)), state_(std::make_unique<State>()) {
  comm.on_poll = [this] { Poll(); };
}

Tally::~Tally() { comm_.on_poll = nullptr; }

Tally::Figures Tally::Sum() const {
  Figures sum = own_();
  const std::lock_guard lock(state_->mutex);
  for (const Figures& child : state_->children) {
    if (child.phase != sum.phase) continue;
    std::ranges::transform(sum.values, child.values, sum.values.begin(), std::plus());
  }
  return sum;
}

void Tally::Poll() {
  State& state = *state_;
  if (!state.is_settling && Clock::now() < state.due) return;
  state.due = Clock::now() + kInterval;
  const boost::mpi::communicator& all = comm_.mpi()->all;
  while (const auto report = all.iprobe(MPI_ANY_SOURCE, kTallyTag)) {
    Figures figures;
    BOOST_MPI_CHECK_RESULT(MPI_Recv, (&figures, sizeof(figures), MPI_BYTE, report->source(),
                                      kTallyTag, all, MPI_STATUS_IGNORE));
    const std::lock_guard lock(state.mutex);
    state.children[(report->source() - 1) % kChildren] = figures;
  }
  // The send is synchronous, so reports cannot pile up at a parent that is busy.
  if (state.is_settling || comm_.is_root() || !IsComplete(state.sending)) return;
  state.sent = Sum();
  BOOST_MPI_CHECK_RESULT(MPI_Issend,
                         (&state.sent, sizeof(state.sent), MPI_BYTE, (comm_.rank() - 1) / kChildren,
                          kTallyTag, all, &state.sending));
}

void Tally::Settle() {
  if (comm_.size() == 1) return;
  state_->is_settling = true;
  for (Backoff backoff; !IsComplete(state_->sending); backoff.Wait()) Poll();
  comm_.Barrier();
}

}  // namespace riffle
