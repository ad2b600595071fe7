#include <cmath>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/text_cursor.h"
#include "expr/evaluate.h"
#include "expr/families.h"
#include "expr/scalar/numeral.h"
#include "expr/scalar/prepared.h"
#include "expr/scalar/utf8.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// The common part of Java's DecimalFormat: "$#,##0.00#;($#)".
struct NumberFormat {
  explicit NumberFormat(int32_t places)
      : group(3), least_places(std::min(places, 340)), most_places(least_places) {}

  explicit NumberFormat(Text pattern) {
    if (pattern.empty()) pattern = "#,##0";
    const size_t semicolon = pattern.find(';');
    const Text digits = Split(pattern.substr(0, semicolon), positive);
    negative = {"-" + positive[0], positive[1]};
    if (semicolon != Text::npos) Split(pattern.substr(semicolon + 1), negative);
    const Text whole = digits.substr(0, digits.find('.'));
    const Text fraction = digits.substr(std::min(whole.size() + 1, digits.size()));
    if (digits.empty() || positive[1].starts_with('E') || pattern.contains('\'') ||
        fraction.find_first_of(",.") != Text::npos) {
      Fail("format_number does not support the pattern '{}'", Printable(pattern));
    }
    group = !whole.contains(',') ? 0 : whole.size() - whole.rfind(',') - 1;
    least_whole = std::ranges::count(whole, '0');
    least_places = std::ranges::count(fraction, '0');
    most_places = fraction.size();
    if (least_whole + least_places == 0 && !whole.empty()) least_whole = 1;
    shift = !pattern.contains('%') ? 0 : 2;
  }

  using Affixes = std::array<std::string, 2>;

  static Text Split(Text pattern, Affixes& affixes) {
    TextCursor text(pattern);
    affixes[0] = text.Take(pattern.find_first_of("#0,."));
    const Text digits = text.TakeAny("#0,.");
    affixes[1] = text.rest();
    return digits;
  }

  std::string Around(bool is_negative, const std::string& digits) const {
    const Affixes& affixes = is_negative ? negative : positive;
    return affixes[0] + digits + affixes[1];
  }

  std::string Format(Numeral number) const {
    number.Round(most_places, Rounding::kHalfEven);
    return Around(number.is_negative(),
                  number.Whole(least_whole, group) + number.Fraction(least_places));
  }

  std::string Format(Int128 digits, int scale) const {
    return Format(Numeral(digits, scale - shift));
  }

  std::string Format(double x) const {
    if (shift > 0) x *= 100;
    if (!std::isfinite(x)) return std::isnan(x) ? "NaN" : Around(x < 0, "\u221E");
    // What looks like a tie in the shortest digits is settled by the exact value.
    const bool is_rounded = Numeral(x).places() > most_places;
    return Format(Numeral(
        is_rounded ? std::strtod(fmt::format("{:.{}f}", x, most_places).c_str(), nullptr) : x));
  }

  Affixes positive;
  Affixes negative = {"-", ""};
  int group = 0;
  int least_whole = 1;
  int least_places = 0;
  int most_places = 0;
  int shift = 0;
};

template <class Number, class... Scale>
ExprPtr FormatNumber(Request& call, Scale... scale) {
  if (IsString(call.type(1))) {
    Prepared<NumberFormat> format(call, 1);
    return call.Finish(arrow::utf8(), RowKernel([format, scale...](Number x, Text pattern) mutable {
                         return format(pattern).Format(x, scale...);
                       }),
                       {.can_fail = !format.is_constant()});
  }
  call.Coerce(1, arrow::int32());
  return call.Finish(arrow::utf8(), RowKernel([scale...](Number x, int32_t places) {
                       return places < 0 ? std::nullopt
                                         : std::optional(NumberFormat(places).Format(x, scale...));
                     }));
}

