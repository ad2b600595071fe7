#include "exec/write_progress.h"

#include "base/archive.h"
#include "base/error.h"
#include "comm/early_stop.h"
#include "exec/saved_stages.h"

namespace riffle {
namespace {

struct Manifest {
  static void Fields(auto& self, auto visit) { visit(self.layout, self.lanes); }

  uint64_t layout = 0;
  std::vector<std::vector<WrittenLane>> lanes;  // For each rank.
};

std::vector<const WrittenFile*> FilesOf(const std::vector<WrittenLane>& lanes) {
  std::vector<const WrittenFile*> files;
  for (const WrittenLane& lane : lanes) {
    for (const WrittenFile& file : lane.files) files.push_back(&file);
  }
  return files;
}

bool IsIntact(const WrittenFile& written) {
  try {
    const File file = File::OpenToRead(written.path);
    return file.Size() == written.bytes && Checksum::Of(file, 0, written.bytes) == written.checksum;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

WriteProgress::WriteProgress(Stages& stages, const Plan& plan, const Pipeline& pipeline,
                             StagedOutput& staged, std::string_view label)
    : context_(stages.context()),
      saved_(*stages.saved()),
      staged_(staged),
      folder_(saved_.FolderOf(plan, fmt::format("write {}", label))),
      layout_(saved_.LayoutOf(pipeline)),
      splits_(std::ssize(pipeline.source->splits())) {
  const bool is_found = saved_.Restore(folder_, [&](std::string_view bytes) {
    auto manifest = Unarchive<Manifest>(bytes);
    if (manifest.layout != layout_) {
      if (context_.comm.is_root()) Warn(kOtherLayoutWarning);
      return;
    }
    earlier_ = std::move(manifest.lanes[context_.comm.rank()]);
    const std::vector<const WrittenFile*> files = FilesOf(earlier_);
    std::atomic<const WrittenFile*> damaged = nullptr;
    context_.ForEachTask(std::ssize(files), [&](int64_t i) {
      if (!IsIntact(*files[i])) damaged = files[i];
    });
    if (damaged != nullptr) Fail("{} is not as it was written", damaged.load()->path);
  });
  if (!is_found) earlier_.clear();
}

void WriteProgress::Add(WrittenLane lane) {
  const std::lock_guard lock(mutex_);
  if (lane.end_split > lane.first_split) added_.push_back(std::move(lane));
}

void WriteProgress::Sync() const {
  const std::vector<const WrittenFile*> files = FilesOf(added_);
  context_.ForEachTask(std::ssize(files),
                       [&](int64_t i) { File::OpenToRead(files[i]->path).Sync(); });
}

void WriteProgress::StopIfUnfinished() {
  std::vector<WrittenLane> lanes = earlier_;
  lanes.append_range(added_);
  int64_t written = 0;
  for (const WrittenLane& lane : lanes) written += lane.end_split - lane.first_split;
  if (!context_.comm.Any(written < splits_)) return;

  Sync();
  std::ranges::sort(lanes, {}, &WrittenLane::first_split);
  Manifest manifest{layout_};
  for (const std::string& bytes : context_.comm.Gather(Archive(lanes))) {
    manifest.lanes.push_back(Unarchive<std::vector<WrittenLane>>(bytes));
  }
  staged_.Keep();
  saved_.Commit(folder_, Archive(manifest));
  early_stop::Throw();
}

LaneFile::LaneFile(const fs::path& path, const std::string& name, Care care)
    : path_(path), file_(File::OpenToWrite(path, name)), care_(care) {}

void LaneFile::Append(std::string_view bytes) {
  constexpr int64_t kSyncBytes = 8 * kMiB;
  file_.Append(bytes);
  bytes_ += std::ssize(bytes);
  if (care_ != kNone) checksum_.Add(bytes);
  if (care_ != kChecksumAndSync || bytes_ - syncing_bytes_ < kSyncBytes) return;
  file_.StartSync(syncing_bytes_, kSyncBytes);
  syncing_bytes_ += kSyncBytes;
}

WrittenFile LaneFile::Close() {
  if (care_ == kChecksumAndSync) file_.StartSync(syncing_bytes_, bytes_ - syncing_bytes_);
  file_.Close();
  return {.path = path_, .bytes = bytes_, .checksum = checksum_.value()};
}

}  // namespace riffle
