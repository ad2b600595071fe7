#include "io/text/field_splitter.h"

#include "columns/batch.h"
#include "io/text/delimiter_search.h"

namespace riffle {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsBlank(char letter) { return letter == ' ' || letter == '\t'; }

bool IsComment(std::string_view text, const Dialect& dialect) {
  return !dialect.comment.empty() && text.starts_with(dialect.comment);
}

/// The position after the quote that closes a field, or npos.
size_t AfterClosingQuote(std::string_view lines, size_t at, const Dialect& dialect) {
  for (; at + 1 < lines.size(); ++at) {
    const char next = lines[at + 1];
    if (lines[at] == dialect.quote) {
      if (next != dialect.quote) return at + 1;
      ++at;
    } else if (lines[at] == dialect.escape && (next == dialect.quote || next == dialect.escape)) {
      ++at;
    }
  }
  return kNone;
}

/// Whether FindDelimiters knows enough of the dialect for these lines, comments aside.
bool SuitsSearch(std::string_view lines, const Dialect& dialect) {
  return dialect.separator.size() == 1 &&
         (dialect.escape == dialect.quote || lines.find(dialect.escape) == kNone);
}

std::string_view WithoutReturn(std::string_view line) {
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

}  // namespace

ScannedRecord ScanRecord(std::string_view lines, size_t at, bool in_quotes, const Dialect& dialect,
                         std::vector<std::string_view>& fields) {
  const bool by_blanks = dialect.separator == Dialect::kBlanks;
  const auto is_separator = [&](size_t place) {
    if (by_blanks) return IsBlank(lines[place]);
    return lines[place] == dialect.separator[0] &&
           lines.substr(place).starts_with(dialect.separator);
  };
  ScannedRecord record{kNone};
  for (int field = 0;; ++field, in_quotes = false) {
    while (!in_quotes && IsBlank(lines[at]) && lines[at] != dialect.newline &&
           (by_blanks || (dialect.trims_start && !is_separator(at)))) {
      ++at;
    }
    const size_t begin = at;
    const bool is_quoted = in_quotes || (dialect.quote != 0 && lines[at] == dialect.quote);
    if (is_quoted) at = AfterClosingQuote(lines, at + (in_quotes ? 0 : 1), dialect);
    if (at == kNone) return record;
    const size_t unquoted = at;
    while (lines[at] != dialect.newline && !is_separator(at)) ++at;
    const bool ends_line = lines[at] == dialect.newline;
    std::string_view rest = lines.substr(unquoted, at - unquoted);
    if (ends_line) rest = WithoutReturn(rest);
    if (is_quoted && !std::ranges::all_of(rest, IsBlank) && record.stray_field < 0) {
      record.stray_field = field;
    }
    if (is_quoted || !by_blanks || !rest.empty()) {
      fields.push_back(is_quoted ? lines.substr(begin, unquoted - begin) : rest);
    }
    if (ends_line) break;
    at += by_blanks ? 1 : dialect.separator.size();
  }
  record.end = at + 1;
  return record;
}

bool EndsInQuotes(std::string_view lines, bool in_quotes, const Dialect& dialect) {
  if (dialect.quote == 0 || lines.find(dialect.quote) == kNone) return in_quotes;
  if (dialect.comment.empty() && SuitsSearch(lines, dialect)) {
    PoolVector<uint32_t> positions(lines.size() + 64);
    const Delimiters found = FindDelimiters(lines, dialect, in_quotes, positions.data());
    if (found.is_regular) return found.ends_in_quotes;
  }
  std::vector<std::string_view> fields;
  for (size_t at = 0; at < lines.size(); in_quotes = false, fields.clear()) {
    at = !in_quotes && IsComment(lines.substr(at), dialect)
             ? lines.find(dialect.newline, at) + 1
             : ScanRecord(lines, at, in_quotes, dialect, fields).end;
    if (at == kNone) return true;
  }
  return false;
}

char* Unescape(std::string_view inner, const Dialect& dialect, char* out) {
  for (size_t i = 0; i < inner.size(); ++i) {
    const char next = i + 1 < inner.size() ? inner[i + 1] : '\0';
    const bool is_escaped =
        inner[i] == dialect.escape && (next == dialect.quote || next == dialect.escape);
    if (next != '\0' && (is_escaped || inner[i] == dialect.quote)) ++i;
    *out++ = inner[i];
  }
  return out;
}

size_t FieldSplitter::Split(std::string_view lines, bool is_last) {
  flaws_.clear();
  if (SuitsSearch(lines, dialect_) && SplitQuickly(lines)) {
    const size_t length = bounds_[rows_ * columns_] + 1u;
    if (length == lines.size() || (length > 0 && !is_last)) return length;
  }
  return SplitSlowly(lines, is_last);
}

/// False unless every line is a record with all its fields.
bool FieldSplitter::SplitQuickly(std::string_view lines) {
  if (bounds_.size() < lines.size() + 65) bounds_ = PoolVector<uint32_t>(lines.size() * 5 / 4 + 65);
  bounds_[0] = -1;
  const Delimiters found = FindDelimiters(lines, dialect_, false, &bounds_[1]);
  text_ = lines.data();
  rows_ = found.newlines;
  has_quotes_ = found.has_quotes;
  has_escapes_ = found.has_doubled_quotes;
  if (!found.is_regular || rows_ * columns_ > found.count) return false;
  bool is_even = true;
  for (size_t row = 1; row <= rows_; ++row) {
    is_even &= text_[bounds_[row * columns_]] == dialect_.newline;
  }
  for (size_t row = 0; row < rows_ && !dialect_.comment.empty(); ++row) {
    is_even &= !IsComment(Record(row), dialect_);
  }
  return is_even;
}

size_t FieldSplitter::SplitSlowly(std::string_view lines, bool is_last) {
  constexpr size_t kMostFields = 1 << 18;  // Short records are filled up to all columns.
  text_ = nullptr;
  has_quotes_ = has_escapes_ = true;
  fields_.clear();
  records_.clear();
  size_t at = 0;
  while (at < lines.size() && fields_.size() < kMostFields) {
    const std::string_view line =
        WithoutReturn(lines.substr(at, lines.find(dialect_.newline, at) - at));
    const bool is_blank =
        line.find_first_not_of(' ') == kNone && (line.empty() || dialect_.separator != " ");
    if (IsComment(line, dialect_) || (is_blank && columns_ > 1)) {
      at = lines.find(dialect_.newline, at) + 1;
      continue;
    }
    const size_t row = records_.size();
    ScannedRecord record = ScanRecord(lines, at, false, dialect_, fields_);
    const size_t count = fields_.size() - row * columns_;
    if (record.end == kNone) {
      if (!is_last) break;
      flaws_.push_back({row, Flaw::kOpenQuote, count});
      record.end = lines.size();
    } else if (record.stray_field >= 0) {
      flaws_.push_back({row, Flaw::kStrayText, static_cast<size_t>(record.stray_field)});
      fields_.resize(row * columns_ + record.stray_field);
    } else if (count != columns_ && !is_blank) {
      flaws_.push_back({row, Flaw::kFieldCount, count});
    }
    fields_.resize((row + 1) * columns_, EmptyText());
    records_.push_back(WithoutReturn(lines.substr(at, record.end - 1 - at)));
    at = record.end;
  }
  rows_ = records_.size();
  return at;
}

void FieldSplitter::Extract(size_t column, std::string_view* out) const {
  const size_t rows = rows_;
  const size_t stride = columns_;
  const char* text = text_;
  if (text == nullptr) {
    for (size_t row = 0; row < rows; ++row) out[row] = fields_[row * stride + column];
    return;
  }
  const uint32_t* bounds = &bounds_[column];
  const bool ends_line = column + 1 == stride;
  for (size_t row = 0; row < rows; ++row, bounds += stride) {
    const uint32_t begin = bounds[0] + 1;
    out[row] = {text + begin, bounds[1] - begin};
    if (ends_line) out[row] = WithoutReturn(out[row]);
  }
}

std::string_view FieldSplitter::Record(size_t row) const {
  if (text_ == nullptr) return records_[row];
  const uint32_t begin = bounds_[row * columns_] + 1;
  return WithoutReturn({text_ + begin, bounds_[(row + 1) * columns_] - begin});
}

}  // namespace riffle
