#include "io/text/section_plan.h"

#include <cmath>

#include "io/codecs/encoding.h"
#include "io/codecs/gzip_index.h"
#include "io/dataset.h"
#include "io/file_exchange.h"

namespace riffle {
namespace {

/// From this many threads on, a gzip stream is worth an index. Fewer each inflate up to their part.
constexpr int kThreadsForIndex = 4;

/// Up to this much text, a survey takes no time to speak of and rules out starting again.
constexpr int64_t kAlwaysSurveyedBytes = 32 * kMiB;

constexpr int64_t kSectionsPerThread = 16;

class Planner {
 public:
  Planner(RankContext& context, const TextTable& table, const std::vector<ByteShare>& shares)
      : context_(context),
        table_(table),
        shares_(shares),

        least_bytes_(std::max<int64_t>(1, context.common_tuning.split_bytes / 16)),
        threads_(context.comm.PrefixSum(shares.empty() ? 0 : context.threads).total) {
    int64_t own_bytes = 0;
    for (const ByteShare& share : shares) own_bytes += std::llround(TextBytesOf(share));
    total_bytes_ = context.comm.PrefixSum(own_bytes).total;
    is_cut_by_bytes_ =
        table.options.encoding.empty() || IsSingleByteEncoding(table.options.encoding);
  }

  std::vector<TextSection> Plan() {
    const std::map<int, std::vector<int64_t>> starts = FindStarts();
    std::map<int, GzipShare> unindexed;
    for (const ByteShare& share : shares_) {
      const TextFile& file = FileOf(share);
      if (starts.contains(share.file) && starts.at(share.file).empty() &&
          file.codec == &GzipCodec() && ThreadsFor(file) >= kThreadsForIndex) {
        unindexed[share.file] = {file.path, share.begin, share.end, SpacingFor(file),
                                 file.facts.data_offset};
      }
    }
    const auto stretches = IndexGzipFiles(context_, unindexed);
    for (const ByteShare& share : shares_) {
      const TextFile& file = FileOf(share);
      if (!IsWorthCutting(file)) {
        if (share.begin == 0) sections_.push_back({share.file});
      } else if (file.codec == nullptr && is_cut_by_bytes_) {
        CutAnywhere(share);
      } else if (stretches.contains(share.file)) {
        CutAtStretches(share, stretches.at(share.file));
      } else if (starts.contains(share.file) && !starts.at(share.file).empty()) {
        CutAtStarts(share, starts.at(share.file));
      } else {
        CutStream(share);
      }
    }
    Survey();
    return std::move(sections_);
  }

 private:
  const TextFile& FileOf(const ByteShare& share) const { return table_.files.at(share.file); }

  double TextBytesOf(const ByteShare& share) const {
    const TextFile::Facts& facts = FileOf(share).facts;
    return static_cast<double>(share.end - share.begin) / facts.size * facts.text_bytes;
  }

  /// How many threads fall to a file.
  int64_t ThreadsFor(const TextFile& file) const {
    return std::llround(static_cast<double>(threads_) * file.facts.text_bytes /
                        std::max<int64_t>(1, total_bytes_));
  }

  int64_t SpacingFor(const TextFile& file) const {
    constexpr int64_t kMostSections = 1 << 15;
    const int64_t sections =
        std::clamp(ThreadsFor(file) * kSectionsPerThread, kSectionsPerThread, kMostSections);
    return std::max(least_bytes_, file.facts.size / sections);
  }

  bool NeedsSurvey(const TextFile& file) const {
    const TextOptions& options = table_.options;
    if (options.mode != TextOptions::kFail) return true;  // For the lines of bad records.
    const int64_t bytes = total_bytes_ * (file.codec == nullptr ? 1 : 16);
    return file.layout->dialect.quote != 0 &&
           (options.reads_all || options.is_multi_line || file.facts.has_long_records ||
            bytes <= kAlwaysSurveyedBytes);
  }

