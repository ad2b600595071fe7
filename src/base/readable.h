#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Figures and text as people read them.

namespace riffle {

/// To three digits, like 950, 12.3K or 1.20M.
std::string FormatCount(double count);

/// Like 1,234,567.
std::string GroupDigits(int64_t number);

/// Like 2.4 s, 42 s, 3 min 05 s or 2 h 10 min.
std::string FormatDuration(double seconds);

/// The columns that Printable text takes on a terminal.
size_t DisplayWidth(std::string_view text);

/// Printable text, ending in an ellipsis if it had to be cut to take at most `width` columns.
std::string CutToWidth(std::string_view text, size_t width);

}  // namespace riffle
