#include "expr/nested/json_fitting.h"

#include <charconv>

#include <arrow/type.h>

#include "columns/civil_time.h"
#include "columns/scalar_text.h"
#include "columns/value_text.h"
#include "expr/nested/json_path.h"
#include "expr/nested/nested_types.h"
#include "expr/types.h"

namespace riffle {
namespace {

constexpr std::string_view kCorruptRecord = "_corrupt_record";

/// Every value is followed by a comma, and the bracket replaces the last.
void Close(char bracket, ByteWriter& out) {
  if (out.view().back() == ',') out.Commit(out.data() + out.size() - 1);
  out.Append(bracket);
}

void AppendName(std::string_view name, ByteWriter& out) {
  AppendJsonString(name, out);
  out.Append(':');
}

bool AppendSecondsAsTimestamp(std::string_view token, ByteWriter& out) {
  constexpr int64_t kSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;
  constexpr int64_t kMostSeconds = INT64_MAX / kMicrosPerSecond;
  int64_t seconds = INT64_MAX;
  const char* end = std::from_chars(token.begin(), token.end(), seconds).ptr;
  if (end != token.end() || seconds > kMostSeconds || seconds < -kMostSeconds) return false;
  out.Append('"');
  out.Commit(SpellDate(FloorDiv(seconds, kSecondsPerDay), out.Reserve(kLongestScalar)));
  out.Append('T');
  const int64_t nanos = FloorMod(seconds, kSecondsPerDay) * kMicrosPerSecond * 1000;
  out.Commit(SpellTime(nanos, false, out.Reserve(kLongestScalar)));
  out.Append('"');
  return true;
}

}  // namespace

JsonFitter::JsonFitter(const TypePtr& type, std::string name)
    : kind_(KindOf(type)), name_(std::move(name)) {
  if (kind_ == kMap) {
    children_.emplace_back(ValueOf(type));
    return;
  }
  children_.reserve(type->num_fields());
  for (const auto& field : type->fields()) children_.emplace_back(field->type(), field->name());
}

JsonFitter::Kind JsonFitter::KindOf(const TypePtr& type) {
  if (IsStruct(type)) return kStruct;
  if (IsNested(type)) return IsMap(type) ? kMap : kArray;
  if (IsString(type)) return kText;
  if (IsInteger(type)) return kInteger;
  if (IsFloat(type)) return kFloat;
  if (IsDecimal(type)) return kDecimal;
  if (IsTimestamp(type)) return kTimestamp;
  return type->id() == arrow::Type::BOOL ? kBoolean : kQuoted;
}

bool JsonFitter::Fit(std::string_view json, ByteWriter& out) const {
  if (FitDocument(json, out)) return true;
  const auto keeper = std::ranges::find(children_, kCorruptRecord, &JsonFitter::name_);
  if (kind_ == kStruct && keeper != children_.end() && keeper->kind_ == kText) {
    out.Commit(out.data() + out.size() - 1);
    if (out.view().back() != '{') out.Append(',');
    AppendName(kCorruptRecord, out);
    AppendJsonString(json, out);
    out.Append('}');
  }
  return false;
}

bool JsonFitter::FitDocument(std::string_view json, ByteWriter& out) const {
  const size_t begin = out.size();
  JsonCursor cursor(json);
  const char first = cursor.Peek();
  bool is_whole = true;
  try {
    if (first == '{' && kind_ == kArray && children_[0].kind_ == kStruct) {
      out.Append('[');  // A lone object counts as an array of one.
      children_[0].FitStruct(cursor, out, is_whole);
      out.Append(']');
      return is_whole;
    }
    if (first != 0 && first != 'n' && FitValue(cursor, out, is_whole)) return is_whole;
  } catch (const JsonSyntaxError&) {
    is_whole = false;
  }
  // Any text but a blank one gives a struct, if only of NULLs.
  out.Commit(out.Reserve(0) - (out.size() - begin));
  out.Append(kind_ == kStruct && first != 0 ? "{}" : "null");
  return is_whole && first == 0;
}

bool JsonFitter::FitValue(JsonCursor& cursor, ByteWriter& out, bool& is_whole) const {
  const char first = cursor.Peek();
  const size_t begin = out.size();
  bool fits = true;
  if (kind_ == kStruct && first == '{') {
    FitStruct(cursor, out, is_whole);
  } else if ((kind_ == kArray && first == '[') || (kind_ == kMap && first == '{')) {
    fits = FitCollection(cursor, out, is_whole);
  } else if (kind_ == kText && first != '"' && first != 'n') {
    ByteWriter spelt;
    AppendJsonValue(cursor, spelt);
    AppendJsonString(spelt.view(), out);
  } else if (kind_ == kTimestamp && first != '"' && first != 'n') {
    fits = AppendSecondsAsTimestamp(cursor.SkipValue(), out);
  } else {
    const std::string_view value = cursor.SkipValue();
    fits = first == 'n' || Takes(value);
    out.Append(value);
  }
  if (fits) return true;
  out.Commit(out.data() + begin);
  out.Append("null");
  is_whole = false;
  return false;
}

bool JsonFitter::FitCollection(JsonCursor& cursor, ByteWriter& out, bool& is_whole) const {
  bool fits = true;
  const auto add_value = [&] {
    fits = children_[0].FitValue(cursor, out, is_whole) && fits;
    out.Append(',');
  };
  out.Append(cursor.Peek());
  if (kind_ == kArray) {
    ForEachJsonElement(cursor, add_value);
  } else {
    ForEachJsonMember(cursor, [&](std::string_view key) {
      AppendName(key, out);
      add_value();
    });
  }
  Close(kind_ == kArray ? ']' : '}', out);
  return fits;
}

void JsonFitter::FitStruct(JsonCursor& cursor, ByteWriter& out, bool& is_whole) const {
  PoolVector<std::pair<size_t, size_t>> written(children_.size(), {0, 0});
  out.Append('{');
  ForEachJsonMember(cursor, [&](std::string_view name) {
    const auto member = std::ranges::find(children_, name, &JsonFitter::name_);
    if (member == children_.end() || name == kCorruptRecord) {
      cursor.SkipValue();
      return;
    }
    auto& [begin, end] = written[member - children_.begin()];
    std::fill(out.data() + begin, out.data() + end, ' ');  // The last of a repeated name counts.
    begin = out.size();
    AppendName(name, out);
    member->FitValue(cursor, out, is_whole);
    out.Append(',');
    end = out.size();
  });
  Close('}', out);
}

bool JsonFitter::Takes(std::string_view scalar) const {
  const bool is_quoted = scalar[0] == '"';
  const bool is_number = scalar[0] == '-' || (scalar[0] >= '0' && scalar[0] <= '9');
  switch (kind_) {
    case kInteger:
      return is_number && scalar.find_first_of(".eEI") == std::string_view::npos;
    case kFloat:
      return is_number || scalar == "NaN" || scalar == "Infinity" || scalar == "\"NaN\"" ||
             (is_quoted && scalar.ends_with("Infinity\""));
    case kBoolean:
      return scalar == "true" || scalar == "false";
    case kText:
    case kQuoted:
    case kTimestamp:
      return is_quoted;
    case kDecimal:
      return is_number || is_quoted;
    default:
      return false;
  }
}

}  // namespace riffle
