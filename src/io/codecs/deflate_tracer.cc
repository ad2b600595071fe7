#include "io/codecs/deflate_tracer.h"

#include <numeric>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/simd.h"

// The format is that of RFC 1951. No library inflates into symbols wider than a byte.

namespace riffle {
namespace {

constexpr int kLiteralBits = 11;
constexpr int kDistanceBits = 9;
constexpr int kLengthCodeBits = 7;
constexpr size_t kTextSymbols = 192 * kKiB;
constexpr size_t kMostSymbolsAtOnce = 320;  // Some literals, a match, and the overrun of its copy.
constexpr size_t kMostHeaderBytes = 600;
constexpr std::array<uint8_t, 19> kLengthCodeOrder = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                      11, 4,  12, 3, 13, 2, 14, 1, 15};

// A table entry is: value << 16 | flags | codeword's bits << 8 | those and the extra bits.
constexpr uint32_t kLiteral = 0x8000;
constexpr uint32_t kEndOfBlock = 0x4000;
constexpr uint32_t kInvalid = 0x2000;
constexpr uint32_t kLongCodeword = 0x1000;

constexpr uint32_t WithCodeword(uint32_t meaning, int bits) { return meaning + (bits << 8) + bits; }

constexpr auto kLiteralMeanings = [] {
  std::array<uint32_t, 288> meanings{};
  for (uint32_t byte = 0; byte < 256; ++byte) meanings[byte] = byte << 16 | kLiteral;
  meanings[256] = kEndOfBlock;
  for (uint32_t i = 0, length = 3; i < 28; ++i) {
    const uint32_t extra = i < 8 ? 0 : i / 4 - 1;
    meanings[257 + i] = std::exchange(length, length + (1 << extra)) << 16 | extra;
  }
  meanings[285] = 258 << 16;
  meanings[286] = meanings[287] = kInvalid;
  return meanings;
}();

constexpr auto kDistanceMeanings = [] {
  std::array<uint32_t, 32> meanings{};
  for (uint32_t i = 0, distance = 1; i < 30; ++i) {
    const uint32_t extra = i < 4 ? 0 : i / 2 - 1;
    meanings[i] = std::exchange(distance, distance + (1 << extra)) << 16 | extra;
  }
  meanings[30] = meanings[31] = kInvalid;
  return meanings;
}();

constexpr uint64_t LowBits(uint64_t word, uint32_t count) {
  return word & ((uint64_t{1} << count) - 1);
}

/// Tops `bits` up to at least 56.
inline void Refill(const char*& next, uint64_t& bits, int& count) {
  bits |= Load<uint64_t>(next) << count;
  next += (63 - count) >> 3;
  count |= 56;
}

/// Whether the bits could start a block with codes of its own, going by its first 74.
bool MayStartBlock(const char* bytes, int shift) {
  const uint64_t head = Load<uint32_t>(bytes) >> shift;
  if ((head & 6) != 4 || LowBits(head >> 3, 5) > 29 || LowBits(head >> 8, 5) > 29) return false;
  uint64_t lengths = Load<__uint128_t>(bytes) >> (shift + 17);
  int room = 128;
  for (int left = LowBits(head >> 13, 4) + 4; left > 0; --left, lengths >>= 3) {
    room -= (128 >> (lengths & 7)) & 127;
  }
  return room == 0;
}

}  // namespace

TracedWindow UnknownWindow() {
  TracedWindow window(kDeflateWindowBytes);
  std::ranges::iota(window, 256);
  return window;
}

void ResolveWindow(TracedWindow& later, const TracedWindow& earlier) {
  for (uint16_t& symbol : later) {
    if (symbol >= 256) symbol = earlier[symbol - 256];
  }
}

bool DeflateTracer::Code::Build(std::span<const uint8_t> lengths,
                                std::span<const uint32_t> meanings, int bits) {
  counts = {};
  for (const uint8_t length : lengths) ++counts[length];
  std::array<uint16_t, 17> offsets{};
  int room = 1 << 15;
  for (int length = 1; length < 16; ++length) {
    room -= counts[length] << (15 - length);
    offsets[length + 1] = offsets[length] + counts[length];
  }
  if (room != 0 && offsets[16] > 1) return false;
  for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    const int length = lengths[symbol];
    if (length > 0) sorted[offsets[length]++] = WithCodeword(meanings[symbol], length);
  }
  // The table doubles with each length. Codewords count up from their first bit, which is lowest.
  table[0] = kLongCodeword;
  const uint32_t* entry = sorted.data();
  uint32_t codeword = 0;
  for (int length = 1; length <= bits; ++length) {
    std::copy_n(table.begin(), 1 << (length - 1), table.begin() + (1 << (length - 1)));
    for (int left = counts[length]; left > 0; --left) {
      table[codeword] = *entry++;
      uint32_t carry = 1 << (length - 1);
      for (; (codeword & carry) != 0; carry >>= 1) codeword ^= carry;
      codeword |= carry;
    }
  }
  return true;
}

