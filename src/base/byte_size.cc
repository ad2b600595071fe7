#include "base/byte_size.h"

#include <charconv>
#include <cmath>

#include <arrow/util/string.h>

#include "base/error.h"

namespace riffle {
namespace {
constexpr std::string_view kPrefixes = "KMGT";
}

int64_t ParseByteSize(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const char* unit_begin = std::from_chars(text.data(), end, number).ptr;
  const std::string unit =
      arrow::internal::AsciiToUpper(arrow::internal::TrimString({unit_begin, end}));
  double bytes = unit.empty() || unit == "B" ? number : 0;
  for (size_t i = 0; i < kPrefixes.size(); ++i) {
    const std::string prefix(1, kPrefixes[i]);
    if (unit == prefix || unit == prefix + "B" || unit == prefix + "IB") {
      bytes = std::ldexp(number, 10 * (i + 1));
    }
  }
  if (!(bytes >= 1 && bytes < 0x1p60)) {
    Fail<UsageError>("\"{}\" is not a size; write it like 512MB or 4GB", text);
  }
  return static_cast<int64_t>(bytes);
}

std::string FormatByteSize(int64_t bytes) {
  double number = bytes;
  std::string unit = "B";
  for (size_t i = 0; i < kPrefixes.size() && number >= 1024; ++i) {
    number /= 1024;
    unit = {kPrefixes[i], 'B'};
  }
  return fmt::format("{:g}{}", std::round(number * 10) / 10, unit);
}

}  // namespace riffle