  bool IsWorthCutting(const TextFile& file) const {
    if (file.layout->kind == TextLayout::kJsonValues || file.facts.size <= least_bytes_) {
      return false;
    }
    if (table_.may_stop_early) return false;
    return (file.codec == nullptr && is_cut_by_bytes_) ||
           4 * threads_ * static_cast<double>(file.facts.text_bytes) > total_bytes_;
  }

  /// Where decoding can start, after the header; none if that leaves most of the file in one piece.
  std::vector<int64_t> UsefulStarts(const TextFile& file) const {
    std::vector<int64_t> starts = file.codec->find_starts(file.path, SpacingFor(file));
    const int64_t header_bytes = file.facts.data_offset;
    starts.erase(starts.begin(), std::ranges::partition_point(starts, [&](int64_t start) {
                   return SkipBytes(*file.codec->open(file.path, 0, start), header_bytes) <
                          header_bytes;
                 }));
    int64_t longest = 0;
    for (size_t i = 0; i <= starts.size(); ++i) {
      longest = std::max(
          longest, (i < starts.size() ? starts[i] : file.facts.size) - (i > 0 ? starts[i - 1] : 0));
    }
    return longest > 0.7 * file.facts.size ? std::vector<int64_t>() : starts;
  }

  /// Collective. The rank that has a file's first byte looks for all.
  std::map<int, std::vector<int64_t>> FindStarts() const {
    std::map<int, std::string> own;
    std::vector<TextSection> to_search;
    for (const ByteShare& share : shares_) {
      const TextFile& file = FileOf(share);
      if (file.codec == nullptr || !table_.options.encoding.empty() || !IsWorthCutting(file)) {
        continue;
      }
      own[share.file];
      if (share.begin == 0) to_search.push_back({share.file});
    }
    ForEachSection(context_, table_, to_search, [&](int64_t i) {
      ByteWriter note;
      note.PutArray(UsefulStarts(table_.files.at(to_search[i].file)));
      own.at(to_search[i].file) = note.view();
    });
    std::map<int, std::vector<int64_t>> starts;
    for (const auto& [file, notes] : ExchangeByFile(context_.comm, own)) {
      starts[file] = ByteReader(notes.notes[0]).GetArray<int64_t>();
    }
    return starts;
  }

  void AddFileBytes(const ByteShare& share, int64_t begin, int64_t end) {
    const int64_t size = FileOf(share).facts.size;
    sections_.push_back({share.file, TextSection::kFileBytes, begin, end < size ? end : kToTheEnd,
                         static_cast<double>(end - begin) / size});
  }

  void CutAnywhere(const ByteShare& share) {
    constexpr int64_t kMostCuts = 4096;
    const TextFile::Facts& facts = FileOf(share).facts;
    const int64_t bytes = share.end - share.begin;
    const int64_t for_threads = std::min<int64_t>(4 * context_.threads, bytes / least_bytes_);
    const int64_t cuts =
        std::clamp<int64_t>(std::max(for_threads, bytes / (64 * least_bytes_)), 1, kMostCuts);
    const auto bound = [&](int64_t cut) {
      const int64_t offset = share.begin + ShareBegin(bytes, cuts, cut);
      return offset == 0 ? 0 : std::min(std::max(offset, facts.data_offset), facts.size);
    };
    for (int64_t cut = 0; cut < cuts; ++cut) {
      if (bound(cut) < bound(cut + 1)) AddFileBytes(share, bound(cut), bound(cut + 1));
    }
  }

  void CutAtStarts(const ByteShare& share, const std::vector<int64_t>& starts) {
    for (size_t i = 0; i <= starts.size(); ++i) {
      const int64_t begin = i > 0 ? starts[i - 1] : 0;
      const int64_t end = i < starts.size() ? starts[i] : FileOf(share).facts.size;
      const int64_t middle = (begin + end) / 2;
      if (middle >= share.begin && middle < share.end) AddFileBytes(share, begin, end);
    }
  }

