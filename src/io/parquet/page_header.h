#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <parquet/types.h>

namespace riffle {

/// The parts of Parquet's PageHeader that riffle needs. Arrow keeps its own private.
struct PageHeader {
  /// Returns nothing if `bytes` ends before the header does; else sets `header_bytes`.
  static std::optional<PageHeader> Parse(std::string_view bytes, size_t& header_bytes);

  /// For dictionary pages and data pages of version 1.
  std::string Serialize() const;

  int32_t type = parquet::PageType::UNDEFINED;
  int32_t uncompressed_bytes = -1;
  int32_t stored_bytes = -1;
  std::optional<uint32_t> checksum;
  int32_t values = 0;
  int32_t encoding = parquet::Encoding::PLAIN;
  int32_t level_encoding = parquet::Encoding::RLE;

  // Version 2 keeps its levels uncompressed in front of the values.
  int32_t definition_bytes = 0;
  int32_t repetition_bytes = 0;
  bool is_compressed = true;
};

uint32_t PageChecksum(std::string_view stored);

}  // namespace riffle
