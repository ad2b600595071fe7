#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "io/codecs/gzip.h"

namespace riffle {

/// The last 32 KiB of some text, in terms of the unknown 32 KiB before its start: a value below 256
/// is that byte, and 256 + i is byte i of the earlier window.
using TracedWindow = std::vector<uint16_t>;

/// The window of no text at all.
TracedWindow UnknownWindow();

/// Replaces the references in `later` by what `earlier` has there.
void ResolveWindow(TracedWindow& later, const TracedWindow& earlier);

/// Inflates a gzip file from the start of any deflate block, without the text before it. It keeps
/// only the window, which is what a real inflater needs to start further on.
class DeflateTracer {
 public:
  explicit DeflateTracer(const fs::path& path);

  /// The first block of the file.
  int64_t FindFirstBlock();

  /// The first bit from `begin` to `end` where a block with codes of its own seems to start.
  std::optional<int64_t> FindBlock(int64_t begin, int64_t end);

  /// Starts afresh, with an unknown window.
  void Start(int64_t bit);

  /// Inflates one block, and moves to the next member if that ends one. False for invalid data.
  bool TraceBlock();

  int64_t bit() const { return (input_.position() + (next_ - loaded_.data())) * 8 - bit_count_; }
  bool at_end() const { return at_end_; }
  int64_t text_bytes() const { return dropped_ + (out_ - text_.data()) - kDeflateWindowBytes; }
  TracedWindow window() const { return {out_ - kDeflateWindowBytes, out_}; }

 private:
  /// A Huffman code: a table for the short codewords, and the canonical form for the others.
  struct Code {
    /// False unless the lengths make a complete code, or have at most one codeword.
    bool Build(std::span<const uint8_t> lengths, std::span<const uint32_t> meanings, int bits);
    uint32_t FindLong(uint64_t bits) const;

    std::array<uint32_t, 1 << 11> table;
    std::array<uint16_t, 16> counts;
    std::array<uint32_t, 288> sorted;
  };

  void Seek(int64_t bit);
  bool LoadInput();
  uint32_t TakeBits(int count);
  bool ReadCodes();
  void UseFixedCodes();
  bool TraceStored();
  uint32_t TraceSome();
  bool TraceSymbols();
  bool EndMember();
  void Slide();
  bool IsFollowedByBlocks(int64_t bit);

  FileCursor input_;
  std::string_view loaded_;  // From the cursor's position on.
  const char* next_ = nullptr;
  uint64_t bits_ = 0;
  int bit_count_ = 0;
  Code literals_;
  Code distances_;
  PoolVector<uint16_t> text_;
  uint16_t* out_ = nullptr;
  int64_t dropped_ = 0;
  int64_t checked_headers_ = 0;  // Those that random bits are unlikely to pass for.
  bool at_end_ = false;
};

}  // namespace riffle
