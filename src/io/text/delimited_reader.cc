#include <unordered_map>

#include <arrow/type.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "columns/datetime_parse.h"
#include "io/text/delimiter_search.h"
#include "io/text/field_splitter.h"
#include "io/text/json_column.h"
#include "io/text/record_reader.h"
#include "io/text/value_parser.h"

namespace riffle {
namespace {

using Texts = std::span<std::string_view>;

class Reader final : public RecordReader {
 public:
  Reader(const TextLayout& layout, const TextOptions& options, std::vector<TextColumn> columns)
      : names_(layout.names),
        dialect_(layout.dialect),
        options_(options),
        columns_(std::move(columns)),
        splitter_(dialect_, names_.size()),
        piece_bytes_(std::max<size_t>(24 * kKiB, 512 * names_.size())),
        allows_comma_(options.decimal ? options.decimal == ',' : dialect_.separator == ";") {
    std::unordered_map<std::string_view, size_t> places;
    for (size_t i = 0; i < names_.size(); ++i) places[names_[i]] = i;
    for (const TextColumn& column : columns_) {
      places_.push_back(places.at(column.name));
      parsers_.push_back(TypeOf(*column.type).is_variable() ? nullptr
                         : column.shape != nullptr
                             ? InferredParser(column.shape->reading(), options.values)
                             : DeclaredParser(column.type, options.values, allows_comma_));
    }
  }

  ParsedRecords Read(const Buffer& block, bool is_last) override {
    ParsedRecords parsed;
    TextArena arena(block.owner());
    // A good record has a byte for each column. Blocks of shorter ones take several batches.
    size_t capacity =
        std::min(CountByte(block.view(), dialect_.newline), 2 * block.size() / names_.size() + 1);
    Batch& batch = parsed.batch;
    while (const size_t length = SplitPiece(block.view().substr(parsed.length), is_last)) {
      if (parsed.length == 0) {
        capacity = std::max(capacity, splitter_.rows());
        batch.columns = NewColumns(capacity, arena);
      }
      if (batch.rows + splitter_.rows() > capacity) break;
      ReportFlaws(parsed);
      for (size_t i = 0; i < columns_.size(); ++i) ReadColumn(i, arena, parsed);
      batch.rows += splitter_.rows();
      parsed.length += length;
    }
    batch = batch.Slice(0, batch.rows);
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      if (TypeOf(*columns_[i].type).kind == ColumnType::kNested) ReadJson(i, parsed);
    }
    records_.clear();
    return parsed;
  }

  ParsedRecords Learn(const Buffer& block, bool is_last, Shape& table) override {
    ParsedRecords parsed;
    while (const size_t length = SplitPiece(block.view().substr(parsed.length), is_last)) {
      TextArena arena(nullptr);
      ReportFlaws(parsed);
      texts_.resize(splitter_.rows());
      for (size_t i = 0; i < names_.size(); ++i) {
        splitter_.Extract(i, texts_.data());
        Clean(texts_, arena, nullptr, 0);
        for (const FieldSplitter::Flaw& flaw : splitter_.flaws()) texts_[flaw.row] = EmptyText();
        const size_t place = table.PlaceOf(names_[i], i);
        table.members[place].Observe(texts_, AllowedReadings(), options_.values);
      }
      parsed.batch.rows += splitter_.rows();
      parsed.length += length;
    }
    return parsed;
  }

 private:
  uint32_t AllowedReadings() const {
    return options_.delimited_readings & ~(allows_comma_ ? 0 : kCommaDouble | kGroupedDigits) &
           ~(options_.decimal == ',' ? kDouble : kText);
  }

  /// Splits as many lines as stay in the L1 cache while their columns are read, or one long record.
  size_t SplitPiece(std::string_view lines, bool is_last) {
    for (size_t bytes = piece_bytes_; !lines.empty(); bytes *= 4) {
      const size_t end = lines.find(dialect_.newline, std::min(bytes, lines.size() - 1)) + 1;
      const size_t length = splitter_.Split(lines.substr(0, end), is_last && end == lines.size());
      if (length > 0 || end == lines.size()) return length;
    }
    return 0;
  }

