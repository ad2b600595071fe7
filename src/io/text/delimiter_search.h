#pragma once

#include <cstdint>
#include <string_view>

#include "io/text/text_options.h"

namespace riffle {

struct Delimiters {
  size_t count = 0;
  size_t newlines = 0;  ///< How many of them end a line.
  bool has_quotes = false;
  bool has_doubled_quotes = false;
  bool ends_in_quotes = false;
  bool is_regular = true;  ///< All quotes are where RFC 4180 has them. If not, nothing else holds.
};

/// Finds the one-byte separators and newlines outside quotes, 64 bytes at a time. `lines` is
/// padded, and `positions` has room for its size and 64 more.
Delimiters FindDelimiters(std::string_view lines, const Dialect& dialect, bool in_quotes,
                          uint32_t* positions);

size_t CountByte(std::string_view text, char byte);

}  // namespace riffle
