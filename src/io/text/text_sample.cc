#include "io/text/text_sample.h"

#include <cmath>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/codecs/encoding.h"
#include "io/standard_input.h"
#include "io/text/delimiter_search.h"
#include "io/text/sniffer.h"

namespace riffle {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int64_t kEndBytes = 64 * kKiB;

/// The text at the start of a file, which grows on demand.
class Start {
 public:
  Start(const TextFile& file, const std::string& encoding)
      : stream_(file.codec != nullptr ? file.codec->open(file.path, 0, kToTheEnd)
                                      : OpenPlain(file.path, 0, kToTheEnd)) {
    if (!encoding.empty()) stream_ = DecodeToUtf8(std::move(stream_), encoding);
  }

  void Grow(size_t bytes) {
    char* out = text_.Reserve(bytes + 1);
    const size_t count = stream_->Read(out, bytes);
    text_.Commit(out + count);
    is_all = count < bytes;
  }

  std::string_view text() const { return text_.view(); }
  int64_t file_position() const { return stream_->file_position(); }

  /// The whole lines, the file's last among them.
  std::string_view Lines(char newline) {
    if (is_all && !text().empty() && text().back() != newline) text_.Append(newline);
    return text().substr(0, text().rfind(newline) + 1);
  }

  bool is_all = false;

 private:
  ByteStreamPtr stream_;
  ByteWriter text_;
};

void RefuseBinary(std::string_view text) {
  const std::string_view start = text.substr(0, kKiB);
  const size_t zeros = std::ranges::count(start, '\0');
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || 3 * zeros > start.size()) {
    Fail("it is not UTF-8 text; if it is UTF-16, pass --option encoding=UTF-16 (or UTF-16LE)");
  }
  if (start.substr(0, start.find('\n')).contains('\0')) {
    Fail("it is neither Parquet, Arrow IPC nor text{}",
         start.starts_with("PK") ? " but a zip archive or a workbook; unpack it, or save it as CSV"
                                 : "");
  }
}

/// A schema's names replace a header's where they match, in any case. If only their number does,
/// they go by position, as in Spark.
void ApplyDeclaredNames(const TextOptions& options, std::vector<std::string>& names) {
  std::vector<std::string> declared = options.schema->field_names();
  std::erase(declared, options.corrupt_column);
  std::map<std::string, std::string> by_lower;
  for (const std::string& name : declared) by_lower[arrow::internal::AsciiToLower(name)] = name;
  std::vector<std::string> matched = names;
  size_t matches = 0;
  for (std::string& name : matched) {
    const auto found = by_lower.find(arrow::internal::AsciiToLower(name));
    if (found == by_lower.end() ||
        (found->second != name && std::ranges::contains(names, found->second))) {
      continue;
    }
    name = by_lower.extract(found).mapped();
    ++matches;
  }
  if (matches < declared.size() && declared.size() == names.size()) {
    names = declared;
  } else if (matches == 0 && !names.empty()) {
    Fail("it has {} column(s), but the schema has {} and names none of them", names.size(),
         declared.size());
  } else {
    names = matched;
  }
}

/// Reads on until the layout is plain and a record follows it. Its offset counts any BOM.
Sniffed Sniff(Start& start, const std::string& format, const TextOptions& options) {
  // It reads no further than it takes to know that a record is too long.
  const auto next_bytes = [&] {
    const int64_t read = std::ssize(start.text());
    return std::clamp(options.most_record_bytes + kKiB - read, kKiB, std::max(read, kKiB));
  };
  for (;; start.Grow(next_bytes())) {
    const size_t mark = start.text().starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
    const char newline = options.newline.value_or(DetectNewline(start.text()));
    const std::string_view lines =
        start.Lines(newline).substr(std::min(mark, start.Lines(newline).size()));
    const std::string_view text = start.text().substr(mark);
    const bool is_json = format.empty() ? LooksLikeJson(text) : format.starts_with("json");
    const bool is_too_long = std::ssize(text) > options.most_record_bytes;
    std::optional<Sniffed> sniffed = is_json ? SniffJson(text, options, newline)
                                             : SniffDelimited(lines, start.is_all, options, newline,
                                                              format == "tsv"   ? "\t"
                                                              : format == "csv" ? ","
                                                                                : "");
    if (is_json && !start.is_all && !is_too_long &&
        sniffed->layout.kind == TextLayout::kJsonLines && lines.size() <= sniffed->data_offset) {
      continue;
    }
    if (!sniffed && is_too_long) {
      // If there is a header, the scan can say on which line the long record starts.
      if (!lines.empty()) {
        sniffed = SniffDelimited(lines, true, options, newline, format == "tsv" ? "\t" : ",");
      }
      if (!sniffed || sniffed->layout.names.empty()) {
        Fail("line 1: the record is longer than {}; --option maxRecordSize raises that limit",
             FormatByteSize(options.most_record_bytes));
      }
    }
    if (!sniffed) continue;
    sniffed->data_offset += mark;
    return *sniffed;
  }
}

