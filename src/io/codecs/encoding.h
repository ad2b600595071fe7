#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"
#include "io/codecs/byte_stream.h"

namespace riffle {

/// Turns text in `encoding`, which is a name that iconv knows, into UTF-8.
ByteStreamPtr DecodeToUtf8(ByteStreamPtr input, const std::string& encoding);

/// Returns a function that appends one value in `encoding` as UTF-8. It is not thread-safe.
std::function<void(std::string_view, ByteWriter&)> Utf8Converter(const std::string& encoding);

/// Whether each byte is a character, so that decoding can start anywhere. Refuses an unknown name.
bool IsSingleByteEncoding(const std::string& encoding);

/// The position of the first byte that is not UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);

}  // namespace riffle
