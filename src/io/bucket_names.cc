#include "io/bucket_names.h"

#include <charconv>

#include <fmt/format.h>

namespace riffle {

std::string BucketSuffix(int bucket) { return fmt::format("_{:05}.c000", bucket); }

std::optional<int> BucketOfFile(std::string_view path) {
  constexpr size_t kLeastDigits = 5;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::string_view stem = name.substr(0, name.find('.'));
  const std::string_view digits = stem.substr(stem.rfind('_') + 1);
  if (!stem.starts_with("part-") || digits.size() < kLeastDigits) return std::nullopt;
  int bucket = -1;
  const char* end = std::from_chars(digits.begin(), digits.end(), bucket).ptr;
  return end == digits.end() && bucket >= 0 ? std::optional(bucket) : std::nullopt;
}

}  // namespace riffle
