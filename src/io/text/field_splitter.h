#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "io/text/text_options.h"

// The grammar of delimited text. A field that starts with a quote runs to the next quote that is
// not doubled or escaped; a quote anywhere else is text. All text here is padded, and is whole
// lines.

namespace riffle {

struct ScannedRecord {
  size_t end;            ///< After its newline; npos if the text ends inside quotes.
  int stray_field = -1;  ///< The first with text after its closing quote.
};

/// Appends the fields of the record that starts or goes on at `at`, with their quotes.
ScannedRecord ScanRecord(std::string_view lines, size_t at, bool in_quotes, const Dialect& dialect,
                         std::vector<std::string_view>& fields);

/// Whether quotes are open after the lines, given whether they were before.
bool EndsInQuotes(std::string_view lines, bool in_quotes, const Dialect& dialect);

/// Writes what is between a field's quotes to `out`, and returns the end.
char* Unescape(std::string_view inner, const Dialect& dialect, char* out);

/// Cuts lines into a table of fields.
class FieldSplitter {
 public:
  struct Flaw {
    enum Kind { kFieldCount, kStrayText, kOpenQuote };
    size_t row;
    Kind kind;
    size_t field;  ///< The one at fault, or how many there are.
  };

  FieldSplitter(const Dialect& dialect, size_t columns) : dialect_(dialect), columns_(columns) {}

  /// Splits whole records at the start of `lines` and returns their length. With `is_last`, quotes
  /// that are never closed make a flawed record.
  size_t Split(std::string_view lines, bool is_last);

  size_t rows() const { return rows_; }
  const std::vector<Flaw>& flaws() const { return flaws_; }
  bool has_quotes() const { return has_quotes_; }
  bool has_escapes() const { return has_escapes_; }

  /// A column's field in each row, with its quotes. A missing one is empty.
  void Extract(size_t column, std::string_view* out) const;

  /// Without its newline.
  std::string_view Record(size_t row) const;

 private:
  bool SplitQuickly(std::string_view lines);
  size_t SplitSlowly(std::string_view lines, bool is_last);

  const Dialect& dialect_;
  size_t columns_;
  size_t rows_ = 0;
  bool has_quotes_ = false;
  bool has_escapes_ = false;
  std::vector<Flaw> flaws_;

  // The quick way: -1, then the position of the delimiter after each field.
  const char* text_ = nullptr;
  PoolVector<uint32_t> bounds_;

  // The slow way, if `text_` is null.
  std::vector<std::string_view> fields_;
  std::vector<std::string_view> records_;
};

}  // namespace riffle
