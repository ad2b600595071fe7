#include "io/parquet/delta.h"

#include <array>
#include <bit>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/simd.h"
#include "io/parquet/bit_packing.h"

namespace riffle {
namespace {

constexpr size_t kMiniblocks = 4;
constexpr size_t kMiniblockValues = 64;
constexpr size_t kBlockValues = kMiniblocks * kMiniblockValues;

template <class T>
uint64_t Zigzag(T value) {
  const int64_t number = static_cast<std::make_signed_t<T>>(value);
  return static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
}

uint64_t Unzigzag(uint64_t value) { return value >> 1 ^ -(value & 1); }

/// Writes the differences of count + 1 values less the least of them, which it returns, and the
/// width that each miniblock needs.
template <class T>
RIFFLE_SIMD T MeasureBlock(const T* values, size_t count, T* __restrict deltas, uint8_t* widths) {
  using Signed = std::make_signed_t<T>;
  Signed least = std::numeric_limits<Signed>::max();
  for (size_t i = 0; i < count; ++i) {
    deltas[i] = values[i + 1] - values[i];
    least = std::min(least, static_cast<Signed>(deltas[i]));
  }
  for (size_t i = count; i < kBlockValues; ++i) deltas[i] = least;
  for (size_t miniblock = 0; miniblock < kMiniblocks; ++miniblock, deltas += kMiniblockValues) {
    T bits = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < kMiniblockValues; ++i) bits |= deltas[i] -= least;
    widths[miniblock] = std::bit_width(bits);
  }
  return least;
}

/// Returns the last value.
template <class T, class Delta>
T AddUp(const Delta* __restrict deltas, size_t count, T least, T value, T* __restrict out) {
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) {
    T step = deltas[i] + least;
    asm("" : "+r"(step));  // Or the compiler puts both additions on the chain from value to value.
    out[i] = value += step;
  }
  return value;
}

}  // namespace

template <class T>
void EncodeDeltas(std::span<const T> values, ByteWriter& out) {
  out.PutVarint(kBlockValues);
  out.PutVarint(kMiniblocks);
  out.PutVarint(values.size());
  out.PutVarint(values.empty() ? 0 : Zigzag(values[0]));
  std::array<T, kBlockValues> deltas;
  std::array<uint8_t, kMiniblocks> widths;
  for (size_t begin = 0; begin + 1 < values.size(); begin += kBlockValues) {
    const size_t count = std::min(kBlockValues, values.size() - 1 - begin);
    out.PutVarint(Zigzag(MeasureBlock(&values[begin], count, deltas.data(), widths.data())));
    out.Put(widths);
    char* packed = out.Reserve(sizeof(deltas));
    for (size_t i = 0; i < kMiniblocks; ++i) {
      PackBits(&deltas[i * kMiniblockValues], kMiniblockValues, widths[i], packed);
      packed += kMiniblockValues / 8 * widths[i];
    }
    out.Commit(packed);
  }
}

template <class T>
void DecodeDeltas(ByteReader& in, std::span<T> values, bool are_all) {
  constexpr uint64_t kLargestBlock = 1 << 20;
  const uint64_t block_values = in.GetVarint();
  const uint64_t miniblocks = in.GetVarint();
  const uint64_t count = in.GetVarint();
  T value = Unzigzag(in.GetVarint());
  if (block_values == 0 || block_values > kLargestBlock || miniblocks == 0 ||
      miniblocks > block_values || block_values % (miniblocks * 8) != 0 ||
      (are_all ? count != values.size() : count < values.size())) {
    Fail("a delta-encoded page has a damaged header");
  }
  if (!values.empty()) values[0] = value;
  PoolVector<T> deltas(block_values / miniblocks);
  PoolVector<uint32_t> narrow_deltas(deltas.size());
  for (size_t done = 1; done < count;) {
    const T least = Unzigzag(in.GetVarint());
    for (const uint8_t width : in.Take(miniblocks)) {
      if (done == count) break;
      if (width > 8 * sizeof(T)) Fail("a delta-encoded page has {}-bit differences", width);
      const size_t used = std::min<size_t>(deltas.size(), count - done);
      // Some writers leave out the padding of the last miniblock.
      const size_t bytes = std::max<size_t>(CeilDiv(used * width, 8),
                                            std::min(deltas.size() / 8 * width, in.rest().size()));
      const char* packed = in.Take(bytes).data();
      const size_t wanted = std::min(used, values.size() - std::min(done, values.size()));
      if (wanted > 0 && width <= 32) {
        UnpackWords(packed, CeilDiv(wanted, 8) * 8, width, narrow_deltas.data());
        value = AddUp(narrow_deltas.data(), wanted, least, value, &values[done]);
      } else if (wanted > 0) {
        UnpackBits(packed, CeilDiv(wanted, 8) * 8, width, deltas.data());
        value = AddUp(deltas.data(), wanted, least, value, &values[done]);
      }
      done += used;
    }
  }
}

template void EncodeDeltas(std::span<const uint32_t>, ByteWriter&);
template void EncodeDeltas(std::span<const uint64_t>, ByteWriter&);
template void DecodeDeltas(ByteReader&, std::span<uint32_t>, bool);
template void DecodeDeltas(ByteReader&, std::span<uint64_t>, bool);

}  // namespace riffle
