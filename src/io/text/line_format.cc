#include "io/text/line_format.h"

#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/take.h"
#include "io/settings.h"

namespace riffle {
namespace {

class LineSegment final : public SegmentEncoder {
 public:
  LineSegment(const TypePtr& row_type, const LineStyle& style, OutputStream& out)
      : row_type_(row_type),
        style_(style),
        out_(out),
        ending_(Buffer::CopyOf(style.ending)),
        null_text_(Buffer::CopyOf(style.null_text)) {
    prefixes_.reserve(style.prefixes.size());
    for (const std::string& prefix : style.prefixes) prefixes_.push_back(Buffer::CopyOf(prefix));
  }

  void Add(const Batch& batch) override {
    // The cells of so many rows stay in the L2 cache.
    const int64_t rows = std::clamp<int64_t>(32 * kKiB / (row_type_->num_fields() + 1), 64, 4096);
    for (int64_t begin = 0; begin < batch.rows; begin += rows) {
      AddLines(batch.Slice(begin, std::min(rows, batch.rows - begin)));
    }
  }

  std::string Finish() override { return ""; }

 private:
  struct Cells {
    std::string_view prefix;
    const std::string_view* texts;
  };

  /// A text column without NULLs.
  Column CellsOf(const Column& values, const TypePtr& type) const {
    Column cells = Decoded(style_.spell(values, type));
    if (!cells.validity) return cells;
    Column filled = Column::Text(cells.size, std::make_shared<Column>(cells));
    for (int64_t row = 0; row < cells.size; ++row) {
      filled.texts()[row] = cells.valid()[row] != 0 ? cells.texts()[row] : null_text_.view();
    }
    return filled;
  }

  void AddLines(Batch batch) {
    if (style_.is_one_struct) batch.columns = {MakeStructs(batch, *row_type_)};
    size_t bytes = batch.rows * ending_.size();
    std::vector<Cells> columns(batch.columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      batch.columns[i] =
          CellsOf(batch.columns[i], style_.is_one_struct ? row_type_ : row_type_->field(i)->type());
      columns[i] = {prefixes_[i].view(), batch.columns[i].texts()};
      bytes += batch.columns[i].TextBytes() + batch.rows * prefixes_[i].size();
    }
    lines_.Clear();
    char* out = lines_.Reserve(bytes);
    const std::string_view ending = ending_.view();
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (const Cells& cells : columns) {
        out = CopyPadded(CopyPadded(out, cells.prefix), cells.texts[row]);
      }
      out = CopyPadded(out, ending);
    }
    lines_.Commit(out);
    out_.Write(lines_.view());
  }

  const TypePtr& row_type_;
  const LineStyle& style_;
  OutputStream& out_;
  std::vector<Buffer> prefixes_;
  Buffer ending_;
  Buffer null_text_;
  ByteWriter lines_;
};

class Format final : public OutputFormat {
 public:
  Format(const SchemaPtr& schema, LineStyle style)
      : row_type_(arrow::struct_(schema->fields())), style_(std::move(style)) {}

  std::string Header() const override { return style_.header; }

  std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const override {
    return std::make_unique<LineSegment>(row_type_, style_, out);
  }

  std::string Footer(std::span<const Segment> /*segments*/) const override { return ""; }

 private:
  TypePtr row_type_;
  LineStyle style_;
};

}  // namespace

std::unique_ptr<OutputFormat> LineFormat(const SchemaPtr& schema, LineStyle style) {
  return std::make_unique<Format>(schema, std::move(style));
}

Spelling SpellingOf(Settings& settings) {
  Spelling spelling;
  if (const auto pattern = settings.Text("dateFormat")) spelling.date_format.emplace(*pattern);
  if (const auto pattern = settings.Text("timestampFormat", "timestampNTZFormat")) {
    spelling.timestamp_format.emplace(*pattern);
  }
  settings.Choice("encoding", {"UTF-8", "UTF8"});
  return spelling;
}

std::string LineEndOf(Settings& settings) {
  std::string line_end = settings.Letters("lineSep").value_or("\n");
  if (line_end.empty()) Fail<UsageError>("lineSep cannot be empty");
  return line_end;
}

}  // namespace riffle