ExprPtr ResolveFormatNumber(Request& call) {
  if (!IsFloat(call.CoerceToNumber(0))) {
    return FormatNumber<Int128>(call, DigitsOf(*call.type(0)).scale);
  }
  call.Coerce(0, arrow::float64());
  return FormatNumber<double>(call);
}

/// A part of a format of Java's: %[index$][flags][width][.precision]letter.
struct Directive {
  explicit Directive(TextCursor& text) {
    if (const size_t digits = text.CountDigits(); text.rest().substr(digits).starts_with('$')) {
      index = text.Number(1, 6).value_or(0);
      text.Accept('$');
    }
    flags = text.TakeAny("-#+ 0,(<");
    width = text.Number(1, 6).value_or(0);
    if (text.Accept('.')) precision = text.Number(1, 6);
    if (!text.done()) letter = text.Take(1)[0];
  }

  bool Has(char flag) const { return flags.contains(flag); }
  char kind() const { return static_cast<char>(letter | 0x20); }

  std::optional<int64_t> index;
  Text flags;
  int64_t width;
  std::optional<int64_t> precision;
  char letter = 0;
};

std::string Signed(const Directive& directive, bool is_negative, std::string digits,
                   bool is_finite = true) {
  const bool is_bracketed = is_negative && directive.Has('(');
  const std::string sign = is_bracketed         ? "("
                           : is_negative        ? "-"
                           : directive.Has('+') ? "+"
                           : directive.Has(' ') ? " "
                                                : "";
  if (is_bracketed) digits += ')';
  const int64_t missing = directive.width - std::ssize(sign) - std::ssize(digits);
  return sign + std::string(directive.Has('0') && is_finite && missing > 0 ? missing : 0, '0') +
         digits;
}

std::string FormatReal(const Directive& directive, Numeral number) {
  int places = static_cast<int>(directive.precision.value_or(6));
  bool has_exponent = directive.kind() == 'e';
  if (directive.kind() == 'g') places = std::max(places, 1) - 1;
  if (directive.kind() != 'f') number.Round(places - number.exponent(), Rounding::kHalfUp);
  const int exponent = number.exponent();
  if (directive.kind() == 'g') {
    has_exponent = exponent < -4 || exponent > places;
    if (!has_exponent) places -= exponent;
  }
  if (has_exponent) number.MultiplyByPowerOfTen(-exponent);
  number.Round(places, Rounding::kHalfUp);
  return Signed(directive, number.is_negative(),
                number.Whole(1, directive.Has(',') ? 3 : 0) + number.Fraction(places) +
                    (has_exponent ? fmt::format("e{:+03}", exponent) : ""));
}

std::optional<std::string> FormatInteger(const Directive& directive, int64_t value, int width) {
  const uint64_t bits = width == 8 ? value : value & ((int64_t{1} << 8 * width) - 1);
  if (directive.kind() == 'x') {
    const bool has_prefix = directive.Has('#');
    return fmt::format(
        "{}{:0{}x}", has_prefix ? "0x" : "", bits,
        std::max<int64_t>(directive.Has('0') ? directive.width - 2 * has_prefix : 1, 1));
  }
  if (directive.letter == 'o') {
    return Signed(directive, false, fmt::format("{}{:o}", directive.Has('#') ? "0" : "", bits));
  }
  if (directive.letter == 'd') {
    return Signed(directive, value < 0, Numeral(value, 0).Whole(1, directive.Has(',') ? 3 : 0));
  }
  if (directive.kind() != 'c' || value < 0 || value > 0x10FFFF) return std::nullopt;
  ByteWriter character;
  AppendCodePoint(static_cast<int32_t>(value), character);
  return std::string(character.view());
}

