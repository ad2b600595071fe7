#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/scalar/utf8.h"

namespace riffle {

/// A regular expression in Java's syntax. Thread-safe.
class Regex {
 public:
  /// Finds the first match from a byte on, and fills as many groups as there is room for: the whole
  /// match, then each pair of brackets. One that took no part has no data.
  using Finder =
      std::function<bool(std::string_view text, size_t from, std::span<std::string_view> groups)>;

  /// Fails on a wrong pattern. Texts must be padded, as a column's are.
  explicit Regex(std::string_view pattern);

  bool Find(std::string_view text, size_t from, std::span<std::string_view> groups) const {
    return find_(text, from, groups);
  }

  /// Calls `visit` after filling `groups`, at least one, for each match, while it gives true.
  template <class Visit>
  void ForEachMatch(std::string_view text, std::span<std::string_view> groups,
                    const Visit& visit) const {
    for (size_t from = 0; Find(text, from, groups) && visit();) {
      from = groups[0].end() - text.begin();
      if (!groups[0].empty()) continue;
      if (from == text.size()) break;
      from = SkipCharacters(text, from, 1);
    }
  }

  bool is_empty() const { return is_empty_; }

  /// The names of the pairs of brackets, from number 1; most are empty.
  const std::vector<std::string>& group_names() const { return group_names_; }

 private:
  Finder find_;
  bool is_empty_;
  std::vector<std::string> group_names_;
};

}  // namespace riffle
