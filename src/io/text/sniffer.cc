#include "io/text/sniffer.h"

#include <map>
#include <set>

#include "base/error.h"
#include "columns/datetime_parse.h"
#include "io/text/doubts.h"
#include "io/text/field_splitter.h"
#include "io/text/json_cursor.h"

namespace riffle {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kRecordsToJudge = 100;

struct Record {
  size_t begin;
  size_t end;
  std::vector<std::string> cells;
  bool is_sound;  // Its quotes are in order.
  bool has_hash;  // It starts with #.
  bool follows_blank;

  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
};

std::string CellOf(std::string_view field, const Dialect& dialect) {
  if (dialect.quote == 0 || !field.starts_with(dialect.quote)) {
    return std::string(TrimBlanks(field));
  }
  std::string cell(field.size(), '\0');
  cell.resize(Unescape(field.substr(1, field.size() - 2), dialect, cell.data()) - cell.data());
  return cell;
}

/// The start of a file, as one separator cuts it.
class Guess {
 public:
  /// With `keeps_first`, the first line is the header, whatever it looks like.
  Guess(std::string_view lines, size_t at, bool keeps_first, const TextOptions& options,
        Dialect tried)
      : dialect(std::move(tried)) {
    ReadRecords(lines, at, keeps_first);
    if (records.empty()) return;
    if (!options.skip_rows && !keeps_first) first = FindFirst(options.header != false);
    const std::span rest = std::span(records).subspan(first + 1);
    for (const Record& record : rest) {
      if (record.is_sound && record.cells.size() > 1) {
        fit += record.cells.size() == columns() ? 1 : 0.25;
      }
    }
    fit = rest.empty() ? 1 : fit / rest.size();
    if (columns() < 2 || !records[first].is_sound) fit = -1;
  }

  size_t columns() const { return records.empty() ? 0 : records[first].cells.size(); }

  /// Whether some column below a record has only numbers or times, and the record has none.
  bool StandsOverValues(size_t index) const {
    const std::vector<std::string>& cells = records[index].cells;
    if (std::ranges::any_of(cells, IsTyped)) return false;
    for (size_t column = 0; column < cells.size(); ++column) {
      size_t typed = 0;
      size_t filled = 0;
      for (const Record& record : std::span(records).subspan(index + 1)) {
        if (record.cells.size() != cells.size() || record.cells[column].empty()) continue;
        if (!IsTyped(record.cells[column]) && ++filled > typed + 2) break;
        typed += IsTyped(record.cells[column]) ? 1 : 0;
      }
      if (typed > 2 * filled) return true;
    }
    return false;
  }

  Dialect dialect;
  std::vector<Record> records;
  size_t first = 0;  // The header, or the first record of a file that has none.
  double fit = 0;    // About the share of the later records that have its fields.
  bool is_cut_short = false;

 private:
  void ReadRecords(std::string_view lines, size_t at, bool keeps_first) {
    constexpr size_t kMostCells = 1 << 20;
    std::vector<std::string_view> fields;
    bool follows_blank = false;
    size_t cells = 0;
    for (size_t plain = 0;
         at < lines.size() && plain < kRecordsToJudge && (cells < kMostCells || plain < 3);) {
      const size_t line_end = lines.find(dialect.newline, at) + 1;
      const std::string_view line = lines.substr(at, line_end - at);
      const bool is_blank = line.find_first_not_of(" \r") >= line.size() - 1;
      const bool is_comment = !dialect.comment.empty() && line.starts_with(dialect.comment);
      if (is_blank || (is_comment && !(keeps_first && records.empty()))) {
        follows_blank |= is_blank;
        at = line_end;
        continue;
      }
      fields.clear();
      const ScannedRecord scanned = ScanRecord(lines, at, false, dialect, fields);
      is_cut_short = scanned.end == kNone;
      if (is_cut_short) return;
      Record& record = records.emplace_back(at, scanned.end);
      for (const std::string_view field : fields) record.cells.push_back(CellOf(field, dialect));
      record.is_sound = scanned.stray_field < 0;
      record.has_hash = line[0] == '#';
      record.follows_blank = std::exchange(follows_blank, false);
      plain += record.has_hash ? 0 : 1;
      cells += fields.size();
      at = scanned.end;
    }
  }

