#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "columns/column_type.h"
#include "io/text/json_cursor.h"

namespace riffle {

/// Rewrites JSON to what from_json keeps of it for one type. Spark is stricter than the reader of
/// files: a quoted number is no number, and one element that does not fit spoils its array or map.
class JsonFitter {
 public:
  explicit JsonFitter(const TypePtr& type, std::string name = "");

  /// Appends the first value of `json`, and says whether all of it fitted. If not, a text member
  /// named _corrupt_record gets `json`.
  bool Fit(std::string_view json, ByteWriter& out) const;

 private:
  enum Kind {
    kStruct,
    kArray,
    kMap,
    kText,
    kInteger,
    kFloat,
    kBoolean,
    kQuoted,
    kDecimal,
    kTimestamp
  };

  static Kind KindOf(const TypePtr& type);

  bool FitDocument(std::string_view json, ByteWriter& out) const;

  /// Gives false, with null appended, if the value does not fit. `is_whole` is cleared then too.
  bool FitValue(JsonCursor& cursor, ByteWriter& out, bool& is_whole) const;
  bool FitCollection(JsonCursor& cursor, ByteWriter& out, bool& is_whole) const;
  void FitStruct(JsonCursor& cursor, ByteWriter& out, bool& is_whole) const;
  bool Takes(std::string_view scalar) const;

  Kind kind_;
  std::string name_;
  std::vector<JsonFitter> children_;  // Of a map, its values.
};

}  // namespace riffle