/// Returns how much of the text it used.
size_t Learn(const TextTable& table, std::string_view text, bool is_all, TextSample& sample) {
  const auto reader = table.NewReader(*sample.file.layout, {});
  const Buffer block(text.data(), text.size(), nullptr);
  size_t used = 0;
  for (size_t length = 1; length > 0 && used < text.size(); used += length) {
    const ParsedRecords parsed =
        reader->Learn(block.Slice(used, text.size() - used), is_all, sample.shape);
    sample.rows += parsed.batch.rows;
    length = parsed.length;
  }
  return used;
}

/// Ids and times grow, so the end of a file often needs wider types than its start. Lines with no
/// quote after them are sure to be records.
void LearnFromEnd(const TextTable& table, int64_t from, TextSample& sample) {
  const TextFile& file = sample.file;
  const Dialect& dialect = file.layout->dialect;
  from = std::max(from, file.facts.size - kEndBytes);
  const Buffer end = File::OpenToRead(file.path).ReadAt(from, file.facts.size - from);
  std::string_view lines = end.view().substr(0, end.view().rfind(dialect.newline) + 1);
  if (dialect.quote != 0 && end.view().contains(dialect.quote)) return;
  lines.remove_prefix(lines.find(dialect.newline) + 1);
  Learn(table, lines, false, sample);
}

}  // namespace

TextSample SampleText(const std::string& path, const std::string& format, const TextTable& table,
                      int64_t bytes) {
  const TextOptions& options = table.options;
  TextSample sample{{path, CodecOfFile(path, NameOfInput(path))}};
  TextFile::Facts& facts = sample.file.facts;
  facts.size = File::OpenToRead(path).Size();
  Start start(sample.file, options.encoding);
  start.Grow(64 * kKiB);
  RefuseBinary(start.text());
  Sniffed sniffed = Sniff(start, format, options);
  const char newline = sniffed.layout.dialect.newline;
  const std::string_view preamble = start.text().substr(0, sniffed.data_offset);
  if (const size_t at = FindInvalidUtf8(preamble); at != std::string_view::npos) {
    Fail("line {}: {}", 1 + CountByte(preamble.substr(0, at), newline), NotUtf8(preamble[at]));
  }
  facts.data_offset = static_cast<int64_t>(sniffed.data_offset);
  facts.lines_before = static_cast<int64_t>(CountByte(preamble, newline));
  if (options.schema && sniffed.layout.kind == TextLayout::kDelimited) {
    ApplyDeclaredNames(options, sniffed.layout.names);
  }
  for (const std::string& name : sniffed.layout.names) sample.shape.PlaceOf(name);
  sample.warning = sniffed.warning;
  const TextLayout& layout =
      *(sample.file.layout = std::make_shared<TextLayout>(std::move(sniffed.layout)));
  if (layout.kind == TextLayout::kDelimited && layout.names.empty()) return sample;

  const bool by_lines = layout.kind != TextLayout::kJsonValues;
  std::string_view data;
  size_t used = 0;
  for (int64_t wanted = facts.data_offset + bytes; sample.rows == 0; wanted *= 2) {
    if (!start.is_all && wanted > std::ssize(start.text())) {
      start.Grow(wanted - start.text().size());
    }
    data = (by_lines || start.is_all ? start.Lines(newline) : start.text());
    data.remove_prefix(std::min<size_t>(facts.data_offset, data.size()));
    used = Learn(table, data, start.is_all, sample);
    if (start.is_all || std::ssize(data) > options.most_record_bytes ||
        wanted > 2 * options.most_record_bytes) {
      break;
    }
  }
  facts.has_long_records = layout.kind == TextLayout::kDelimited &&
                           (used < data.size() || CountByte(data, newline) > sample.rows) &&
                           data.contains(layout.dialect.quote);
  const double text_per_byte =
      static_cast<double>(start.text().size()) / std::max<int64_t>(1, start.file_position());
  facts.text_bytes =
      start.is_all ? std::ssize(start.text()) : std::llround(text_per_byte * facts.size);
  facts.is_all_sampled = start.is_all;
  if (start.is_all && data.empty()) return sample;
  facts.rows =
      std::max<int64_t>(1, std::llround(static_cast<double>(facts.text_bytes - facts.data_offset) *
                                        sample.rows / (used + 1.0)));
  if (!start.is_all && by_lines && sample.file.codec == nullptr && options.encoding.empty()) {
    LearnFromEnd(table, start.file_position(), sample);
  }
  return sample;
}

std::string NotUtf8(char byte) {
  return fmt::format(
      "the byte 0x{:02X} is not UTF-8; name the file's encoding, as in --option "
      "encoding=windows-1252",
      static_cast<uint8_t>(byte));
}

}  // namespace riffle