  size_t UsualCount() const {
    std::map<size_t, size_t> votes;
    for (const Record& record : records) votes[record.cells.size()] += record.has_hash ? 1 : 1000;
    return std::ranges::max_element(votes.rbegin(), votes.rend(), {},
                                    [](const auto& vote) { return vote.second; })
        ->first;
  }

  /// Lines count as titles only if they cannot be the header and the next one plainly is.
  size_t FindFirst(bool has_header) const {
    const size_t count = UsualCount();
    if (count < 2) return 0;
    const size_t plain = std::ranges::find(records, false, &Record::has_hash) - records.begin();
    if (has_header && plain > 0 && plain < records.size() && records[plain].cells.size() == count &&
        StandsOverValues(plain)) {
      return plain;
    }
    const auto is_padded_title = [&](const Record& record) {
      return has_header && record.filled() == (record.cells[0].empty() ? 0 : 1);
    };
    const size_t index =
        std::ranges::find_if(records,
                             [&](const Record& record) {
                               return record.cells.size() == count && !is_padded_title(record);
                             }) -
        records.begin();
    if (index == 0 || index == records.size()) return 0;
    if (index <= plain) return index;
    if (!has_header) return 0;
    const std::span titles = std::span(records).first(index);
    const bool are_single =
        std::ranges::all_of(titles, [](const Record& title) { return title.filled() <= 1; });
    const bool is_set_apart = records[index].follows_blank || titles.back().filled() == 0;
    const bool has_names = std::ranges::none_of(records[index].cells, IsTyped);
    const auto all_have = [](std::span<const Record> some, size_t cells) {
      return !some.empty() && std::ranges::all_of(some, [&](const Record& record) {
        return record.cells.size() == cells;
      });
    };
    const bool starts_even_table = has_names && count >= 3 && all_have(titles, 1) &&
                                   all_have(std::span(records).subspan(index + 1), count);
    const bool is_header =
        StandsOverValues(index) || (is_set_apart && (are_single || has_names)) || starts_even_table;
    return is_header ? index : 0;
  }
};

/// The usual separator wins a tie, but for a semicolon or tab that gives as many columns: those are
/// seldom text.
bool IsBetter(const Guess& other, const Guess& best) {
  if (other.fit < 0.25) return false;
  if (other.fit != best.fit) return other.fit > best.fit;
  if (other.first != best.first) return other.first < best.first;
  return best.dialect.separator == "," && other.dialect.separator != "|" &&
         other.columns() >= best.columns();
}

/// As in Spark, a column without a name is _c0, and a repeated name gets its column's number.
std::vector<std::string> NamesOf(std::vector<std::string> cells, bool has_header) {
  const std::multiset<std::string> given(cells.begin(), cells.end());
  std::set<std::string> taken;
  for (size_t i = 0; i < cells.size(); ++i) {
    std::string& name = cells[i];
    if (!has_header || name.empty()) {
      name = fmt::format("_c{}", i);
    } else if (given.count(name) > 1) {
      name += std::to_string(i);
    }
    while (!taken.insert(name).second) name += '_';
  }
  return cells;
}

std::string WarningOf(const Guess& guess, const TextOptions& options) {
  const std::vector<Record>& records = guess.records;
  const Record& above = records[std::max<size_t>(guess.first, 1) - 1];
  if (guess.first > 0 && (!above.has_hash || above.cells.size() == guess.columns())) {
    return fmt::format(
        "skipped {} title line(s) above the header, from {}; --option skipRows=0 keeps them",
        guess.first, Excerpt(records[0].cells[0]));
  }
  const std::vector<std::string>& cells = records[guess.first].cells;
  if (options.header || guess.first + 1 == records.size() || std::ranges::none_of(cells, IsTyped) ||
      !std::ranges::equal(cells, records[guess.first + 1].cells, {}, IsTyped, IsTyped)) {
    return "";
  }
  return "its first line is taken as the header but looks like data; if it is, pass --option "
         "header=false";
}

/// Of habits of spreadsheets and typists that could as well be meant as they stand.
std::string DoubtAboutLayout(const Guess& guess, std::string_view lines,
                             const TextOptions& options) {
  const std::string& separator = guess.dialect.separator;
  if (guess.columns() < 2 || separator == Dialect::kBlanks || options.header == false) return "";
  const std::span records = std::span(guess.records).subspan(guess.first);
  const auto text_of = [&](const Record& record) {
    return lines.substr(record.begin, record.end - record.begin);
  };
  const auto is_padded = [&](const Record& record) {
    return text_of(record).find(separator + ' ') != kNone;
  };
  if (!guess.dialect.trims_start && text_of(records[0]).find('"') == kNone &&
      std::ranges::all_of(records, is_padded)) {
    return "the spaces after its separators are kept in text; --option "
           "ignoreLeadingWhiteSpace=true drops them";
  }
  if (std::ranges::all_of(records,
                          [](const Record& record) { return record.cells.back().empty(); })) {
    return "its lines end with a separator, which adds a column without a name";
  }
  const std::string_view ending = lines.substr(0, lines.find_last_not_of("\r\n") + 1);
  const std::string_view last_line = ending.substr(ending.rfind(guess.dialect.newline) + 1);
  const auto is_empty_row = [&](std::string_view line) {
    return line.starts_with(separator) && line.find_first_not_of(separator + "\r\n") == kNone;
  };
  if (is_empty_row(last_line) || std::ranges::any_of(records, is_empty_row, text_of)) {
    return "lines with nothing but separators are read as rows of NULLs";
  }
  return "";
}

/// Warns of the first few columns that are in doubt.
void AddDoubts(const Guess& guess, const TextOptions& options, Sniffed& sniffed) {
  constexpr size_t kMostColumnsToJudge = 200;
  if (options.schema || options.delimited_readings == 0) return;
  const std::vector<std::string>& names = sniffed.layout.names;
  int left = 3;
  for (size_t column = 0; column < std::min(names.size(), kMostColumnsToJudge) && left > 0;
       ++column) {
    std::vector<std::string> cells;
    for (const Record& record : guess.records) {
      if (record.begin >= sniffed.data_offset && record.cells.size() == names.size()) {
        cells.push_back(record.cells[column]);
      }
    }
    const std::string doubt = DoubtAbout(names[column], cells, options, guess.dialect);
    if (doubt.empty()) continue;
    sniffed.warning += (sniffed.warning.empty() ? "" : ". Also, ") + doubt;
    --left;
  }
}

size_t SkipLines(std::string_view text, int64_t count, char newline) {
  size_t at = 0;
  for (; count > 0 && at < text.size(); --count) {
    at = std::min(text.find(newline, at), text.size() - 1) + 1;
  }
  return at;
}

}  // namespace

