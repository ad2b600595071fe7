#include "io/text/text_scan.h"

#include <cmath>
#include <mutex>

#include "base/error.h"
#include "io/file_exchange.h"
#include "io/text/section_plan.h"

namespace riffle {
namespace {

/// Verifies any member that starts in `first` and ends in `second`.
ChecksumShare Then(ChecksumShare first, const ChecksumShare& second, CombineChecksums combine) {
  const CountedChecksum joined = combine(first.stored ? first.tail : first.head, second.head);
  if (first.stored && second.stored) VerifyChecksum(joined, *second.stored);
  first.SetOpenPart(joined);
  if (!second.stored) return first;
  first.EndMember(joined, *second.stored);
  first.tail = second.tail;
  return first;
}

class TextShare final : public TableFile {
 public:
  TextShare(RankContext& context, std::shared_ptr<const TextTable> table, int file,
            std::vector<TextSection> sections)
      : context_(context),
        table_(std::move(table)),
        file_(table_->files.at(file)),
        places_(table_->ColumnsOf(file_)),
        parts_(std::move(sections)),
        checksums_(parts_.size()) {
    schema_ = table_->SchemaOf(places_);
    const Extent whole = table_->ExtentOf(file_);
    for (const TextSection& part : parts_) {
      sections_.push_back({std::max<int64_t>(1, std::llround(whole.rows * part.share)),
                           std::llround(whole.bytes * part.share)});
    }
  }

  void Read(int section, RowRange /*rows*/, std::span<const int> columns, const Tuning& /*tuning*/,
            const BatchSink& sink) const override {
    std::vector<int> wanted(columns.size());
    std::ranges::transform(columns, wanted.begin(), [&](int column) { return places_[column]; });
    if (File::OpenToRead(file_.path).Size() != file_.facts.size) {
      Fail("it changed after its columns were read");
    }
    SectionReader reader(context_, *table_, parts_[section]);
    reader.Read(wanted, sink);
    Keep(section, reader);
  }

  int64_t BytesOf(int section, int column) const override {
    return std::llround(sections_[section].rows *
                        table_->RowBytesOf(table_->columns[places_[column]]));
  }

  /// Whether a checksum spans sections, so that no one reader can verify it.
  bool has_shared_checksum() const {
    return file_.codec != nullptr && std::ranges::any_of(parts_, [&](const TextSection& part) {
             return part.kind == TextSection::kResumed ||
                    (file_.codec == &Bzip2Codec() && part.kind == TextSection::kFileBytes &&
                     (part.begin > 0 || part.end < kToTheEnd));
           });
  }

  /// Those of the sections that have not been read to their end.
  std::vector<int> unread() const {
    std::vector<int> sections;
    for (int i = 0; i < parts_.size(); ++i) {
      if (!checksums_[i]) sections.push_back(i);
    }
    return sections;
  }

  void ReadForChecksum(int section) const {
    SectionReader reader(context_, *table_, parts_[section]);
    reader.Survey();
    Keep(section, reader);
  }

  ChecksumShare JoinChecksums() const {
    ChecksumShare joined;
    for (const auto& share : checksums_) joined = Then(joined, *share, file_.codec->combine);
    return joined;
  }

  const TextFile& file() const { return file_; }

 private:
  void Keep(int section, SectionReader& reader) const {
    const ChecksumShare share = reader.FinishChecksums();
    const std::lock_guard lock(mutex_);
    checksums_[section] = share;
  }

  RankContext& context_;
  std::shared_ptr<const TextTable> table_;
  const TextFile& file_;
  std::vector<int> places_;  // In the table, of the schema's columns.
  std::vector<TextSection> parts_;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<ChecksumShare>> checksums_;
};

using Shares = std::map<int, std::shared_ptr<const TextShare>>;

/// Collective. Verifies the checksums once all sections have been read, and then forgets the files.
void VerifySharedChecksums(RankContext& context, Shares& shares) {
  std::vector<std::pair<const TextShare*, int>> unread;
  size_t sections = 0;
  for (const auto& [file, share] : shares) {
    for (const int section : share->unread()) unread.emplace_back(share.get(), section);
    sections += share->sections().size();
  }
  if (context.comm.Any(!unread.empty())) {
    // A stage that was resumed has rows of sections that this process never read.
    if (context.checkpoint == nullptr || !context.comm.Any(unread.size() < sections)) return;
    context.ForEachTask(unread.size(), [&](int64_t i) {
      const auto& [share, section] = unread[i];
      ReadingFile(share->file().path, [&] { share->ReadForChecksum(section); });
    });
  }
  std::map<int, std::string> own;
  for (const auto& [file, share] : shares) {
    ReadingFile(share->file().path, [&] { own[file] = NoteOf(share->JoinChecksums()); });
  }
  for (const auto& [file, notes] : ExchangeByFile(context.comm, own)) {
    const TextFile& text = shares.at(file)->file();
    ChecksumShare joined{.stored = CountedChecksum{}};  // A member starts with the file.
    ReadingFile(text.path, [&] {
      for (const std::string& note : notes.notes) {
        joined = Then(joined, Load<ChecksumShare>(note.data()), text.codec->combine);
      }
    });
  }
  shares.clear();
}

}  // namespace

std::map<int, std::shared_ptr<const TableFile>> OpenTextShares(
    RankContext& context, const Dataset& dataset, const std::vector<SizedPiece>& share) {
  if (!dataset.text) return {};
  std::vector<ByteShare> bytes;
  std::map<int, std::vector<TextSection>> sections;
  for (const SizedPiece& sized : share) {
    const auto& [file, rows] = sized.piece;
    const auto found = dataset.text->files.find(file);
    if (found == dataset.text->files.end()) continue;
    const TextFile::Facts& facts = found->second.facts;
    const auto byte_of = [&](__int128 row) {
      return static_cast<int64_t>(row * facts.size / facts.rows);
    };
    if (byte_of(rows.begin) < byte_of(rows.end)) {
      bytes.push_back({file, byte_of(rows.begin), byte_of(rows.end)});
    }
    sections[file];
  }
  for (TextSection& section : PlanSections(context, *dataset.text, bytes)) {
    sections[section.file].push_back(std::move(section));
  }
  std::map<int, std::shared_ptr<const TableFile>> opened;
  Shares to_verify;
  for (auto& [file, parts] : sections) {
    const auto text = std::make_shared<TextShare>(context, dataset.text, file, std::move(parts));
    opened[file] = text;
    if (text->has_shared_checksum()) to_verify[file] = text;
  }
  if (context.comm.Any(!to_verify.empty())) {
    context.stage_checks.emplace_back(
        [&context, to_verify]() mutable { VerifySharedChecksums(context, to_verify); });
  }
  return opened;
}

}  // namespace riffle