uint32_t DeflateTracer::Code::FindLong(uint64_t bits) const {
  uint32_t rank = 0;
  uint32_t first = 0;
  for (int length = 1; length < 16; ++length, bits >>= 1) {
    rank = rank << 1 | (bits & 1);
    if (rank < counts[length]) return sorted[first + rank];
    rank -= counts[length];
    first += counts[length];
  }
  return kInvalid;
}

DeflateTracer::DeflateTracer(const fs::path& path) : input_(path, 0), text_(kTextSymbols) {}

int64_t DeflateTracer::FindFirstBlock() {
  input_.Skip(-input_.position());
  SkipGzipHeader(input_);
  return input_.position() * 8;
}

void DeflateTracer::Start(int64_t bit) {
  std::iota(text_.begin(), text_.begin() + kDeflateWindowBytes, 256);
  out_ = text_.data() + kDeflateWindowBytes;
  dropped_ = checked_headers_ = 0;
  at_end_ = false;
  Seek(bit);
}

void DeflateTracer::Seek(int64_t bit) {
  input_.Skip(bit / 8 - input_.position());
  loaded_ = input_.Peek(2 * kMostHeaderBytes);
  next_ = loaded_.data();
  bits_ = bit_count_ = 0;
  if (!loaded_.empty()) TakeBits(bit % 8);
}

/// False once all of the file has been used.
bool DeflateTracer::LoadInput() {
  Seek(bit());
  return !loaded_.empty();
}

uint32_t DeflateTracer::TakeBits(int count) {
  // Past the end, the same padding is read again and again.
  if (next_ > loaded_.end() + 8) next_ = loaded_.end() + 8;
  Refill(next_, bits_, bit_count_);
  bit_count_ -= count;
  return LowBits(std::exchange(bits_, bits_ >> count), count);
}

bool DeflateTracer::ReadCodes() {
  const size_t literals = TakeBits(5) + 257;
  const size_t total = literals + TakeBits(5) + 1;
  const size_t length_codes = TakeBits(4) + 4;
  if (literals > 286 || total - literals > 30) return false;
  std::array<uint8_t, 19> code_lengths{};
  for (size_t i = 0; i < length_codes; ++i) code_lengths[kLengthCodeOrder[i]] = TakeBits(3);
  Code& code = distances_;
  if (!code.Build(code_lengths, kLiteralMeanings, kLengthCodeBits)) return false;

  std::array<uint8_t, 316> lengths{};
  for (size_t filled = 0; filled < total;) {
    TakeBits(0);
    const uint32_t entry = code.table[LowBits(bits_, kLengthCodeBits)];
    if ((entry & kLiteral) == 0) return false;
    TakeBits(entry & 0xFF);
    const uint32_t symbol = entry >> 16;
    if (symbol < 16) {
      lengths[filled++] = symbol;
      continue;
    }
    const size_t repeats = symbol == 18 ? TakeBits(7) + 11 : TakeBits(symbol - 14) + 3;
    if (filled + repeats > total || (symbol == 16 && filled == 0)) return false;
    std::fill_n(lengths.begin() + filled, repeats, symbol == 16 ? lengths[filled - 1] : 0);
    filled += repeats;
  }
  const std::span all(lengths.data(), total);
  ++checked_headers_;
  return lengths[256] > 0 && literals_.Build(all.first(literals), kLiteralMeanings, kLiteralBits) &&
         distances_.Build(all.subspan(literals), kDistanceMeanings, kDistanceBits);
}

void DeflateTracer::UseFixedCodes() {
  std::array<uint8_t, 288> lengths{};
  lengths.fill(8);
  std::fill(lengths.begin() + 144, lengths.begin() + 256, 9);
  std::fill(lengths.begin() + 256, lengths.begin() + 280, 7);
  literals_.Build(lengths, kLiteralMeanings, kLiteralBits);
  lengths.fill(5);
  distances_.Build(std::span(lengths).first(32), kDistanceMeanings, kDistanceBits);
}

void DeflateTracer::Slide() {
  dropped_ += out_ - text_.data() - kDeflateWindowBytes;
  out_ = std::copy(out_ - kDeflateWindowBytes, out_, text_.data());
}

bool DeflateTracer::TraceStored() {
  TakeBits(bit_count_ % 8);
  const uint32_t length = TakeBits(16);
  if ((length ^ TakeBits(16)) != 0xFFFF || !LoadInput()) return false;
  const std::string_view bytes = input_.Peek(length).substr(0, length);
  if (bytes.size() < length) return false;
  if (out_ + length + kMostSymbolsAtOnce > text_.data() + text_.size()) Slide();
  for (const char byte : bytes) *out_++ = static_cast<uint8_t>(byte);
  Seek((input_.position() + length) * 8);
  ++checked_headers_;
  return true;
}

