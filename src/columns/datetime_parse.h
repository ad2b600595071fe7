#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Text as Spark casts it to dates and times: "2024", "2024-3-5", "2024-03-05T07:08:09.5+01:00".

namespace riffle {

/// Days since 1970.
std::optional<int32_t> ParseSqlDate(std::string_view text);

/// Microseconds since 1970. Without `apply_zone`, a zone is ignored, as for a TIMESTAMP_NTZ.
std::optional<int64_t> ParseSqlTimestamp(std::string_view text, bool apply_zone = true);

/// Without the spaces and control characters at its ends, which casts ignore.
std::string_view TrimBlanks(std::string_view text);

}  // namespace riffle
