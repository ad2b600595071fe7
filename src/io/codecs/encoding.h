#pragma once

#include <string>

#include "io/codecs/byte_stream.h"

namespace riffle {

/// Turns text in `encoding`, which is a name that iconv knows, into UTF-8.
ByteStreamPtr DecodeToUtf8(ByteStreamPtr input, const std::string& encoding);

/// Whether each byte is a character, so that decoding can start anywhere. Refuses an unknown name.
bool IsSingleByteEncoding(const std::string& encoding);

/// The position of the first byte that is not UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);

}  // namespace riffle
