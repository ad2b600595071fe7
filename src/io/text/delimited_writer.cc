#include <arrow/type.h>

#include "base/error.h"
#include "columns/value_text.h"
#include "io/text/text_formats.h"

namespace riffle {
namespace {

struct Dialect {
  char separator;
  bool for_terminal;
};

void AppendField(std::string_view text, const Dialect& dialect, ByteWriter& out) {
  if (dialect.for_terminal) return out.Append(Printable(text));
  bool needs_quotes = text.empty();
  for (const char letter : text) {
    needs_quotes |=
        letter == dialect.separator || letter == '"' || letter == '\n' || letter == '\r';
  }
  if (!needs_quotes) return out.Append(text);
  out.Append('"');
  for (const char letter : text) {
    if (letter == '"') out.Append('"');
    out.Append(letter);
  }
  out.Append('"');
}

class DelimitedSegment final : public SegmentEncoder {
 public:
  DelimitedSegment(SchemaPtr schema, Dialect dialect, OutputStream& out)
      : schema_(std::move(schema)), dialect_(dialect), out_(out) {}

  void Add(const Batch& batch) override {
    constexpr int64_t kRowsAtOnce = 4096;  // Text is several times the size of the values.
    for (int64_t begin = 0; begin < batch.rows; begin += kRowsAtOnce) {
      AddLines(batch.Slice(begin, std::min(kRowsAtOnce, batch.rows - begin)));
    }
  }

  std::string Finish() override { return ""; }

 private:
  void AddLines(Batch batch) {
    for (int i = 0; i < schema_->num_fields(); ++i) {
      batch.columns[i] = ToText(batch.columns[i], schema_->field(i)->type());
    }
    lines_.Clear();
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (const Column& column : batch.columns) {
        if (!column.IsNull(row)) {
          AppendField(column.BytesAt(row), dialect_, lines_);
        } else if (dialect_.for_terminal) {
          lines_.Append("NULL");
        }
        lines_.Append(&column == &batch.columns.back() ? '\n' : dialect_.separator);
      }
    }
    out_.Write(lines_.view());
  }

  SchemaPtr schema_;
  Dialect dialect_;
  OutputStream& out_;
  ByteWriter lines_;
};

class DelimitedFormat final : public OutputFormat {
 public:
  DelimitedFormat(const FormatOptions& options, Dialect dialect)
      : schema_(options.schema), dialect_(dialect) {
    if (!options.compression.empty() && options.compression != "none") {
      Fail<UsageError>("text is written without compression, not with \"{}\"", options.compression);
    }
  }

  std::string Header() const override {
    ByteWriter header;
    for (const auto& field : schema_->fields()) {
      AppendField(field->name(), dialect_, header);
      header.Append(&field == &schema_->fields().back() ? '\n' : dialect_.separator);
    }
    return std::string(header.view());
  }

  std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const override {
    return std::make_unique<DelimitedSegment>(schema_, dialect_, out);
  }

  std::string Footer(std::span<const Segment> /*segments*/) const override { return ""; }

 private:
  SchemaPtr schema_;
  Dialect dialect_;
};

}  // namespace

std::unique_ptr<OutputFormat> CsvWriter(const FormatOptions& options) {
  return std::make_unique<DelimitedFormat>(options, Dialect{',', false});
}

std::unique_ptr<OutputFormat> TsvWriter(const FormatOptions& options) {
  return std::make_unique<DelimitedFormat>(options, Dialect{'\t', false});
}

std::unique_ptr<OutputFormat> TableWriter(const FormatOptions& options) {
  return std::make_unique<DelimitedFormat>(options, Dialect{'\t', true});
}

}  // namespace riffle
