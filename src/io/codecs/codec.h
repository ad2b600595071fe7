#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "io/codecs/byte_stream.h"

namespace riffle {

/// A way to compress a whole file of text.
struct Codec {
  std::string name;
  std::vector<std::string> extensions;  ///< The first is for files that riffle names.
  bool (*has_magic)(std::string_view start);

  /// `begin` and `end` are 0, kToTheEnd, or from find_starts.
  ByteStreamPtr (*open)(const fs::path& path, int64_t begin, int64_t end);

  /// Offsets above 0 where decoding can start, about `spacing` apart or as close as there are any.
  std::vector<int64_t> (*find_starts)(const fs::path& path, int64_t spacing);

  /// The time to decode text, as a part of the time to decode, parse and write it.
  double decoding_share;

  /// Appends bytes that decode to `text` wherever they stand in a file. Null if not written.
  void (*compress)(std::string_view text, ByteWriter& out) = nullptr;
  int64_t frame_bytes = 0;             ///< How much text to compress at once.
  std::string_view file_start;         ///< What precedes the frames.
  std::string_view file_end;           ///< What follows them.
  CombineChecksums combine = nullptr;  ///< If a checksum can span the starts.
};

const Codec& GzipCodec();
const Codec& Bzip2Codec();
const Codec& XzCodec();
const Codec& LzipCodec();
const Codec& ZstdCodec();
const Codec& Lz4Codec();
const Codec& LzopCodec();
const Codec& FramedSnappyCodec();
const Codec& HadoopSnappyCodec();

/// Takes a codec's name or extension. Null for "none".
const Codec* CodecNamed(const std::string& name);

/// Null if the name has no codec's extension.
const Codec* CodecByExtension(const fs::path& path);

/// Goes by the first bytes, whatever the name says; only Hadoop's snappy has none to go by.
/// Null for a file that is not compressed.
const Codec* CodecOfFile(const fs::path& path, const fs::path& name);

/// The name without a codec's extension.
fs::path WithoutCodec(const fs::path& path);

}  // namespace riffle
