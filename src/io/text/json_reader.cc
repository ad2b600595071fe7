#include <bit>

#include "base/error.h"
#include "io/text/delimiter_search.h"
#include "io/text/json_cursor.h"
#include "io/text/json_shredder.h"
#include "io/text/value_parser.h"

namespace riffle {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n";

/// The length of the value that the text starts with, going by brackets and quotes alone, or npos.
size_t ValueLength(std::string_view text) {
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (letter == '{' || letter == '[') {
      ++depth;
    } else if (depth == 0 && (letter == ',' || letter == ']' || letter == '}' || letter == '\n')) {
      return std::max<size_t>(at, 1);
    } else if ((letter == '}' || letter == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return std::string_view::npos;
}

/// Adds valid JSON to a shape.
class Learner {
 public:
  explicit Learner(const TextOptions& options) : options_(options) {}

  void Add(JsonCursor& cursor, Shape& shape) {
    const char first = cursor.Peek();
    const char* begin = cursor.position();
    if (first == '{' || first == '[') {
      shape.Narrow(first == '{' ? kStruct : kList);
      shape.readings == 0 ? void(cursor.SkipValue()) : AddChildren(cursor, shape);
    } else if (first == '"') {
      const JsonCursor::String string = cursor.TakeString();
      const std::string_view text = TextOf(string);
      const bool is_number = text == "NaN" || text == "Infinity" || text == "-Infinity";
      // As in Spark, a day without a time is text unless dates were asked for.
      const bool has_time = text.size() > 10 || options_.values.timestamp_format ||
                            (options_.json_readings & kDate) != 0;
      const uint32_t allowed = (is_number ? kDouble : kDate) | (has_time ? kTimestamp : kText);
      Try(text, text.empty() ? 0 : allowed, shape);
    } else if (const std::string_view token = cursor.TakeToken(); token != "null") {
      Try(token, kBoolean | kBigInt | kWholeDecimal | kDouble, shape);
    }
    shape.text_bytes += cursor.position() - begin;
  }

 private:
  std::string_view TextOf(JsonCursor::String string) {
    if (!string.has_escapes) return string.raw;
    char* begin = unescaped_.Reserve(string.raw.size());
    return {begin, JsonCursor::Unescape(string.raw, begin)};
  }

  void AddChildren(JsonCursor& cursor, Shape& shape) {
    const bool is_object = cursor.Take('{') || !cursor.Take('[');
    const char closing = is_object ? '}' : ']';
    size_t place = is_object ? -1 : shape.PlaceOf("");
    for (bool has_more = !cursor.Take(closing); has_more; has_more = cursor.TakeCommaOr(closing)) {
      if (is_object) {
        place = shape.PlaceOf(TextOf(cursor.TakeString()), place + 1);
        cursor.TakeColon();
      }
      Add(cursor, shape.members[place]);
    }
  }

  void Try(std::string_view text, uint32_t allowed, Shape& shape) {
    shape.Narrow(allowed & options_.json_readings);
    for (uint32_t untried = shape.readings; untried != 0; untried &= untried - 1) {
      const auto reading = static_cast<Reading>(untried & -untried);
      ValueParser& parse = parsers_[std::countr_zero(untried)];
      if (!parse) parse = InferredParser(reading, options_.values);
      misfits_.clear();
      parse({&text, 1}, scratch_, 0, misfits_);
      if (!misfits_.empty()) {
        shape.readings &= ~reading;
      } else if (reading == kBigInt) {
        untried &= ~kWholeDecimal;
      }
    }
  }

  const TextOptions& options_;
  std::array<ValueParser, 32> parsers_;
  Column scratch_ = Column::Fixed(sizeof(__int128), 1);
  std::vector<uint32_t> misfits_;
  ByteWriter unescaped_;
};

class Reader final : public RecordReader {
 public:
  Reader(const TextLayout& layout, const TextOptions& options,
         const std::vector<TextColumn>& columns, const Shape* table)
      : layout_(layout),
        options_(options),
        shredder_(columns, table, options.values),
        most_rows_(kMostValues / (CountLeaves(table) + columns.size() + 1) + 1) {}

  ParsedRecords Read(const Buffer& block, bool is_last) override {
    ParsedRecords parsed = FindRecords(block.view(), is_last);
    parsed.batch = shredder_.Shred(records_, block.owner(), parsed.bad);
    return parsed;
  }

  ParsedRecords Learn(const Buffer& block, bool is_last, Shape& table) override {
    ParsedRecords parsed = FindRecords(block.view(), is_last);
    Learner learner(options_);
    for (const std::string_view record : records_) {
      JsonCursor cursor(record);
      if (cursor.Peek() == '{' && !FindSyntaxError(0, record)) learner.Add(cursor, table);
    }
    parsed.batch.rows = std::ssize(records_);
    return parsed;
  }

 private:
  static constexpr size_t kMostValues = 1 << 19;  // A missing key takes as much room as any.

  static size_t CountLeaves(const Shape* shape) {
    if (shape == nullptr) return 0;
    size_t leaves = shape->members.empty() ? 1 : 0;
    for (const Shape& member : shape->members) leaves += CountLeaves(&member);
    return leaves;
  }

  ParsedRecords FindRecords(std::string_view text, bool is_last) {
    records_.clear();
    ParsedRecords parsed;
    if (layout_.kind == TextLayout::kJsonLines) {
      parsed.length = FindLines(text);
    } else {
      FindValues(text, is_last, parsed);
    }
    return parsed;
  }

  size_t FindLines(std::string_view text) {
    const char newline = layout_.dialect.newline;
    text = text.substr(0, text.find(newline, std::min(text.size() - 1, 64 * most_rows_)) + 1);
    PoolVector<uint32_t> ends(text.size() + 64);
    const Dialect only_lines{.separator = {newline}, .newline = newline, .quote = 0};
    ends.resize(std::min(most_rows_, FindDelimiters(text, only_lines, false, ends.data()).count));
    size_t at = 0;
    for (const uint32_t end : ends) {
      std::string_view line(&text[at], end - at);
      at = end + 1;
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (line.starts_with('{') || line.find_first_not_of(kWhiteSpace) != std::string_view::npos) {
        records_.emplace_back(line.data(), line.size());
      }
    }
    return at;
  }

  /// The records are the values at the top, and the elements of arrays there.
  void FindValues(std::string_view text, bool is_last, ParsedRecords& parsed) {
    size_t& at = parsed.length;
    while (at < text.size() && records_.size() < most_rows_) {
      const char letter = text[at];
      const bool is_bracket = letter == (in_array_ ? ']' : '[');
      if (is_bracket || letter == ',' || kWhiteSpace.contains(letter)) {
        // The last byte waits, so that there is a call in which to miss a closing bracket.
        if (!is_last && at + 1 == text.size()) return;
        in_array_ ^= is_bracket;
        ++at;
        continue;
      }
      const size_t length = ValueLength(text.substr(at));
      if (length == std::string_view::npos) break;
      records_.push_back(text.substr(at, length));
      at += length;
    }
    if (is_last && records_.size() < most_rows_ && (in_array_ || at < text.size())) {
      parsed.bad.push_back({static_cast<uint32_t>(records_.size()), BadRecord::kHopeless,
                            text.substr(std::min(at, text.size() - 1)),
                            "the JSON ends before a bracket or quote is closed"});
      at = text.size();
    }
  }

  const TextLayout& layout_;
  const TextOptions& options_;
  JsonShredder shredder_;
  size_t most_rows_;
  std::vector<std::string_view> records_;
  bool in_array_ = false;
};

}  // namespace

std::unique_ptr<RecordReader> JsonReader(const TextLayout& layout, const TextOptions& options,
                                         const std::vector<TextColumn>& columns,
                                         const Shape* table) {
  return std::make_unique<Reader>(layout, options, columns, table);
}

}  // namespace riffle
