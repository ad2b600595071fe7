#include "io/text/text_section.h"

#include <set>

#include "base/error.h"
#include "columns/take.h"
#include "io/codecs/encoding.h"
#include "io/standard_input.h"
#include "io/text/delimiter_search.h"
#include "io/text/field_splitter.h"
#include "io/text/text_sample.h"

namespace riffle {
namespace {

constexpr size_t kNone = std::string_view::npos;

ByteStreamPtr OpenStream(RankContext& context, const TextFile& file, const std::string& encoding,
                         const TextSection& section) {
  const bool by_text = section.kind == TextSection::kTextBytes;
  const auto open = file.codec != nullptr ? file.codec->open : OpenPlain;
  ByteStreamPtr stream =
      section.kind == TextSection::kResumed
          ? ResumeGzip(file.path, section.point, section.end - section.begin)
          : open(file.path, by_text ? 0 : section.begin, by_text ? kToTheEnd : section.end);
  stream = ObserveStream(std::move(stream), [&context, &file](int64_t bytes) {
    context.comm.ThrowIfStopped();
    if (file.codec != nullptr) context.counters[kBytesInflated] += bytes;
  });
  if (!encoding.empty()) stream = DecodeToUtf8(std::move(stream), encoding);
  return by_text ? SliceStream(std::move(stream), section.begin, section.end) : std::move(stream);
}

Column CorruptRecords(const ParsedRecords& parsed, const Owner& text_owner) {
  Column column = Column::Text(parsed.batch.rows, text_owner);
  std::fill_n(column.texts(), column.size, EmptyText());
  column.validity = Buffer::Filled(column.size, 0);
  for (const BadRecord& record : parsed.bad) {
    column.texts()[record.row] = record.text;
    column.valid()[record.row] = 1;
  }
  return column;
}

Batch WithoutBadRecords(const ParsedRecords& parsed) {
  std::string is_bad(parsed.batch.rows, 0);
  for (const BadRecord& record : parsed.bad) is_bad[record.row] = 1;
  return Take(parsed.batch, RowsWhere(Buffer::CopyOf(is_bad).view(), 0));
}

}  // namespace

SectionReader::SectionReader(RankContext& context, const TextTable& table,
                             const TextSection& section)
    : context_(context),
      table_(table),
      file_(table.files.at(section.file)),
      dialect_(file_.layout->dialect),
      section_(section),
      stream_(OpenStream(context, file_, table.options.encoding, section)) {}

LineBlocks SectionReader::OpenLines() {
  // A block makes a batch, and its text should still be in the L2 cache when it is parsed.
  const int64_t wanted = std::max<int64_t>(kMiB, 4 * kKiB * file_.layout->names.size());
  const bool by_lines = file_.layout->kind != TextLayout::kJsonValues;
  LineBlocks blocks(
      *stream_, by_lines ? std::optional(dialect_.newline) : std::nullopt,
      std::min({wanted, context_.tuning.batch_bytes, 64 * context_.tuning.batch_rows}),
      table_.options.most_record_bytes);
  if (section_.begin > 0) {
    blocks.SkipLine();
  } else {
    SkipBytes(*stream_, file_.facts.data_offset);
  }
  return blocks;
}

LineSurvey SectionReader::Survey() {
  LineSurvey survey;
  auto& [outside, inside] = survey.ends_in_quotes;
  try {
    for (LineBlocks blocks = OpenLines(); blocks.has_own_lines();) {
      const Buffer block = blocks.Next({});
      const bool agree = outside == inside;
      outside = EndsInQuotes(block.view(), outside, dialect_);
      inside = agree ? outside : EndsInQuotes(block.view(), inside, dialect_);
      survey.lines += CountByte(block.view(), dialect_.newline);
    }
  } catch (const RecordTooLong&) {
    return survey;  // Reading the section fails there too, and then knows the line.
  }
  return survey;
}

/// After the record that the lines start with or in; npos if it goes on.
size_t SectionReader::EndOfOpenRecord(std::string_view lines, bool starts_in_quotes) const {
  std::vector<std::string_view> fields;
  return lines.empty() ? kNone : ScanRecord(lines, 0, starts_in_quotes, dialect_, fields).end;
}

/// Returns what is left: an unfinished record.
Buffer SectionReader::ParseAll(Buffer block, bool is_last, const Parse& parse,
                               const Consume& consume) {
  while (block.size() > 0) {
    ParsedRecords parsed = parse(block, is_last);
    if (parsed.length == 0) break;
    const Buffer text = block.Slice(0, parsed.length);
    if (const size_t at = FindInvalidUtf8(text.view()); at != kNone) {
      FailAt(lines_ + CountByte(text.view().substr(0, at), dialect_.newline),
             NotUtf8(text.data()[at]));
    }
    consume(parsed, text);
    lines_ += CountByte(text.view(), dialect_.newline);
    block = block.Slice(parsed.length, block.size() - parsed.length);
  }
  return block;
}

void SectionReader::ForEachBlock(const Parse& parse, const Consume& consume) {
  try {
    LineBlocks blocks = OpenLines();
    Buffer kept;
    for (bool in_quotes = section_.entry && section_.entry->in_quotes; blocks.has_own_lines();) {
      Buffer block = blocks.Next(kept.view());
      if (in_quotes) {
        const size_t end = EndOfOpenRecord(block.view(), true);
        in_quotes = end == kNone;
        const size_t dropped = std::min(end, block.size());
        lines_ += CountByte(block.view().substr(0, dropped), dialect_.newline);
        block = block.Slice(dropped, block.size() - dropped);
      }
      kept = ParseAll(block, blocks.at_end_of_file(), parse, consume);
    }
    if (kept.size() > 0 && !section_.is_surveyed) FailAsMissplit();
    while (kept.size() > 0) {
      kept = blocks.Next(kept.view());
      const size_t end = EndOfOpenRecord(kept.view(), false);
      if (end == kNone && !blocks.at_end_of_file()) continue;
      ParseAll(kept.Slice(0, std::min(end, kept.size())), true, parse, consume);
      break;
    }
  } catch (const RecordTooLong&) {
    FailAt(lines_,
           fmt::format("the record that starts there is longer than {}: a quote may never be "
                       "closed, or else --option maxRecordSize raises that limit",
                       FormatByteSize(table_.options.most_record_bytes)));
  }
}

int64_t SectionReader::Learn(Shape& shape) {
  const auto reader = table_.NewReader(*file_.layout, {});
  int64_t rows = 0;
  ForEachBlock(
      [&](const Buffer& block, bool is_last) { return reader->Learn(block, is_last, shape); },
      [&](const ParsedRecords& parsed, const Buffer& /*text*/) { rows += parsed.batch.rows; });
  return rows;
}

/// Leaves one entry for each bad record, in order, or fails on the first that must not pass.
void SectionReader::Judge(ParsedRecords& parsed, std::string_view text,
                          const BadRecordSink& on_bad) {
  std::ranges::stable_sort(parsed.bad, {}, [](const BadRecord& record) {
    return std::pair(record.row, record.kind == BadRecord::kUnforeseen);
  });
  parsed.bad.erase(std::ranges::unique(parsed.bad, {}, &BadRecord::row).begin(), parsed.bad.end());
  const TextOptions& options = table_.options;
  const char* counted = text.data();
  int64_t lines = lines_;
  for (const BadRecord& record : parsed.bad) {
    lines += CountByte({std::exchange(counted, record.text.data()), record.text.data()},
                       dialect_.newline);
    if (options.mode == TextOptions::kFail || record.kind == BadRecord::kHopeless) {
      FailAt(lines, record.reason + record.detail,
             record.kind == BadRecord::kUnforeseen && !options.reads_all);
    }
    if (on_bad) on_bad(record, section_.entry->lines + lines + 1);
  }
}

void SectionReader::Read(const std::vector<int>& columns, const BatchSink& sink,
                         const BadRecordSink& on_bad) {
  const TextOptions& options = table_.options;
  std::set<int> needed(columns.begin(), columns.end());
  // Whether a record is bad must not depend on which columns a query reads.
  for (const int place :
       options.mode != TextOptions::kFail ? table_.ColumnsOf(file_) : std::vector<int>()) {
    if (table_.columns[place].shape == nullptr) needed.insert(place);
  }
  needed.erase(table_.corrupt_column);
  std::vector<TextColumn> wanted;
  std::map<int, int> places = {{table_.corrupt_column, static_cast<int>(needed.size())}};
  for (const int place : needed) {
    places[place] = static_cast<int>(wanted.size());
    wanted.push_back(table_.columns[place]);
  }
  std::vector<int> selection(columns.size());
  std::ranges::transform(columns, selection.begin(), [&](int place) { return places[place]; });

  const auto reader = table_.NewReader(*file_.layout, std::move(wanted));
  ForEachBlock([&](const Buffer& block, bool is_last) { return reader->Read(block, is_last); },
               [&](ParsedRecords& parsed, const Buffer& text) {
                 Judge(parsed, text.view(), on_bad);
                 if (parsed.batch.rows == 0) return;
                 if (options.mode == TextOptions::kPermissive) {
                   parsed.batch.columns.push_back(CorruptRecords(parsed, text.owner()));
                 } else if (!parsed.bad.empty()) {
                   parsed.batch = WithoutBadRecords(parsed);
                 }
                 if (parsed.batch.rows > 0) sink(parsed.batch.Select(selection));
               });
}

void SectionReader::FailAsMissplit() const {
  Fail<SampleMissed>("{}: the sample did not foresee line breaks inside quotes",
                     NameOfInput(file_.path));
}

void SectionReader::FailAt(int64_t lines, const std::string& problem, bool is_unforeseen) {
  const std::string name = NameOfInput(file_.path);
  std::optional<TextSection::Entry> entry = section_.entry;
  // Starting again is cheaper than finding the line of what is no error.
  if (is_unforeseen && !entry) Fail<SampleMissed>("{}: {}", name, problem);
  if (file_.codec != nullptr && !is_unforeseen) {
    // Damage looks like bad text at first, and a checksum may be far ahead.
    constexpr int64_t kMostBytesToCheck = 256 * kMiB;
    stream_->Extend();
    SkipBytes(*stream_, kMostBytesToCheck);
  }
  if (!entry) {
    const TextSection before{section_.file, section_.kind, 0, section_.begin};
    entry = SectionReader(context_, table_, before).Survey().After({file_.facts.lines_before});
    if (entry->in_quotes) FailAsMissplit();
  }
  const int64_t line = entry->lines + lines + 1;
  if (is_unforeseen) Fail<SampleMissed>("{}, line {}: {}", name, line, problem);
  Fail("line {}: {}", line, problem);
}

}  // namespace riffle