/// An argument of format_string.
struct Argument {
  std::optional<std::string> Format(const Directive& directive, int64_t row) const {
    if (values.size == 1) row = 0;
    if (directive.kind() == 'b') {
      const bool is_false =
          values.IsNull(row) || (type->id() == arrow::Type::BOOL && !values.as<bool>()[row]);
      return is_false ? "false" : "true";
    }
    if (values.IsNull(row) || directive.kind() == 's') {
      const Text text = values.IsNull(row) ? "null" : texts.BytesAt(row);
      return std::string(
          text.substr(0, SkipCharacters(text, 0, directive.precision.value_or(INT32_MAX))));
    }
    if (IsInteger(type)) {
      return FormatInteger(directive, static_cast<int64_t>(IntegerAt(values, row)), values.width);
    }
    if (!IsNumber(type) || !Text("efg").contains(directive.kind())) return std::nullopt;
    if (IsDecimal(type)) {
      return FormatReal(directive, Numeral(IntegerAt(values, row), DigitsOf(*type).scale));
    }
    const double x = values.width == 4 ? values.as<float>()[row] : values.as<double>()[row];
    if (std::isfinite(x)) return FormatReal(directive, Numeral(x));
    return std::isnan(x) ? "NaN" : Signed(directive, x < 0, "Infinity", /*is_finite=*/false);
  }

  TypePtr type;
  Column values;
  Column texts;
};

void AppendFormatted(Text format, std::span<const Argument> arguments, int64_t row,
                     ByteWriter& out) {
  int64_t next = 0;
  int64_t last = 0;
  for (TextCursor text(format); out.Append(text.Take(text.rest().find('%'))), text.Accept('%');) {
    const Directive directive(text);
    std::optional<std::string> value = directive.letter == 'n' ? "\n" : "%";
    if (directive.letter != 'n' && directive.letter != '%') {
      if (!directive.Has('<')) last = directive.index ? *directive.index : ++next;
      if (last < 1 || last > std::ssize(arguments)) {
        Fail("the format '{}' lacks its value number {}", Printable(format), last);
      }
      value = arguments[last - 1].Format(directive, row);
      if (!value) {
        Fail("%{} in the format '{}' does not suit {}", Printable({&directive.letter, 1}),
             Printable(format), SqlName(*arguments[last - 1].type));
      }
    }
    const std::string spaces(std::max<int64_t>(directive.width - CountCharacters(*value), 0), ' ');
    value = directive.Has('-') ? *value + spaces : spaces + *value;
    directive.letter == directive.kind() ? out.Append(*value) : AppendUpper(*value, out);
  }
}

ExprPtr ResolveFormatString(Request& call) {
  call.Coerce(0, arrow::utf8());
  Exprs spellers;
  for (size_t i = 1; i < call.args.size(); ++i) {
    call.args[i] = CastTo(call.args[i], SparkType(call.type(i)));
    spellers.push_back(CastTo(ColumnRef(0, call.type(i)), arrow::utf8()));
  }
  const auto compute = [spellers](const Inputs& in) {
    std::vector<Argument> arguments;
    for (size_t i = 1; i < in.columns.size(); ++i) {
      const Column& values = in.columns[i];
      arguments.push_back(
          {in.call.args[i]->type, values, Evaluate(*spellers[i - 1], {values.size, {values}})});
    }
    const Reader<Text> formats(in.columns[0]);
    return row_wise::WriteRows(in, [&](ByteWriter& out, int64_t row) {
      if (!formats.IsNull(row)) AppendFormatted(formats[row], arguments, row, out);
      return !formats.IsNull(row);
    });
  };
  return call.Finish(arrow::utf8(), compute, {.propagates_null = false, .can_fail = true});
}

}  // namespace

Family FormattingFamily() {
  // clang-format off
  return {"Strings", {
    {"format_number", {2}, "x, places",
     "The number with commas and so many decimal places, or by a pattern such as `'#,##0.00'`.",
     ResolveFormatNumber},
    {"format_string printf", {1, kAnyNumber}, "format, value, ...",
     "The values in a format of Java's, with `%s`, `%d`, `%f`, `%e`, `%g`, `%x`, `%o`, `%b` and "
     "`%c`.", ResolveFormatString},
  }};
  // clang-format on
}

}  // namespace riffle
