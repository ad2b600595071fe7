#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "base/buffer.h"

namespace riffle {

/// Compresses blocks for the network with the time that threads would spend waiting for it. So it
/// compresses nothing while the link keeps up, and as much as it takes otherwise. Thread-safe.
class WireCompression {
 public:
  using Clock = std::chrono::steady_clock;

  /// The calling thread is about to send, and has been idle for `waited` since it last did.
  void NoteWait(Clock::duration waited);

  /// Nothing if there is no time to spare, or the block does not shrink.
  std::optional<Buffer> Compress(const Buffer& block) const;

  static Buffer Decompress(const Buffer& compressed);

 private:
  std::atomic<Clock::duration> credit_{};
};

}  // namespace riffle