  std::vector<Column> NewColumns(size_t rows, const TextArena& arena) const {
    std::vector<Column> columns(columns_.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i] = parsers_[i] ? Column::Fixed(TypeOf(*columns_[i].type).width, rows)
                               : Column::Text(rows, arena.owner());
    }
    return columns;
  }

  std::string NameOf(size_t field) const {
    return field < names_.size() ? Excerpt(names_[field]) : std::to_string(field + 1);
  }

  void ReportFlaws(ParsedRecords& parsed) const {
    constexpr std::string_view kQuoteAdvice =
        "; if \\\" stands for a quote, pass --option 'escape=\\'; if quotes are plain text, "
        "--option quote=";
    for (const auto& [row, kind, field] : splitter_.flaws()) {
      BadRecord bad{static_cast<uint32_t>(parsed.batch.rows + row), BadRecord::kMalformed,
                    splitter_.Record(row)};
      if (kind == FieldSplitter::Flaw::kFieldCount) {
        bad.reason = fmt::format("the record has {} field{} instead of {}, so column {} is {}",
                                 field, field == 1 ? "" : "s", names_.size(),
                                 NameOf(std::min(field, names_.size())),
                                 field < names_.size() ? "missing" : "extra");
        bad.detail = ": " + Excerpt(bad.text);
      } else if (kind == FieldSplitter::Flaw::kStrayText) {
        bad.reason = fmt::format("text follows the closing quote in column {}", NameOf(field));
        bad.detail = fmt::format(": {}{}", Excerpt(bad.text), kQuoteAdvice);
      } else {
        bad.reason = fmt::format("the quote in column {} is never closed", NameOf(field));
        bad.detail = kQuoteAdvice;
      }
      // A wrong quote may have swallowed good records.
      if (kind != FieldSplitter::Flaw::kFieldCount && bad.text.contains(dialect_.newline)) {
        bad.kind = BadRecord::kHopeless;
      }
      parsed.bad.push_back(std::move(bad));
    }
  }

  /// Turns fields into values: unquoted, and empty for NULL. If there is a `text` column to mark
  /// NULLs in, a quoted field is never one.
  void Clean(Texts fields, TextArena& arena, Column* text, int64_t first_row) const {
    const std::vector<std::string>& null_values = options_.values.null_values;
    const bool is_plain = null_values.empty() && !dialect_.trims_start && !dialect_.trims_end;
    const bool has_quotes = splitter_.has_quotes() && dialect_.quote != 0;
    if (is_plain && !has_quotes && text == nullptr) return;
    for (size_t i = 0; i < fields.size(); ++i) {
      std::string_view& field = fields[i];
      if (has_quotes && field.starts_with(dialect_.quote)) {
        field = Unquoted(field, arena);
        if (text != nullptr) continue;
      } else if (!is_plain) {
        field = Trimmed(field);
      }
      if (!is_plain &&
          std::ranges::contains(null_values, text != nullptr ? field : TrimBlanks(field))) {
        field = EmptyText();
      }
      if (text != nullptr && field.empty()) SetNull(*text, first_row + i);
    }
  }

  std::string_view Unquoted(std::string_view field, TextArena& arena) const {
    const std::string_view inner(field.data() + 1, field.size() - 2);
    if (!splitter_.has_escapes() ||
        (!inner.contains(dialect_.quote) && !inner.contains(dialect_.escape))) {
      return inner;
    }
    return arena.Add(inner.size(), [&](char* out) { return Unescape(inner, dialect_, out); });
  }

  std::string_view Trimmed(std::string_view field) const {
    const std::string_view bare = TrimBlanks(field);
    if (bare.empty()) return dialect_.trims_start || dialect_.trims_end ? EmptyText() : field;
    return {dialect_.trims_start ? bare.begin() : field.begin(),
            dialect_.trims_end ? bare.end() : field.end()};
  }

