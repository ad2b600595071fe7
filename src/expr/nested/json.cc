#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/take.h"
#include "columns/type_parser.h"
#include "columns/value_text.h"
#include "expr/nested/json_fitting.h"
#include "expr/nested/json_path.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/nested/packed_kernel.h"
#include "expr/row_wise.h"
#include "expr/types.h"
#include "io/settings.h"
#include "io/text/json_column.h"

namespace riffle {
namespace {

void AppendWithDoubleQuotes(std::string_view json, ByteWriter& out) {
  char open = 0;
  for (size_t i = 0; i < json.size(); ++i) {
    const char letter = json[i];
    if (open != 0 && letter == '\\' && i + 1 < json.size()) {
      if (json[++i] != '\'') out.Append('\\');
      out.Append(json[i]);
    } else if (letter == open || (open == 0 && (letter == '"' || letter == '\''))) {
      open = open == 0 ? letter : '\0';
      out.Append('"');
    } else {
      if (letter == '"') out.Append('\\');
      out.Append(letter);
    }
  }
}

bool AnyText(const Column& texts, bool (*matches)(std::string_view)) {
  for (int64_t row = 0; row < texts.size; ++row) {
    if (matches(texts.BytesAt(row))) return true;
  }
  return false;
}

/// Makes all arguments text, and the first one standard JSON: Spark also takes single quotes.
void RequireJson(Request& call, size_t texts) {
  for (size_t i = 0; i < texts; ++i) {
    if (!IsString(call.type(i)) && !IsVoid(call.type(i))) call.Reject(i, "STRING");
    call.Coerce(i, arrow::utf8());
  }
  const Request standard{"json", {call.args[0]}};
  call.args[0] = standard.Finish(arrow::utf8(), [](const Inputs& in) {
    const Column json = in.Expanded(0);
    const auto has_quote = [](Text text) { return text.contains('\''); };
    return AnyText(json, has_quote) ? RewriteTexts(json, AppendWithDoubleQuotes) : json;
  });
}

/// Runs `read`, which says whether it found anything; text that is not JSON holds nothing.
template <class Read>
bool TryReading(Text json, const Read& read) {
  try {
    JsonCursor cursor(json);
    return cursor.Peek() != 0 && read(cursor);
  } catch (const JsonSyntaxError&) {
    return false;
  }
}

ExprPtr GetObject(Request& call) {
  RequireJson(call, 2);
  const auto select = [spelling = std::string(), path = std::optional<JsonPath>()](
                          ByteWriter& out, Text json, Text path_text) mutable {
    if (path_text != spelling) {
      spelling = path_text;
      path = JsonPath::Parse(spelling);
    }
    return path && TryReading(json, [&](JsonCursor& cursor) { return path->Select(cursor, out); });
  };
  return call.Finish(arrow::utf8(), RowKernel(select));
}

ExprPtr ArrayLength(Request& call) {
  RequireJson(call, 1);
  const auto count = [](Text json) {
    int32_t length = 0;
    const bool is_array = TryReading(json, [&](JsonCursor& cursor) {
      if (cursor.Peek() != '[') return false;
      ForEachJsonElement(cursor, [&] {
        cursor.SkipValue();
        ++length;
      });
      return true;
    });
    return is_array ? std::optional(length) : std::nullopt;
  };
  return call.Finish(arrow::int32(), RowKernel(count));
}

/// `visit` takes each member's value.
template <class Visit>
bool TryMembers(Text json, const Visit& visit) {
  return TryReading(json, [&](JsonCursor& cursor) {
    if (cursor.Peek() != '{') return false;
    ForEachJsonMember(cursor, [&](Text name) { visit(name, cursor); });
    return true;
  });
}

ExprPtr ObjectKeys(Request& call) {
  RequireJson(call, 1);
  const auto list = [](ByteWriter& out, Text json) {
    out.Append(packed::kPresent);
    const bool is_object = TryMembers(json, [&](Text name, JsonCursor& cursor) {
      out.Append(packed::kPresent);
      packed::AppendText(name, out);
      cursor.SkipValue();
    });
    out.Append(packed::kEnd);
    return is_object;
  };
  return call.Finish(arrow::list(arrow::utf8()), RowKernel(list));
}

Column FindMembers(const Inputs& in) {
  const std::vector<Reader<Text>> args(in.columns.begin(), in.columns.end());
  std::vector<std::optional<std::pair<size_t, size_t>>> found(args.size());  // Places in `values`.
  ByteWriter values;
  return row_wise::WriteRows(in, [&](ByteWriter& out, int64_t row) {
    const auto visit = [&](Text name, JsonCursor& cursor) {
      const auto is_wanted = [&](const auto& arg) { return !arg.IsNull(row) && arg[row] == name; };
      if (cursor.Peek() == 'n' || std::none_of(args.begin() + 1, args.end(), is_wanted)) {
        cursor.SkipValue();
        return;
      }
      const size_t begin = values.size();
      AppendJsonValue(cursor, values);
      for (size_t i = 1; i < args.size(); ++i) {
        if (is_wanted(args[i])) found[i] = {begin, values.size() - begin};
      }
    };
    values.Clear();
    std::ranges::fill(found, std::nullopt);
    const bool is_object = !args[0].IsNull(row) && TryMembers(args[0][row], visit);
    out.Append(packed::kPresent);
    for (const auto& place : std::span(found).subspan(1)) {
      out.Append(is_object && place ? packed::kPresent : packed::kNull);
      if (is_object && place) {
        packed::AppendText(values.view().substr(place->first, place->second), out);
      }
    }
    return true;
  });
}

/// The row of json_tuple, as a struct.
ExprPtr NamedMembers(Request& call) {
  call.name = "json_tuple";
  RequireJson(call, call.args.size());
  arrow::FieldVector members;
  for (const std::string& name : NumberedNames("c", 0, call.args.size() - 1)) {
    members.push_back(arrow::field(name, arrow::utf8()));
  }
  return call.Finish(arrow::struct_(members), FindMembers, {.propagates_null = false});
}

/// Argument i, if it is there.
FormatSettings OptionsIn(Request& call, size_t i) {
  FormatSettings options;
  if (call.args.size() <= i) return options;
  if (!IsMap(call.type(i)) || !IsConstant(*call.args[i])) call.Reject(i, "a constant map");
  call.args[i] = Fold(CastTo(call.args[i], arrow::map(arrow::utf8(), arrow::utf8())));
  const arrow::DataType& entry = *ElementOf(call.type(i));
  const Batch pairs = Members(SplitLists(call.args[i]->value, entry).elements, entry);
  for (int64_t row = 0; row < pairs.rows; ++row) {
    options.emplace(pairs.columns[0].BytesAt(row), pairs.columns[1].BytesAt(row));
  }
  return options;
}

std::optional<DatetimePattern> PatternIn(Settings& settings, const std::string& name) {
  const std::optional<std::string> text = settings.Text(name);
  return text ? std::optional(DatetimePattern(*text)) : std::nullopt;
}

TypePtr SchemaIn(Request& call) {
  const std::optional<std::string> text =
      IsString(call.type(1)) ? call.ConstantText(1) : std::nullopt;
  if (!text) call.Reject(1, "a schema as constant text");
  TypePtr type;
  try {
    type = ParseType(*text);
  } catch (const Error&) {
    type = arrow::struct_(ParseSchema(*text)->fields());
  }
  if (!IsNested(type) || (IsMap(type) && !IsString(KeyOf(type)))) {
    Fail("from_json reads a struct, an array, or a map with text keys, not {}", SqlName(*type));
  }
  return type;
}

Column Parse(const Column& json, const TypePtr& type, const ValueOptions& options, bool is_strict) {
  const auto fail_at = [&](Text text) {
    Fail("from_json cannot read {} as {}", Printable(text.substr(0, 200)), SqlName(*type));
  };
  const JsonFitter fitter(type);
  const Column fitted = RewriteTexts(Decoded(json), [&](Text text, ByteWriter& out) {
    if (!fitter.Fit(text, out) && is_strict) fail_at(text);
  });
  const ParsedJson parsed = ParseJson(fitted, type, options);
  if (is_strict && !parsed.malformed.empty()) fail_at(json.BytesAt(parsed.malformed[0]));
  return parsed.values;
}

ExprPtr FromJson(Request& call) {
  RequireJson(call, 1);
  const TypePtr type = SchemaIn(call);
  Settings settings(OptionsIn(call, 2));
  settings.Flag("multiLine");  // A value may always span lines.
  const ValueOptions options{.date_format = PatternIn(settings, "dateFormat"),
                             .timestamp_format = PatternIn(settings, "timestampFormat")};
  const bool is_strict = settings.Choice("mode", {"PERMISSIVE", "FAILFAST"}) == 1;
  settings.RefuseOthers("from_json");
  return call.Finish(
      type, [=](const Inputs& in) { return Parse(in.Expanded(0), type, options, is_strict); },
      {.can_fail = is_strict, .most_inputs = 1});
}

/// Spark writes intervals as text, and timestamps to the millisecond unless it has a pattern.
TypePtr TypeToWrite(const TypePtr& type, bool has_pattern) {
  if (IsAnsiInterval(type) || IsCalendarInterval(type)) return arrow::utf8();
  if (type->id() == arrow::Type::TIMESTAMP && !has_pattern) {
    return arrow::timestamp(arrow::TimeUnit::MILLI,
                            static_cast<const arrow::TimestampType&>(*type).timezone());
  }
  arrow::FieldVector children = type->fields();
  for (auto& child : children) child = child->WithType(TypeToWrite(child->type(), has_pattern));
  return WithChildren(type, children);
}

ExprPtr AsJson(Request& call) {
  if (!IsNested(call.type(0))) call.Reject(0, "a struct, an array or a map");
  Settings settings(OptionsIn(call, 1));
  const Spelling spelling{.date_format = PatternIn(settings, "dateFormat"),
                          .timestamp_format = PatternIn(settings, "timestampFormat"),
                          .omit_null_members = settings.Flag("ignoreNullFields").value_or(true)};
  settings.RefuseOthers("to_json");
  const TypePtr type = TypeToWrite(call.type(0), spelling.timestamp_format.has_value());
  call.args[0] = CastTo(call.args[0], type);
  return call.Finish(arrow::utf8(),
                     [=](const Inputs& in) { return ToJson(in.Expanded(0), type, spelling); },
                     {.most_inputs = 1});
}

}  // namespace

Family JsonFamily() {
  return {"JSON",
          {{"from_json",
            {2, 3},
            "json, schema [, options]",
            "Reads a struct, array or map; what does not fit is NULL. The options are mode, "
            "dateFormat and timestampFormat.",
            FromJson},
           {"to_json",
            {1, 2},
            "value [, options]",
            "Writes a struct, array or map. The options are ignoreNullFields, dateFormat and "
            "timestampFormat.",
            AsJson},
           {"get_json_object",
            {2},
            "json, path",
            "What a path such as $.items[0].name finds, as text.",
            GetObject},
           {"json_array_length", {1}, "json", "The length of the outermost array.", ArrayLength},
           {"json_object_keys", {1}, "json", "The names in the outermost object.", ObjectKeys},
           {"json_members", {2, kAnyNumber}, "", "", NamedMembers}}};
}

}  // namespace riffle
