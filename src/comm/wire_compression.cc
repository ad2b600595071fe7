#include "comm/wire_compression.h"

#include <arrow/util/compression.h>

#include "base/error.h"

namespace riffle {
namespace {

using namespace std::chrono_literals;

constexpr auto kLeastCredit = 100ms;  // Less may come from one hiccup.
constexpr auto kMostCredit = 400ms;   // So that it stops soon once the link is free.

/// Its calls on whole blocks keep no state.
arrow::util::Codec& Zstd() {
  static const auto kCodec = Check(arrow::util::Codec::Create(arrow::Compression::ZSTD, 1));
  return *kCodec;
}

}  // namespace

void WireCompression::NoteWait(Clock::duration waited) {
  const Clock::time_point now = Clock::now();
  thread_local Clock::time_point last = now - waited;
  const Clock::duration busy = now - std::exchange(last, now) - waited;
  // Waits of under a fifth of the work, compression included, are usual on any link. An update
  // that another thread overwrites does no harm.
  credit_ = std::clamp<Clock::duration>(credit_.load() + 5 * waited - busy, 0ms, kMostCredit);
}

std::optional<Buffer> WireCompression::Compress(const Buffer& block) const {
  if (credit_.load() < kLeastCredit) return std::nullopt;
  const int64_t room = Zstd().MaxCompressedLen(block.size(), block.as<uint8_t>());
  const Buffer out = Buffer::Allocate(sizeof(uint64_t) + room);
  auto* body = reinterpret_cast<uint8_t*>(Store<uint64_t>(out.data(), block.size()));
  const size_t bytes =
      sizeof(uint64_t) + Check(Zstd().Compress(block.size(), block.as<uint8_t>(), room, body));
  if (bytes >= block.size() - block.size() / 32) return std::nullopt;
  return Buffer::CopyOf(out.view().substr(0, bytes));  // The window counts no spare room.
}

Buffer WireCompression::Decompress(const Buffer& compressed) {
  Buffer block = Buffer::Allocate(Load<uint64_t>(compressed.data()));
  Check(Zstd().Decompress(compressed.size() - sizeof(uint64_t),
                          compressed.as<uint8_t>() + sizeof(uint64_t), block.size(),
                          block.as<uint8_t>()));
  return block;
}

}  // namespace riffle