  void ReadColumn(size_t index, TextArena& arena, ParsedRecords& parsed) {
    const TextColumn& wanted = columns_[index];
    Column& column = parsed.batch.columns[index];
    const int64_t first_row = parsed.batch.rows;
    texts_.resize(splitter_.rows());
    const Texts texts(parsers_[index] ? texts_.data() : column.texts() + first_row,
                      splitter_.rows());
    splitter_.Extract(places_[index], texts.data());
    const bool is_text = !parsers_[index] && !wanted.is_as_written;
    Clean(texts, arena, is_text ? &column : nullptr, first_row);
    misfits_.clear();
    if (parsers_[index]) {
      parsers_[index](texts, column, first_row, misfits_);
    } else if (wanted.is_as_written) {
      KeepSpelling(texts, *wanted.shape, arena, column, first_row);
    } else if (wanted.shape != nullptr && !wanted.shape->is_seen) {
      FindTypedValue(texts, first_row);
    } else if (TypeOf(*wanted.type).kind == ColumnType::kNested && records_.size() == first_row) {
      for (size_t row = 0; row < texts.size(); ++row) records_.push_back(splitter_.Record(row));
    }
    for (const uint32_t row : misfits_) {
      parsed.bad.push_back(Misfit(row, splitter_.Record(row - first_row), wanted.name, *wanted.type,
                                  wanted.shape != nullptr, texts[row - first_row]));
    }
  }

  /// Only a decimal comma changes, since the output's separator may differ.
  void KeepSpelling(Texts texts, const Shape& shape, TextArena& arena, Column& column,
                    int64_t first_row) {
    for (size_t i = 0; i < texts.size(); ++i) {
      if (texts[i].empty()) SetNull(column, first_row + i);
    }
    if (shape.reading() != kCommaDouble) return;
    Column numbers = Column::Fixed(sizeof(double), first_row + texts.size());
    InferredParser(kCommaDouble, options_.values)(texts, numbers, first_row, misfits_);
    if (!misfits_.empty()) return;
    for (std::string_view& text : texts) {
      text = arena.Add(text.size(), [&](char* out) {
        char* end = std::ranges::remove_copy(text, out, '.').out;
        std::replace(out, end, ',', '.');
        return end;
      });
    }
  }

  /// A column that the sample had no value for is text only if its values are.
  void FindTypedValue(Texts texts, int64_t first_row) {
    Shape shape;
    shape.Observe(texts, AllowedReadings(), options_.values);
    if (shape.reading() == kText || options_.reads_all) return;
    misfits_.push_back(first_row + std::ranges::find_if_not(texts, &std::string_view::empty) -
                       texts.begin());
  }

  /// Nested values are written as JSON.
  void ReadJson(size_t index, ParsedRecords& parsed) const {
    Column& column = parsed.batch.columns[index];
    const ParsedJson json = ParseJson(column, columns_[index].type, options_.values);
    for (const uint32_t row : json.malformed) {
      parsed.bad.push_back(Misfit(row, records_[row], columns_[index].name, *columns_[index].type,
                                  false, column.BytesAt(row)));
    }
    column = json.values;
  }

  const std::vector<std::string>& names_;
  const Dialect& dialect_;
  const TextOptions& options_;
  std::vector<TextColumn> columns_;
  FieldSplitter splitter_;
  size_t piece_bytes_;
  bool allows_comma_;
  std::vector<size_t> places_;
  std::vector<ValueParser> parsers_;  // Null where the values stay text.
  PoolVector<std::string_view> texts_;
  std::vector<uint32_t> misfits_;
  std::vector<std::string_view> records_;  // Of the batch, if it has a nested column.
};

}  // namespace

std::unique_ptr<RecordReader> DelimitedReader(const TextLayout& layout, const TextOptions& options,
                                              std::vector<TextColumn> columns) {
  return std::make_unique<Reader>(layout, options, std::move(columns));
}

}  // namespace riffle
