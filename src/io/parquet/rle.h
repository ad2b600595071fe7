#pragma once

#include <span>

#include "base/bytes.h"

// Parquet's hybrid of runs and bit-packed groups, which holds dictionary codes, levels and
// booleans. Input must be padded.

namespace riffle {

void EncodeCodes(std::span<const uint32_t> codes, int width, ByteWriter& out);

/// `codes` must be padded.
void DecodeCodes(std::string_view encoded, int width, std::span<uint32_t> codes);

/// Booleans in the PLAIN encoding, a bit each.
void PackFlags(std::span<const uint8_t> flags, ByteWriter& out);
Buffer UnpackFlags(std::string_view packed, size_t count);

/// Booleans in the hybrid encoding.
Buffer DecodeFlags(std::string_view encoded, size_t count);

/// `validity` has a byte a row, or is null if all are valid.
void EncodeValidity(const uint8_t* validity, size_t rows, ByteWriter& out);

/// Puts its length before what `encode` writes, as a page of version 1 does with levels.
template <class Encode>
void PutWithLength(ByteWriter& out, const Encode& encode) {
  const size_t begin = out.size();
  out.Put(uint32_t{0});
  encode();
  Store<uint32_t>(out.data() + begin, out.size() - begin - sizeof(uint32_t));
}

/// The valid rows are those whose definition level is `most`. Returns no buffer if all are.
Buffer DecodeValidity(std::string_view encoded, size_t rows, uint32_t most = 1);

}  // namespace riffle
