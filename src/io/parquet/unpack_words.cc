// Highway compiles this file once for each instruction set, and picks one when the program runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/parquet/unpack_words.cc"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "io/parquet/bit_packing.h"

HWY_BEFORE_NAMESPACE();
namespace riffle::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Each value lies in two neighbouring words of the vector that is loaded where its group begins.
bool UnpackVectors(const char* packed, size_t count, int width, uint32_t* out) {
  const hn::CappedTag<uint32_t, 16> tag;
  const size_t lanes = hn::Lanes(tag);
  if (lanes % 8 != 0 || width >= 32) return false;
  const auto first_bits = hn::Mul(hn::Iota(tag, 0), hn::Set(tag, width));
  const auto words = hn::ShiftRight<5>(first_bits);
  const auto low = hn::IndicesFromVec(tag, words);
  const auto high =
      hn::IndicesFromVec(tag, hn::Min(hn::Add(words, hn::Set(tag, 1)), hn::Set(tag, lanes - 1)));
  const auto low_shifts = hn::And(first_bits, hn::Set(tag, 31));
  const auto high_shifts = hn::Sub(hn::Set(tag, 31), low_shifts);
  const auto mask = hn::Set(tag, (uint32_t{1} << width) - 1);
  const hn::Repartition<uint8_t, decltype(tag)> byte_tag;
  for (size_t i = 0; i < count; i += lanes, packed += lanes / 8 * width) {
    const auto bits =
        hn::BitCast(tag, hn::LoadU(byte_tag, reinterpret_cast<const uint8_t*>(packed)));
    const auto values =
        hn::Or(hn::Shr(hn::TableLookupLanes(bits, low), low_shifts),
               hn::Shl(hn::ShiftLeft<1>(hn::TableLookupLanes(bits, high)), high_shifts));
    hn::StoreU(hn::And(values, mask), tag, out + i);
  }
  return true;
}

}  // namespace riffle::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace riffle {

HWY_EXPORT(UnpackVectors);

void UnpackWords(const char* packed, size_t count, int width, uint32_t* out) {
  if (!HWY_DYNAMIC_DISPATCH(UnpackVectors)(packed, count, width, out)) {
    UnpackBits(packed, count, width, out);
  }
}

}  // namespace riffle
#endif
