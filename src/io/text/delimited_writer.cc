#include <array>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "io/settings.h"
#include "io/text/line_format.h"
#include "io/text/text_formats.h"
#include "io/text/text_options.h"

namespace riffle {
namespace {

/// Those that readers try, so that a header or a lone column that holds one could be cut at it.
constexpr std::string_view kUsualSeparators = ",;|\t";

/// Puts quotes around the fields that would otherwise read back as something else.
class Quoter {
 public:
  Quoter(Dialect dialect, Settings& settings, std::string null_text, std::string_view also_special)
      : dialect_(std::move(dialect)),
        null_text_(std::move(null_text)),
        empty_text_(settings.Text("emptyValue")),
        quotes_all_(settings.Flag("quoteAll").value_or(false)) {
    MarkSpecial(std::string{'\n', '\r', dialect_.quote == 0 ? '\n' : dialect_.quote} +
                dialect_.separator);
    MarkSpecial(also_special);
  }

  void MarkSpecial(std::string_view letters) {
    for (const char letter : letters) is_special_[static_cast<uint8_t>(letter)] = true;
  }

  /// Whether numbers and times never need quotes.
  bool spares_numbers() const {
    return !quotes_all_ && null_text_.empty() &&
           std::ranges::none_of(std::string_view("+-.: 0123456789"),
                                [&](uint8_t letter) { return is_special_[letter]; }) &&
           std::none_of(is_special_.begin() + 'A', is_special_.begin() + 'z' + 1, std::identity());
  }

  bool NeedsQuotes(std::string_view text) const {
    bool needs_quotes = quotes_all_ || text.empty() || text == null_text_;
    for (const char letter : text) needs_quotes |= is_special_[static_cast<uint8_t>(letter)];
    return needs_quotes;
  }

  void Append(std::string_view text, ByteWriter& out) const {
    if (text.empty() && empty_text_) return out.Append(*empty_text_);
    if (!NeedsQuotes(text)) return out.Append(text);
    if (dialect_.quote == 0) {
      if (text.find_first_of("\r\n") != std::string_view::npos ||
          text.contains(dialect_.separator)) {
        Fail("a value holds the separator or a line break, so it cannot be written without quotes");
      }
      return out.Append(text);
    }
    char* end = out.Reserve(2 * text.size() + 2);
    *end++ = dialect_.quote;
    for (const char letter : text) {
      if (letter == dialect_.quote || letter == dialect_.escape) *end++ = dialect_.escape;
      *end++ = letter;
    }
    *end++ = dialect_.quote;
    out.Commit(end);
  }

  Column Apply(const Column& texts) const {
    const Column& values = texts.layout == Column::kCoded && texts.dictionary->size < texts.size
                               ? *texts.dictionary
                               : texts;
    for (int64_t row = 0; row < values.size; ++row) {
      if (values.IsNull(row) || !NeedsQuotes(values.BytesAt(row))) continue;
      return RewriteTexts(texts,
                          [&](std::string_view text, ByteWriter& out) { Append(text, out); });
    }
    return texts;
  }

 private:
  Dialect dialect_;
  std::string null_text_;
  std::optional<std::string> empty_text_;
  bool quotes_all_;
  std::array<bool, 256> is_special_{};
};

LineStyle SeparatedBy(const std::string& separator, const arrow::Schema& schema) {
  LineStyle style{.prefixes = std::vector(schema.num_fields(), separator), .ending = "\n"};
  if (!style.prefixes.empty()) style.prefixes[0].clear();
  return style;
}

std::string HeaderOf(const arrow::Schema& schema, const LineStyle& style, Quoter quoter) {
  quoter.MarkSpecial(";\t");
  ByteWriter header;
  for (int i = 0; i < schema.num_fields(); ++i) {
    const std::string& name = schema.field(i)->name();
    Quoter of_name = quoter;
    if (name.starts_with(' ') || name.ends_with(' ')) of_name.MarkSpecial(" ");
    if (name.starts_with("##") || name.starts_with("sep=")) of_name.MarkSpecial("#=");
    header.Append(style.prefixes[i]);
    of_name.Append(name, header);
  }
  header.Append(style.ending);
  return std::string(header.view());
}

std::unique_ptr<OutputFormat> DelimitedWriter(const FormatOptions& options,
                                              const std::string& usual_separator) {
  Settings settings(options.settings);
  Dialect dialect = Dialect::From(settings);
  if (dialect.separator.empty()) dialect.separator = usual_separator;
  if (dialect.separator == Dialect::kBlanks) dialect.separator = " ";
  LineStyle style = SeparatedBy(dialect.separator, *options.schema);
  style.ending = LineEndOf(settings);
  style.null_text = settings.Text("nullValue").value_or("");
  const Quoter quoter(
      dialect, settings, style.null_text,
      style.ending + std::string(style.prefixes.size() == 1 ? kUsualSeparators : ""));
  if (settings.Flag("header") != false) style.header = HeaderOf(*options.schema, style, quoter);
  const Spelling spelling = SpellingOf(settings);
  settings.RefuseOthers("writer");
  const bool spares_numbers =
      quoter.spares_numbers() && !spelling.date_format && !spelling.timestamp_format;
  style.spell = [=](const Column& values, const TypePtr& type) {
    const Column texts = ToText(values, type, spelling);
    const arrow::Type::type id = type->id();
    const bool is_number = arrow::is_numeric(id) || arrow::is_decimal(id) || arrow::is_temporal(id);
    return spares_numbers && is_number ? texts : quoter.Apply(texts);
  };
  return LineFormat(options.schema, std::move(style));
}

}  // namespace

std::unique_ptr<OutputFormat> CsvWriter(const FormatOptions& options) {
  return DelimitedWriter(options, ",");
}

std::unique_ptr<OutputFormat> TsvWriter(const FormatOptions& options) {
  return DelimitedWriter(options, "\t");
}

std::unique_ptr<OutputFormat> TableWriter(const FormatOptions& options) {
  Settings settings(options.settings);
  LineStyle style = SeparatedBy("\t", *options.schema);
  style.null_text = settings.Text("nullValue").value_or("NULL");
  for (int i = 0; i < options.schema->num_fields(); ++i) {
    style.header += style.prefixes[i] + Printable(options.schema->field(i)->name());
  }
  style.header += style.ending;
  style.spell = [spelling = SpellingOf(settings)](const Column& values, const TypePtr& type) {
    return RewriteTexts(ToText(values, type, spelling), [](std::string_view text, ByteWriter& out) {
      out.Append(Printable(text));
    });
  };
  settings.Number("width");  // It is for TableLayout.
  settings.RefuseOthers("writer");
  style.null_text = Printable(style.null_text);
  return LineFormat(options.schema, std::move(style));
}

}  // namespace riffle
