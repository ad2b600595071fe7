#include "io/parquet/rle.h"

#include <array>
#include <bit>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/simd.h"
#include "io/parquet/bit_packing.h"

namespace riffle {
namespace {

constexpr size_t kGroup = 8;
constexpr uint64_t kOnePerByte = 0x0101010101010101;

void PackGroups(const uint32_t* values, size_t count, int width, char* out) {
  PackBits(values, count, width, out);
}

void PackGroups(const uint8_t* flags, size_t count, int /*width*/, char* out) {
  for (size_t i = 0; i < count; i += kGroup) {
    *out++ = Load<uint64_t>(flags + i) * 0x0102040810204080 >> 56;
  }
}

void UnpackGroups(const char* packed, size_t count, int width, uint32_t* out) {
  UnpackWords(packed, count, width, out);
}

void UnpackGroups(const char* packed, size_t count, int /*width*/, uint8_t* out) {
  for (size_t i = 0; i < count; i += kGroup) {
    const uint64_t own_bits = Load<uint8_t>(packed++) * kOnePerByte & 0x8040201008040201;
    Store(reinterpret_cast<char*>(out + i), (own_bits + 0x7F * kOnePerByte) >> 7 & kOnePerByte);
  }
}

void PutRun(uint32_t value, size_t count, int width, ByteWriter& out) {
  out.PutVarint(count << 1);
  out.Append({reinterpret_cast<const char*>(&value), static_cast<size_t>(CeilDiv(width, 8))});
}

/// Fills the last group with zeros.
template <class T>
void PutGroups(std::span<const T> values, int width, ByteWriter& out) {
  const size_t groups = CeilDiv(values.size(), kGroup);
  const size_t whole = values.size() / kGroup * kGroup;
  char* packed = out.Reserve(groups * width);
  PackGroups(values.data(), whole, width, packed);
  if (whole < values.size()) {
    std::array<T, kGroup> last{};
    std::ranges::copy(values.subspan(whole), last.begin());
    PackGroups(last.data(), kGroup, width, packed + whole / kGroup * width);
  }
  out.Commit(packed + groups * width);
}

template <class T>
void PutPacked(std::span<const T> values, int width, ByteWriter& out) {
  if (values.empty()) return;
  out.PutVarint(CeilDiv(values.size(), kGroup) << 1 | 1);
  PutGroups(values, width, out);
}

template <class T>
RIFFLE_SIMD size_t RunLength(const T* values, size_t count) {
  constexpr size_t kStride = 64;
  size_t length = 0;
  for (; length + kStride <= count; length += kStride) {
    T difference = 0;
    for (size_t i = 0; i < kStride; ++i) difference |= values[length + i] ^ values[0];
    if (difference != 0) break;
  }
  while (length < count && values[length] == values[0]) ++length;
  return length;
}

/// Packed stretches must be whole groups, so runs are looked for at group boundaries only.
template <class T>
void Encode(std::span<const T> values, int width, ByteWriter& out) {
  const size_t shortest_run = std::max<size_t>(kGroup, 64 / std::max(width, 1));
  size_t unwritten = 0;
  for (size_t i = 0; i + shortest_run <= values.size();) {
    const bool may_run =
        ((values[i] ^ values[i + 3]) | (values[i] ^ values[i + shortest_run - 1])) == 0;
    const size_t run = may_run ? RunLength(&values[i], values.size() - i) : 0;
    if (run < shortest_run) {
      i += std::max(kGroup, run / kGroup * kGroup);
      continue;
    }
    PutPacked(values.subspan(unwritten, i - unwritten), width, out);
    PutRun(values[i], run, width, out);
    unwritten = i += run;
  }
  PutPacked(values.subspan(unwritten), width, out);
}

template <class T>
void Decode(std::string_view encoded, int width, std::span<T> values) {
  ByteReader in(encoded);
  for (size_t done = 0; done < values.size();) {
    const uint64_t header = in.GetVarint();
    const size_t left = values.size() - done;
    if ((header & 1) != 0) {
      const size_t groups = std::min<size_t>(header >> 1, CeilDiv(left, kGroup));
      const size_t count = std::min(groups * kGroup, left);
      // Some writers leave out the padding of the last group.
      UnpackGroups(in.Take(CeilDiv(count * width, 8)).data(), groups * kGroup, width,
                   values.data() + done);
      done += count;
    } else {
      uint32_t value = 0;
      std::ranges::copy(in.Take(CeilDiv(width, 8)), reinterpret_cast<char*>(&value));
      if (uint64_t{value} >> width != 0) Fail("a page holds a run that is out of range");
      const size_t count = std::min<size_t>(header >> 1, left);
      std::fill_n(values.data() + done, count, value);
      done += count;
    }
  }
}

}  // namespace

void EncodeCodes(std::span<const uint32_t> codes, int width, ByteWriter& out) {
  Encode(codes, width, out);
}

void DecodeCodes(std::string_view encoded, int width, std::span<uint32_t> codes) {
  if (width > 32) Fail("a page has dictionary codes of {} bits", width);
  Decode(encoded, width, codes);
}

void PackFlags(std::span<const uint8_t> flags, ByteWriter& out) { PutGroups(flags, 1, out); }

Buffer UnpackFlags(std::string_view packed, size_t count) {
  packed = ByteReader(packed).Take(CeilDiv(count, kGroup));
  Buffer flags = Buffer::Allocate(count);
  UnpackGroups(packed.data(), count, 1, flags.as<uint8_t>());
  return flags;
}

Buffer DecodeFlags(std::string_view encoded, size_t count) {
  Buffer flags = Buffer::Allocate(count);
  Decode(encoded, 1, std::span(flags.as<uint8_t>(), count));
  return flags;
}

void EncodeValidity(const uint8_t* validity, size_t rows, ByteWriter& out) {
  if (validity == nullptr) return PutRun(1, rows, 1, out);
  Encode(std::span(validity, rows), 1, out);
}

Buffer DecodeValidity(std::string_view encoded, size_t rows, uint32_t most) {
  if (most == 0) return {};
  ByteReader first_run(encoded);
  const uint64_t header = first_run.GetVarint();
  if (header % 2 == 0 && header / 2 >= rows && first_run.Get<uint8_t>() == most) return {};
  Buffer validity = most == 1 ? DecodeFlags(encoded, rows) : Buffer::Allocate(rows);
  if (most > 1) {
    PoolVector<uint32_t> levels(rows);
    DecodeCodes(encoded, std::bit_width(most), levels);
    std::ranges::transform(levels, validity.data(), [=](uint32_t level) { return level == most; });
  }
  return validity.view().contains('\0') ? validity : Buffer();
}

}  // namespace riffle
