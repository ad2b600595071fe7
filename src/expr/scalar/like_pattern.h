#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace riffle {

/// A pattern of LIKE. Matching never backtracks: each run between two % takes its first place.
class LikePattern {
 public:
  /// Fails unless `escape` stands only before %, _ and itself.
  LikePattern(std::string_view pattern, std::string_view escape);

  /// `text` must be padded, as a column's is.
  bool Matches(std::string_view text) const;

 private:
  /// Plain text, with any one character between each piece and the next.
  using Run = std::vector<std::string>;

  static bool RemovePrefix(const Run& run, std::string_view& text);
  static bool RemoveSuffix(const Run& run, std::string_view& text);
  static bool RemoveThrough(const Run& run, std::string_view& text);

  std::vector<Run> runs_;
};

}  // namespace riffle
