#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace riffle {

/// One of Spark's datetime patterns, such as "yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX". Times are
/// microseconds since 1970 in UTC; a date is its midnight. Thread-safe.
class DatetimePattern {
 public:
  /// Fails on a pattern that Spark refuses.
  explicit DatetimePattern(std::string_view pattern);

  void Format(int64_t micros, ByteWriter& out) const;

  /// None unless all of the text fits the pattern and is a real time. Without `apply_zone`, a zone
  /// in the text is read and ignored, as it is for a TIMESTAMP_NTZ.
  std::optional<int64_t> Parse(std::string_view text, bool apply_zone = true) const;

  /// Fails if the pattern has letters, such as E, that are only for formatting.
  void CheckParsable() const;

  /// A run of one letter; '[' or ']' around an optional part; or, with the letter 0, plain text.
  struct Part {
    char letter;
    int count;
    std::string text;
  };

 private:
  std::vector<Part> parts_;
};

}  // namespace riffle
