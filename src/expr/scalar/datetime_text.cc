#include <arrow/type.h>

#include "base/error.h"
#include "columns/civil_time.h"
#include "columns/datetime_pattern.h"
#include "expr/families.h"
#include "expr/scalar/prepared.h"
#include "expr/types.h"

namespace riffle {
namespace {

constexpr Text kUsualPattern = "yyyy-MM-dd HH:mm:ss";

ExprPtr ResolveFormat(Request& call) {
  Prepared<DatetimePattern> patterns(call, 1);
  return RowWise([patterns](ByteWriter& out, Timestamp time,
                            Text pattern) mutable { patterns(pattern).Format(time.micros, out); },
                 {.can_fail = !patterns.is_constant()})(call);
}

ExprPtr ResolveFromUnixTime(Request& call) {
  call.Coerce(0, arrow::int64());
  return Call("date_format", {Call("timestamp_seconds", {call.args[0]}),
                              call.args.size() > 1 ? call.args[1] : TextLiteral(kUsualPattern)});
}

/// Without a pattern, and for what is a time already, this is a cast.
ExprPtr Parse(Request& call, const TypePtr& type, CastMode mode) {
  if (call.args.size() == 1 || IsMoment(call.type(0))) return CastTo(call.args[0], type, mode);
  if (IsDate(type)) return CastTo(Parse(call, TimestampType(), mode), type);
  call.Coerce(0, arrow::utf8());
  Prepared<DatetimePattern> patterns(call, 1, [](Text text) {
    DatetimePattern pattern(text);
    pattern.CheckParsable();
    return pattern;
  });
  KernelTraits traits{.can_fail = !patterns.is_constant()};
  if (mode == CastMode::kAnsi) {
    traits.null_is_error =
        Message("cannot parse {0} by the pattern {1}; try_to_timestamp gives NULL instead");
  }
  return call.Finish(type,
                     RowKernel([patterns, has_zone = type->Equals(TimestampType())](
                                   Text text, Text pattern) mutable {
                       return patterns(pattern).Parse(text, has_zone);
                     }),
                     traits);
}

Resolver Parser(const TypePtr& type, CastMode mode) {
  return [=](Request& call) { return Parse(call, type, mode); };
}

ExprPtr ResolveUnixTimestamp(Request& call) {
  if (call.args.size() == 1) call.args.push_back(TextLiteral(kUsualPattern));
  // Unlike unix_seconds, it rounds toward 0.
  const ExprPtr micros = Call("unix_micros", {Parse(call, TimestampType(), CastMode::kAnsi)});
  return Call("div", {micros, BigintLiteral(kMicrosPerSecond)});
}

Resolver Formatter(Text pattern) {
  return [pattern](Request& call) {
    return Call("date_format", {call.args[0], TextLiteral(pattern)});
  };
}

}  // namespace

Family DatetimeTextFamily() {
  using enum CastMode;
  // clang-format off
  return {"Dates and times", {
    {"date_format", {2}, "time, pattern",
     "The time as text, by a pattern such as `'yyyy-MM-dd HH:mm'`.", ResolveFormat},
    {"from_unixtime", {1, 2}, "seconds [, pattern]",
     "The time so many seconds after the start of 1970, as text.", ResolveFromUnixTime},
    {"dayname", {1}, "date", "The first three letters of the weekday.", Formatter("EEE")},
    {"monthname", {1}, "date", "The first three letters of the month.", Formatter("MMM")},
    {"to_date", {1, 2}, "text [, pattern]", "The text as a DATE.", Parser(arrow::date32(), kAnsi)},
    {"try_to_date", {1, 2}, "text [, pattern]", "The text as a DATE, or NULL.",
     Parser(arrow::date32(), kTry)},
    {"to_timestamp to_timestamp_ltz", {1, 2}, "text [, pattern]", "The text as a TIMESTAMP.",
     Parser(TimestampType(), kAnsi)},
    {"to_timestamp_ntz", {1, 2}, "text [, pattern]", "The text as a TIMESTAMP_NTZ.",
     Parser(TimestampNtzType(), kAnsi)},
    {"try_to_timestamp", {1, 2}, "text [, pattern]", "The text as a TIMESTAMP, or NULL.",
     Parser(TimestampType(), kTry)},
    {"unix_timestamp to_unix_timestamp", {1, 2}, "time [, pattern]",
     "The seconds since 1970 of a time, or of text by a pattern.", ResolveUnixTimestamp},
  }};
  // clang-format on
}

}  // namespace riffle
