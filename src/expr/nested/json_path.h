#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "io/text/json_cursor.h"

namespace riffle {

/// The text of a JSON string, which may lie in `scratch`.
std::string_view Unescaped(const JsonCursor::String& text, std::string& scratch);

/// Calls `visit` with the name of each member of the object that comes next; it takes the value.
template <class Visit>
void ForEachJsonMember(JsonCursor& cursor, Visit visit) {
  std::string scratch;
  cursor.Take('{');
  for (bool more = !cursor.Take('}'); more; more = cursor.TakeCommaOr('}')) {
    const std::string_view name = Unescaped(cursor.TakeString(), scratch);
    cursor.TakeColon();
    visit(name);
  }
}

/// The same for the elements of an array.
template <class Visit>
void ForEachJsonElement(JsonCursor& cursor, Visit visit) {
  cursor.Take('[');
  for (bool more = !cursor.Take(']'); more; more = cursor.TakeCommaOr(']')) visit();
}

/// Appends a string's text, or any other value respelt as Spark does: without spaces, and with
/// fractions as doubles.
void AppendJsonValue(JsonCursor& cursor, ByteWriter& out);

/// A path of get_json_object: $, then any of .name, ['name'], [index] and [*].
class JsonPath {
 public:
  static std::optional<JsonPath> Parse(std::string_view text);

  /// Appends what the path finds in the next value, and says whether there is anything.
  bool Select(JsonCursor& cursor, ByteWriter& out) const;

  struct Step {
    enum Kind { kMember, kElement, kAllElements };

    Kind kind;
    std::string name;
    int64_t index = 0;
  };

 private:
  std::vector<Step> steps_;
};

}  // namespace riffle
