#pragma once

#include <string_view>

#include "base/buffer.h"

namespace riffle {

/// Compresses into Snappy's format, looking for one kind of match only: the high bytes that an
/// eight-byte value shares with the one before. That is all there is to find in sorted or slowly
/// changing doubles, and takes a twentieth of the library's time. The values end where `page` ends.
Buffer CompressNeighbouringWords(std::string_view page);

}  // namespace riffle
