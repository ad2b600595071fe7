#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "columns/column_type.h"

namespace riffle {

struct ValueOptions;

/// A way to read a value that changes nothing of its meaning. The lower ones are preferred.
enum Reading : uint32_t {
  kText = 0,
  kBoolean = 1 << 0,
  kInt = 1 << 1,
  kBigInt = 1 << 2,
  kWholeDecimal = 1 << 3,
  kDouble = 1 << 4,
  kCommaDouble = 1 << 5,
  kDate = 1 << 6,
  kTimestamp = 1 << 7,
  kList = 1 << 8,
  kStruct = 1 << 9,
  kGroupedDigits = 1 << 10,  ///< Like 1.234, which beside decimal commas may be a thousand.
};

/// What inference has learnt of a column, or of a whole table as a struct. Merging only ever rules
/// readings out, so the result does not depend on who saw which values.
struct Shape {
  static constexpr size_t kMostMembers = 100'000;

  /// Keeps those of `allowed` that all of the texts have. Empty texts are NULL.
  void Observe(std::span<const std::string_view> texts, uint32_t allowed,
               const ValueOptions& options);

  /// Notes a value that has only these readings.
  void Narrow(uint32_t allowed) {
    readings &= allowed;
    is_seen = true;
  }

  /// Adds the member if it is new. `hint` is where it probably is.
  size_t PlaceOf(std::string_view name, size_t hint = 0);
  const Shape* Find(std::string_view name) const;

  void Merge(const Shape& other);
  void Write(ByteWriter& out) const;
  static Shape Read(ByteReader& in);

  /// Prefers dates and timestamps to numbers where a pattern was given for them.
  void Settle(const ValueOptions& options);
  Reading reading() const;
  TypePtr type() const;

  uint32_t readings = ~0u;
  bool is_seen = false;    ///< Whether there was a value that is not NULL.
  int64_t text_bytes = 0;  ///< Of all the values.
  std::vector<std::string> names;
  std::vector<Shape> members;  ///< A list has one, for its elements.
  std::map<std::string, size_t, std::less<>> places;
};

}  // namespace riffle
