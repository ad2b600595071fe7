#pragma once

#include <optional>
#include <string>

#include "io/text/record_reader.h"

namespace riffle {

/// What the start of a file says of the rest.
struct Sniffed {
  TextLayout layout;
  size_t data_offset = 0;  ///< Where the first record may start, after titles and header.
  std::string warning;     ///< Of a guess that the user should know of.
};

/// '\r' for text whose lines end with that alone, otherwise '\n'.
char DetectNewline(std::string_view start);

/// Finds the separator, title lines and header in whole, padded lines, which start after any BOM.
/// `usual_separator` is that of the file's name, if it has one. Returns nothing if it needs more
/// lines, unless `is_all`.
std::optional<Sniffed> SniffDelimited(std::string_view lines, bool is_all,
                                      const TextOptions& options, char newline,
                                      const std::string& usual_separator);

/// Whether text starts as JSON records do.
bool LooksLikeJson(std::string_view start);

Sniffed SniffJson(std::string_view start, const TextOptions& options, char newline);

}  // namespace riffle