char DetectNewline(std::string_view start) {
  start = start.substr(0, 64 << 10);
  const size_t first = start.find_first_of("\r\n");
  if (first == kNone || start[first] == '\n' || start.substr(first).starts_with("\r\r\n")) {
    return '\n';
  }
  size_t lone_returns = 0;
  for (size_t at = first; at != kNone; at = start.find('\r', at + 1)) {
    lone_returns += start.substr(at).starts_with("\r\n") ? 0 : 1;
  }
  return lone_returns > std::ranges::count(start, '\n') ? '\r' : '\n';
}

std::optional<Sniffed> SniffDelimited(std::string_view lines, bool is_all,
                                      const TextOptions& options, char newline,
                                      const std::string& usual_separator) {
  Dialect dialect = options.dialect;
  dialect.newline = newline;
  size_t at = SkipLines(lines, options.skip_rows.value_or(0), newline);
  const auto next_line = [&] { return lines.substr(at, SkipLines(lines.substr(at), 1, newline)); };
  const std::string_view hint = next_line().substr(next_line().starts_with('"') ? 1 : 0);
  if (hint.starts_with("sep=") && hint.size() > 5 &&
      hint.find_first_not_of("\"\r", 5) == hint.size() - 1) {
    if (dialect.separator.empty()) dialect.separator = hint[4];
    at += next_line().size();
  }
  const size_t preamble = at;
  while (!options.skip_rows && next_line().starts_with("##") &&
         std::string_view(",;|\t").find(next_line()[2]) == kNone) {
    at += next_line().size();
  }
  const bool has_hash_header = at > preamble && next_line().starts_with('#');
  if (has_hash_header && options.header == false) at += next_line().size();

  const auto guess_with = [&](std::string_view separator) {
    Dialect tried = dialect;
    tried.separator = separator;
    return Guess(lines, at, has_hash_header && options.header != false, options, tried);
  };
  Guess best = guess_with(!dialect.separator.empty() ? dialect.separator
                          : usual_separator.empty()  ? ","
                                                     : usual_separator);
  if (dialect.separator.empty()) {
    for (const std::string_view separator : {",", "\t", ";", "|"}) {
      if (separator == best.dialect.separator || lines.find(separator) == kNone) continue;
      if (Guess other = guess_with(separator); IsBetter(other, best)) best = std::move(other);
    }
    if (best.columns() == 1 && usual_separator.empty()) {
      Guess other = guess_with(Dialect::kBlanks);
      const bool has_numbers =
          other.fit == 1 && std::ranges::any_of(other.records.back().cells, IsTyped);
      if (has_numbers && !IsTyped(best.records.back().cells[0])) best = std::move(other);
    }
  }
  if (!is_all && best.records.size() < best.first + 2) return std::nullopt;

  Sniffed sniffed{{TextLayout::kDelimited, best.dialect}, lines.size()};
  if (best.records.empty()) {
    if (best.is_cut_short) Fail("a quote on its first line is never closed");
    return sniffed;
  }
  const Record& first = best.records[best.first];
  const bool has_header = options.header != false;
  if (has_header && !first.is_sound) {
    Fail("text follows a closing quote in its header, on line 1 or after its titles");
  }
  sniffed.layout.names = NamesOf(first.cells, has_header);
  sniffed.data_offset = has_header ? first.end : best.first == 0 ? at : first.begin;
  sniffed.warning = WarningOf(best, options);
  if (sniffed.warning.empty()) sniffed.warning = DoubtAboutLayout(best, lines, options);
  AddDoubts(best, options, sniffed);
  return sniffed;
}