/// Goes on until the block ends or a buffer does, and returns the entry that stopped it, if any.
RIFFLE_SIMD uint32_t DeflateTracer::TraceSome() {
  const char* next = next_;
  uint64_t bits = bits_;
  int count = bit_count_;
  uint16_t* out = out_;
  const bool is_last_input = input_.position() + std::ssize(loaded_) == input_.size();
  const char* const input_end = is_last_input ? loaded_.end() + 8 : loaded_.end() - 32;
  const uint16_t* const out_end = text_.data() + text_.size() - kMostSymbolsAtOnce;
  const auto take_value = [&](uint32_t entry) {
    const uint64_t extra = LowBits(bits, entry & 0x3F) >> (entry >> 8 & 0xF);
    bits >>= entry & 0x3F;
    count -= entry & 0x3F;
    return (entry >> 16) + extra;
  };
  const auto look_up = [&] { return literals_.table[LowBits(bits, kLiteralBits)]; };

  uint32_t stop = 0;
  Refill(next, bits, count);
  for (uint32_t entry = look_up(); next < input_end && out < out_end;) {
    if ((entry & kLiteral) != 0) {
      for (int i = 0; i < 3 && (entry & kLiteral) != 0; ++i) {
        *out++ = entry >> 16;
        bits >>= entry & 0x3F;
        count -= entry & 0x3F;
        entry = look_up();
      }
      Refill(next, bits, count);
      if ((entry & kLiteral) != 0) continue;
    }
    if ((entry & (kEndOfBlock | kInvalid | kLongCodeword)) != 0) [[unlikely]] {
      if ((entry & kLongCodeword) != 0) {
        entry = literals_.FindLong(bits);
        continue;
      }
      take_value(entry);
      stop = entry;
      break;
    }
    const size_t length = take_value(entry);
    entry = distances_.table[LowBits(bits, kDistanceBits)];
    if ((entry & (kInvalid | kLongCodeword)) != 0) [[unlikely]] {
      entry = distances_.FindLong(bits);
      if ((entry & kInvalid) != 0) return kInvalid;
    }
    const size_t distance = take_value(entry);
    Refill(next, bits, count);
    entry = look_up();
    const uint16_t* from = out - distance;
    if (distance >= 16) [[likely]] {
      std::memcpy(out, from, 32);
      for (size_t i = 16; i < length; i += 16) std::memcpy(out + i, from + i, 32);
    } else {
      for (size_t i = 0; i < length; ++i) out[i] = from[i];
    }
    out += length;
  }
  next_ = next;
  bits_ = bits;
  bit_count_ = count;
  out_ = out;
  return stop;
}

bool DeflateTracer::TraceSymbols() {
  // A gzip file ends with eight bytes that are no part of any block.
  while (LoadInput() && loaded_.size() > 8) {
    if (out_ + 2 * kMostSymbolsAtOnce > text_.data() + text_.size()) Slide();
    if (const uint32_t stop = TraceSome(); stop != 0) return (stop & kInvalid) == 0;
  }
  return false;
}

bool DeflateTracer::EndMember() {
  input_.Skip(CeilDiv(bit(), 8) - input_.position());
  try {
    input_.Take(8);
    at_end_ = !SkipGzipHeader(input_);
  } catch (const Error&) {
    return false;
  }
  Seek(input_.position() * 8);
  checked_headers_ += 2;
  return true;
}

bool DeflateTracer::TraceBlock() {
  enum Kind { kStored, kFixedCodes, kOwnCodes };
  if (!LoadInput()) return false;
  const bool is_last = TakeBits(1) != 0;
  const uint32_t kind = TakeBits(2);
  if (kind == kFixedCodes) UseFixedCodes();
  const bool is_valid =
      kind == kStored
          ? TraceStored()
          : (kind == kFixedCodes || (kind == kOwnCodes && ReadCodes())) && TraceSymbols();
  return is_valid && (!is_last || EndMember());
}

bool DeflateTracer::IsFollowedByBlocks(int64_t bit) {
  Seek(bit + 3);
  if (loaded_.empty() || !ReadCodes()) return false;
  Start(bit);
  while (checked_headers_ < 3) {
    if (!TraceBlock()) return false;
  }
  return true;
}

std::optional<int64_t> DeflateTracer::FindBlock(int64_t begin, int64_t end) {
  constexpr int64_t kBytesAtOnce = 16 * kKiB;
  for (int64_t first = begin / 8; first * 8 < end; first += kBytesAtOnce) {
    input_.Skip(first - input_.position());
    const Buffer bytes =
        Buffer::CopyOf(input_.Peek(kBytesAtOnce + 16).substr(0, kBytesAtOnce + 16));
    const int64_t last =
        std::min(end, (first + std::min(kBytesAtOnce, std::ssize(bytes.view()))) * 8);
    for (int64_t bit = std::max(begin, first * 8); bit < last; ++bit) {
      if (MayStartBlock(bytes.data() + (bit / 8 - first), bit % 8) && IsFollowedByBlocks(bit)) {
        return bit;
      }
    }
  }
  return std::nullopt;
}

}  // namespace riffle