  void CutAtStretches(const ByteShare& share, const std::vector<GzipStretch>& stretches) {
    for (const auto& [point, begin, end] : stretches) {
      sections_.push_back({share.file, TextSection::kResumed, begin, end,
                           static_cast<double>(end - begin) / FileOf(share).facts.text_bytes,
                           point});
    }
  }

  /// Each thread decodes all text before its own, so the later ones get less to parse.
  void CutStream(const ByteShare& share) {
    const TextFile& file = FileOf(share);
    const double decay = 1 - (file.codec != nullptr ? file.codec->decoding_share : 0.5);
    const int64_t cuts =
        decay < 0.5 ? 1 : std::clamp<int64_t>(ThreadsFor(file), 1, kThreadsForIndex);
    const auto part_before = [&](int64_t cut) {
      return (1 - std::pow(decay, cut)) / (1 - std::pow(decay, cuts));
    };
    const int64_t data_bytes = std::max(cuts, file.facts.text_bytes - file.facts.data_offset);
    const auto bound = [&](int64_t cut) -> int64_t {
      if (cut == 0 || cut == cuts) return cut == 0 ? 0 : kToTheEnd;
      return file.facts.data_offset + cut + std::llround(part_before(cut) * data_bytes);
    };
    for (int64_t cut = 0; cut < cuts; ++cut) {
      const int64_t place = file.facts.size * (2 * cut + 1) / (2 * cuts);
      if (place < share.begin || place >= share.end) continue;
      sections_.push_back({share.file, TextSection::kTextBytes, bound(cut), bound(cut + 1),
                           part_before(cut + 1) - part_before(cut)});
    }
  }

  /// Collective. Finds the entries of sections from the surveys of those before them.
  void Survey() {
    std::vector<LineSurvey> surveys(sections_.size());
    for (TextSection& section : sections_) {
      section.is_surveyed = NeedsSurvey(table_.files.at(section.file));
    }
    ForEachSection(context_, table_, sections_, [&](int64_t i) {
      if (sections_[i].is_surveyed && sections_[i].end != kToTheEnd) {
        surveys[i] = SectionReader(context_, table_, sections_[i]).Survey();
      }
    });
    std::map<int, LineSurvey> by_file;
    for (size_t i = 0; i < sections_.size(); ++i) {
      if (sections_[i].begin == 0 && sections_[i].end == kToTheEnd) continue;
      LineSurvey& survey = by_file[sections_[i].file];
      survey = survey.Then(surveys[i]);
    }
    std::map<int, std::string> own;
    for (const auto& [file, survey] : by_file) own[file] = NoteOf(survey);
    std::map<int, LineSurvey> before;
    for (const auto& [file, notes] : ExchangeByFile(context_.comm, own)) {
      for (const std::string& note : notes.before()) {
        before[file] = before[file].Then(Load<LineSurvey>(note.data()));
      }
    }
    for (size_t i = 0; i < sections_.size(); ++i) {
      TextSection& section = sections_[i];
      if (!section.is_surveyed && section.begin > 0) continue;
      LineSurvey& so_far = before[section.file];
      section.entry = so_far.After({table_.files.at(section.file).facts.lines_before});
      so_far = so_far.Then(surveys[i]);
    }
  }

  RankContext& context_;
  const TextTable& table_;
  const std::vector<ByteShare>& shares_;
  int64_t least_bytes_;  // Of a section.
  int64_t threads_;      // Of all ranks that have a share.
  int64_t total_bytes_;  // Of text.
  bool is_cut_by_bytes_;
  std::vector<TextSection> sections_;
};

}  // namespace

std::vector<TextSection> PlanSections(RankContext& context, const TextTable& table,
                                      const std::vector<ByteShare>& shares) {
  return Planner(context, table, shares).Plan();
}

void ForEachSection(RankContext& context, const TextTable& table,
                    const std::vector<TextSection>& sections,
                    const std::function<void(int64_t)>& action) {
  context.ForEachTask(sections.size(), [&](int64_t i) {
    ReadingFile(table.files.at(sections[i].file).path, [&] { action(i); });
  });
}

}  // namespace riffle