bool LooksLikeJson(std::string_view start) {
  JsonCursor cursor(start);
  if (cursor.Take('[') && cursor.Peek() == ']') return true;
  return cursor.Take('{') && (cursor.Peek() == '"' || cursor.Peek() == '}');
}

Sniffed SniffJson(std::string_view start, const TextOptions& options, char newline) {
  Sniffed sniffed{{TextLayout::kJsonLines, {.newline = newline, .quote = 0}},
                  SkipLines(start, options.skip_rows.value_or(0), newline)};
  JsonCursor cursor(start.substr(sniffed.data_offset));
  const char first = cursor.Peek();
  const std::string_view rest(cursor.position(), start.end());
  const std::string_view line = TrimBlanks(rest.substr(0, rest.find(newline)));
  bool spans_lines = line == "{";
  try {
    spans_lines |= cursor.SkipValue().size() > line.size() || cursor.Take(',') ||
                   (cursor.Peek() == '{' && cursor.position() < line.end());
  } catch (const JsonSyntaxError&) {
    spans_lines |=
        line.ends_with('[') && TrimBlanks(rest).size() > line.size();  // It may outrun the sample.
  }
  if (first == '[' || spans_lines || options.is_multi_line) {
    sniffed.layout.kind = TextLayout::kJsonValues;
  }
  return sniffed;
}

}  // namespace riffle
