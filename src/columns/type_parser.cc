#include "columns/type_parser.h"

#include <charconv>
#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/interval_type.h"

namespace riffle {
namespace {

using arrow::internal::AsciiToLower;

const std::map<std::string, TypePtr>& PlainTypes() {
  static const std::map<std::string, TypePtr> kTypes = {
      {"void", arrow::null()},
      {"boolean", arrow::boolean()},
      {"tinyint", arrow::int8()},
      {"byte", arrow::int8()},
      {"smallint", arrow::int16()},
      {"short", arrow::int16()},
      {"int", arrow::int32()},
      {"integer", arrow::int32()},
      {"bigint", arrow::int64()},
      {"long", arrow::int64()},
      {"float", arrow::float32()},
      {"real", arrow::float32()},
      {"double", arrow::float64()},
      {"string", arrow::utf8()},
      {"binary", arrow::binary()},
      {"date", arrow::date32()},
      {"timestamp", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
      {"timestamp_ltz", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
      {"timestamp_ntz", arrow::timestamp(arrow::TimeUnit::MICRO)}};
  return kTypes;
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view& text) : text_(text) {}

  TypePtr Type(int depth) {
    constexpr int kDeepest = 100;
    if (depth > kDeepest) Fail("a type is nested more than {} levels deep", kDeepest);
    const std::string spelling = Word();
    const std::string name = AsciiToLower(spelling);
    if (const auto plain = PlainTypes().find(name); plain != PlainTypes().end()) {
      return plain->second;
    }
    if (name == "decimal" || name == "dec" || name == "numeric") return Decimal();
    if (name == "interval") return Interval();
    if (name == "varchar" || name == "char" || name == "character") {
      Expect('(');
      Number();
      Expect(')');
      return arrow::utf8();
    }
    if (name == "array" || name == "map" || name == "struct") {
      Expect('<');
      TypePtr type = Nested(name, depth + 1);
      Expect('>');
      return type;
    }
    if (name.empty()) Unexpected("a type");
    std::vector<std::string> known = {"decimal", "array", "map", "struct"};
    for (const auto& [plain, type] : PlainTypes()) known.push_back(plain);
    Fail("unknown type \"{}\"{}", spelling, Suggest(name, known));
  }

  arrow::FieldVector Fields(int depth) {
    arrow::FieldVector fields;
    do {
      const std::string name = Name();
      Accept(':');
      fields.push_back(arrow::field(name, Type(depth)));
      if (AcceptWord("not") && !AcceptWord("null")) Unexpected("NULL");
    } while (Accept(','));
    return fields;
  }

  bool AcceptWord(std::string_view word) {
    const std::string_view before = text_;
    if (AsciiToLower(Word()) == word) return true;
    text_ = before;
    return false;
  }

  bool Accept(char symbol) {
    const size_t start = text_.find_first_not_of(kSpaces);
    if (start == std::string_view::npos || text_[start] != symbol) return false;
    text_.remove_prefix(start + 1);
    return true;
  }

  void ExpectEnd() {
    SkipSpaces();
    if (!text_.empty()) Unexpected("the end");
  }

 private:
  static constexpr std::string_view kSpaces = " \t\r\n";

  TypePtr Nested(const std::string& name, int depth) {
    if (name == "struct") {
      SkipSpaces();
      return arrow::struct_(text_.starts_with('>') ? arrow::FieldVector{} : Fields(depth));
    }
    const TypePtr first = Type(depth);
    if (name == "array") return arrow::list(first);
    Expect(',');
    return arrow::map(first, Type(depth));
  }

  TypePtr Decimal() {
    if (!Accept('(')) return arrow::decimal128(10, 0);
    const int precision = Number();
    const int scale = Accept(',') ? Number() : 0;
    Expect(')');
    if (precision < 1 || precision > 38 || scale > precision) {
      Fail("there is no DECIMAL({},{}): it has 1 to 38 digits, the scale's among them", precision,
           scale);
    }
    return arrow::decimal128(precision, scale);
  }

  TypePtr Interval() {
    const auto unit = [&]() -> std::optional<IntervalUnit> {
      for (const char* name : {"year", "month", "day", "hour", "minute", "second"}) {
        if (AcceptWord(name)) return IntervalUnitNamed(name);
      }
      return std::nullopt;
    };
    const auto first = unit();
    if (!first) return arrow::month_day_nano_interval();
    const auto last = AcceptWord("to") ? unit() : first;
    if (!last) Unexpected("a unit of time");
    return IntervalType({*first, *last});
  }

  std::string Name() {
    if (!Accept('`')) {
      std::string name = Word();
      if (name.empty()) Unexpected("a name");
      return name;
    }
    for (std::string name;; name += '`', text_.remove_prefix(1)) {
      const size_t end = text_.find('`');
      if (end == std::string_view::npos) Unexpected("a name with a closing backtick");
      name += text_.substr(0, end);
      text_.remove_prefix(end + 1);
      if (!text_.starts_with('`')) return name;
    }
  }

  std::string Word() {
    SkipSpaces();
    const auto* end = std::ranges::find_if(
        text_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c < 0x80; });
    std::string word(text_.begin(), end);
    text_.remove_prefix(word.size());
    return word;
  }

  int Number() {
    SkipSpaces();
    uint16_t number = 0;
    const auto [end, error] = std::from_chars(text_.begin(), text_.end(), number);
    if (error != std::errc()) Unexpected("a number");
    text_.remove_prefix(end - text_.begin());
    return number;
  }

  void SkipSpaces() {
    text_.remove_prefix(std::min(text_.find_first_not_of(kSpaces), text_.size()));
  }

  void Expect(char symbol) {
    if (!Accept(symbol)) Unexpected(fmt::format("\"{}\"", symbol));
  }

  [[noreturn]] void Unexpected(const std::string& wanted) {
    SkipSpaces();
    if (text_.empty()) Fail("the type ends where {} should follow", wanted);
    Fail("expected {} before \"{}\"", wanted,
         text_.substr(0, std::min<size_t>(text_.find('\n'), 20)));
  }

  std::string_view& text_;
};

}  // namespace

TypePtr ConsumeType(std::string_view& text) { return TypeParser(text).Type(0); }

TypePtr ParseType(std::string_view text) {
  TypeParser parser(text);
  TypePtr type = parser.Type(0);
  parser.ExpectEnd();
  return type;
}

SchemaPtr ParseSchema(std::string_view text) {
  std::string_view ahead = text;
  if (TypeParser peek(ahead); peek.AcceptWord("struct") && peek.Accept('<')) {
    return arrow::schema(ParseType(text)->fields());
  }
  TypeParser parser(text);
  SchemaPtr schema = arrow::schema(parser.Fields(0));
  parser.ExpectEnd();
  return schema;
}

}  // namespace riffle
