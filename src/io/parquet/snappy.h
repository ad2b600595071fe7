#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.h"

// Two shortcuts in Snappy's format, where the library took up to half of a job's time.

namespace riffle {

/// Fills `out` exactly, or returns false. Both sides must be padded: that is what lets it copy
/// without looking at lengths.
bool DecompressSnappy(std::string_view compressed, const Buffer& out);

/// Fills `out` from the start of `tags`, and returns how many bytes that took. Nothing if they are
/// damaged, refer to what came before, or do not end where `out` does.
std::optional<size_t> DecompressSnappyPart(std::string_view tags, const Buffer& out);

/// Up to `bytes` of what the start of a compressed page holds.
Buffer DecompressSnappyStart(std::string_view start, size_t bytes);

/// Compresses into Snappy's format, looking for one kind of match only: the high bytes that an
/// eight-byte value shares with the one before. That is all there is to find in sorted or slowly
/// changing doubles, and takes a twentieth of the library's time. The values end where `page` ends.
Buffer CompressNeighbouringWords(std::string_view page);

}  // namespace riffle
