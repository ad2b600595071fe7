#pragma once

#include <functional>

#include "comm/rank_context.h"
#include "io/codecs/gzip.h"
#include "io/text/line_blocks.h"
#include "io/text/text_table.h"

namespace riffle {

/// A part of a text file that one thread reads. It owns the records that start on its lines
/// (line_blocks.h).
struct TextSection {
  enum Kind {
    kFileBytes,  ///< A range of the file, from where its codec can start.
    kTextBytes,  ///< A range of the text, reached by decoding all before it.
    kResumed,    ///< A range of a gzip file's text, reached from `point`.
  };

  /// How things stand before its first line.
  struct Entry {
    int64_t lines = 0;
    bool in_quotes = false;
  };

  int file;
  Kind kind = kFileBytes;
  int64_t begin = 0;
  int64_t end = kToTheEnd;
  double share = 1;  ///< Of the file's text, roughly.
  GzipPoint point;

  std::optional<Entry> entry;  ///< Known at the start of a file, and after a survey.

  /// If not, each section takes its first line for the start of a record, and the one before
  /// checks that.
  bool is_surveyed = false;
};

/// What the lines of a section do to an Entry.
struct LineSurvey {
  TextSection::Entry After(TextSection::Entry entry) const {
    return {entry.lines + lines, ends_in_quotes[entry.in_quotes ? 1 : 0]};
  }
  LineSurvey Then(const LineSurvey& next) const {
    return {lines + next.lines,
            {next.After({0, ends_in_quotes[0]}).in_quotes,
             next.After({0, ends_in_quotes[1]}).in_quotes}};
  }

  int64_t lines = 0;
  std::array<bool, 2> ends_in_quotes = {false, true};  ///< If it starts outside quotes, and inside.
};

/// Gets a bad record that the mode lets pass, and its line.
using BadRecordSink = std::function<void(const BadRecord& record, int64_t line)>;

/// One reading of a section. Errors name the line, but not the file.
class SectionReader {
 public:
  SectionReader(RankContext& context, const TextTable& table, const TextSection& section);

  LineSurvey Survey();

  /// Returns how many records it saw.
  int64_t Learn(Shape& shape);

  /// `columns` are places in the table's.
  void Read(const std::vector<int>& columns, const BatchSink& sink,
            const BadRecordSink& on_bad = {});

  /// After one of the above.
  ChecksumShare FinishChecksums() { return stream_->FinishChecksums(); }

 private:
  using Parse = std::function<ParsedRecords(const Buffer& block, bool is_last)>;

  /// Gets the parsed records and their text, which starts `lines_` lines into the section.
  using Consume = std::function<void(ParsedRecords& parsed, const Buffer& text)>;

  LineBlocks OpenLines();
  void ForEachBlock(const Parse& parse, const Consume& consume);
  Buffer ParseAll(Buffer block, bool is_last, const Parse& parse, const Consume& consume);
  size_t EndOfOpenRecord(std::string_view lines, bool starts_in_quotes) const;
  void Judge(ParsedRecords& parsed, std::string_view text, const BadRecordSink& on_bad);
  [[noreturn]] void FailAt(int64_t lines, const std::string& problem, bool is_unforeseen = false);
  [[noreturn]] void FailAsMissplit() const;

  RankContext& context_;
  const TextTable& table_;
  const TextFile& file_;
  const Dialect& dialect_;
  const TextSection& section_;
  ByteStreamPtr stream_;
  int64_t lines_ = 0;  // Those of the section that are done with.
};

}  // namespace riffle
