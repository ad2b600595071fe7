#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

#include "comm/communicator.h"

namespace riffle {

/// Running totals over all ranks, which nobody waits for. Whenever its communicator polls and a
/// moment has passed, a rank sends its parent in a tree its own figures plus the latest of its
/// children. So no rank hears from more than 32 others.
class Tally {
 public:
  struct Figures {
    int64_t phase = -1;  ///< Only the figures of ranks in the same phase are added up.
    std::array<int64_t, 5> values{};
  };

  /// `own` must be thread-safe. The first half second costs no message.
  Tally(Communicator& comm, std::function<Figures()> own);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  /// On the root, the totals. Thread-safe.
  Figures Sum() const;

  /// Collective, and due before the end: leaves no message on its way.
  void Settle();

 private:
  struct State;

  void Poll();

  Communicator& comm_;
  std::function<Figures()> own_;
  std::unique_ptr<State> state_;
};

}  // namespace riffle
