#pragma once

#include <span>

#include "base/bytes.h"
#include "columns/batch.h"

// Parquet's two encodings of text that keep lengths apart, as deltas of a few bits each:
// DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, which also leaves out the prefix that a value
// shares with the one before. Texts and input must be padded.

namespace riffle {

using Texts = std::span<const std::string_view>;

/// riffle shares no more, so that a footer's sizes still tell what the values take in memory.
constexpr int64_t kLongestSharedPrefix = 32;

PoolVector<uint32_t> SharedPrefixLengths(Texts texts);

void EncodeLengthsThenText(Texts texts, ByteWriter& out);
void EncodePrefixesThenText(Texts texts, ByteWriter& out);

/// These give the first `count` values; `are_all` says that there must be no others.
Column DecodeLengthsThenText(const Buffer& encoded, int64_t count, bool are_all);
Column DecodePrefixesThenText(const Buffer& encoded, int64_t count, bool are_all);

}  // namespace riffle
