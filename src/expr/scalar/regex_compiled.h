#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace riffle {

/// A pattern as machine code that backtracks, from PCRE2. Thread-safe.
class CompiledRegex {
 public:
  /// Fails on a wrong pattern.
  explicit CompiledRegex(const std::string& pattern);

  /// As Regex::Find; nothing if it gave up, after `most_steps` from one place in the text.
  std::optional<bool> Find(std::string_view text, size_t from, std::span<std::string_view> groups,
                           uint32_t most_steps) const;

 private:
  std::shared_ptr<void> code_;
  bool is_native_ = false;  // Some systems forbid making code.
};

}  // namespace riffle
