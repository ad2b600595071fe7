#pragma once

#include "io/codecs/decoder.h"

namespace riffle {

/// How far back a deflate stream may refer.
constexpr size_t kDeflateWindowBytes = 32768;

/// Moves past a member's header. Returns false, at the file's end, if only zeros were left.
bool SkipGzipHeader(FileCursor& input);

/// The start of a deflate block, with all that it takes to inflate from there.
struct GzipPoint {
  int64_t bit = 0;
  Buffer window;  ///< The text before it. Absent at the start of the file.
};

/// Inflates from `point` on. The range ends after `text_bytes`.
ByteStreamPtr ResumeGzip(const fs::path& path, const GzipPoint& point, int64_t text_bytes);

}  // namespace riffle
