#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace riffle {

/// What planning needs of a footer. Finding it costs a fraction of parsing the footer, which for a
/// small file is most of the work.
struct FooterOutline {
  struct Chunk {
    int64_t values = 0;
    int64_t uncompressed_bytes = 0;
    bool shares_prefixes = false;
  };
  struct RowGroup {
    int64_t rows = 0;
    std::vector<Chunk> chunks;
  };

  static FooterOutline Of(std::string_view footer);

  std::string schema;  ///< Still encoded, with the key-value metadata that may refine it.
  std::vector<RowGroup> row_groups;
};

}  // namespace riffle
