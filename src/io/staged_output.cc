#include "io/staged_output.h"

#include <cstdio>
#include <random>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "base/hash.h"
#include "base/lock_file.h"
#include "base/record_file.h"
#include "io/checkpoint.h"
#include "io/output_keeper.h"

namespace riffle {
namespace {

constexpr std::chrono::minutes kCommitPatience(10);

/// Written just before the swap. Once `new` is no longer this inode, the swap has happened.
struct Journal {
  uint64_t inode;
  uint64_t job;
};

bool Rename(const fs::path& from, const fs::path& to, unsigned flags) {
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0;
}

uint64_t InodeOf(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

fs::path PlaceOf(const fs::path& name, std::error_code& error) {
  const fs::path place = fs::weakly_canonical(fs::absolute(name), error);
  return place.has_filename() ? place : place.parent_path();
}

std::string PrefixFor(const fs::path& place) {
  return fmt::format(".riffle-{:016x}-", HashText(place.filename().native()));
}

fs::path CommitLockFor(const fs::path& place) {
  return place.parent_path() / (PrefixFor(place) + "commit");
}

/// Also clears away the lock of a job that was killed as it committed.
std::vector<fs::path> StagingFoldersOf(const fs::path& place) {
  std::vector<fs::path> folders;
  std::error_code ignored;
  if (access(CommitLockFor(place).c_str(), W_OK) == 0) {
    const LockFile removed(CommitLockFor(place), {});
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(place.parent_path(), ignored)) {
    const bool is_ours = entry.path().filename().native().starts_with(PrefixFor(place));
    if (is_ours && entry.is_directory(ignored)) folders.push_back(entry.path());
  }
  return folders;
}

/// The checkpoint that the staging folder belongs to, or an empty path.
fs::path OwnerOf(const fs::path& staging) {
  try {
    return ReadRecord(staging / "owner").value_or("");
  } catch (const std::runtime_error&) {
    return {};
  }
}

std::optional<Journal> JournalIfCommitted(const fs::path& staging) {
  try {
    const std::optional<std::string> record = ReadRecord(staging / "journal");
    if (!record) return std::nullopt;
    const auto journal = Unarchive<Journal>(*record);
    return InodeOf(staging / "new") != journal.inode ? std::optional(journal) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // It never reached the disk.
  }
}

/// The journal goes first if it is void, and otherwise last.
void RemoveStaging(const fs::path& staging) {
  std::error_code ignored;
  if (!JournalIfCommitted(staging)) fs::remove(staging / "journal", ignored);
  fs::remove_all(staging / "new", ignored);
  fs::remove_all(staging / "old", ignored);
  FaultPoint("removing-staging");
  fs::remove(staging / "journal", ignored);
  fs::remove_all(staging, ignored);
}

bool IsAbandoned(const fs::path& staging) {
  try {
    if (!fs::exists(staging / "lock")) return false;
    const File lock = File::OpenToWrite(staging / "lock", staging);
    return flock(lock.descriptor(), LOCK_EX | LOCK_NB) == 0;
  } catch (const std::runtime_error&) {
    return false;  // It is another user's.
  }
}

}  // namespace

StagedOutput::StagedOutput(RankContext& context, OutputTarget target)
    : comm_(context.comm),
      checkpoint_(context.checkpoint),
      target_(std::move(target)),
      column_check_(context, target_) {
  if (comm_.is_root()) Prepare();
  staging_ = comm_.Broadcast(staging_.native());
  joins_rows_ = comm_.Any(joins_rows_);
  if (comm_.is_root() || !is_needed()) return;
  litter_.emplace(staging_);  // The root may be the rank that gets killed.
  if (!fs::exists(staging_)) {
    Fail("{} is not on a file system that all ranks share", target_.name.native());
  }
}

void StagedOutput::Prepare() {
  const std::string& name = target_.name.native();
  const Owner kept = target_.keeper != nullptr ? target_.keeper->Lock() : nullptr;
  if (target_.keeper != nullptr && !kept) return;
  std::error_code error;
  place_ = PlaceOf(name, error);
  if (!error) fs::create_directories(place_.parent_path(), error);
  if (error) Fail("could not create {}: {}", name, error.message());
  if (checkpoint_ != nullptr && IsWithin(checkpoint_->path(), place_)) {
    Fail<UsageError>("--checkpoint must not lie inside the output {}", name);
  }
  if (SweepAbandoned()) {
    return Warn(fmt::format("a run that was killed has already appended these rows to {}", name));
  }
  {
    std::optional<LockFile> turn;  // Another job's commit would pull the folder away mid-listing.
    if (merges()) turn.emplace(CommitLockFor(place_), kCommitPatience);
    if (!CheckTarget()) return;
    if (joins_rows_ && target_.keeper == nullptr) column_check_.OfTarget(place_);
  }

  staging_ =
      place_.parent_path() / fmt::format("{}{:08x}", PrefixFor(place_), std::random_device()());
  litter_.emplace(staging_);
  if (mkdir(staging_.c_str(), 0777) != 0) FailWithErrno("create", name);
  lock_.emplace(File::OpenToWrite(staging_ / "locking", name));
  // Where locks do not work, the folder never gets a lock file and is never swept.
  if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) == 0) {
    Rename(staging_ / "locking", staging_ / "lock", 0);
  }
  if (checkpoint_ != nullptr) WriteRecord(staging_ / "owner", checkpoint_->path().native());
  if (target_.is_folder && mkdir(path().c_str(), 0777) != 0) FailWithErrno("create", name);
}

bool StagedOutput::merges() const {
  return target_.mode == SaveMode::kAppend ||
         (target_.mode == SaveMode::kOverwritePartitions && !target_.keys.empty());
}

/// Returns whether there is anything to do.
bool StagedOutput::CheckTarget() {
  const std::string& name = target_.name.native();
  const fs::file_status status = fs::symlink_status(place_);
  if (!fs::exists(status)) return true;
  if (target_.mode == SaveMode::kIgnore) return false;
  if (target_.mode == SaveMode::kError) {
    Fail("{} already exists; pass --mode overwrite to replace it", name);
  }
  if (merges()) {
    if (!target_.is_folder || !fs::is_directory(status)) {
      Fail("cannot add rows to {}: only a folder of parts can take more, not one file", name);
    }
    joins_rows_ = CheckTakesParts(place_, target_);
  } else if (fs::is_directory(status)) {
    CheckHoldsOnlyTable(place_, name);
  } else if (!fs::is_regular_file(status) || (target_.is_folder && !IsTableFile(place_))) {
    Fail("will not overwrite {}: it is not a table", name);
  }
  return true;
}

bool StagedOutput::Recover(const fs::path& staging, const fs::path& target) {
  if (JournalIfCommitted(staging)) return true;
  if (fs::exists(staging / "old") && !fs::exists(target)) fs::rename(staging / "old", target);
  return false;
}

/// Returns whether a job like this one was killed after it had appended, and before it could end.
bool StagedOutput::SweepAbandoned() const {
  bool has_appended = false;
  for (const fs::path& folder : StagingFoldersOf(place_)) {
    const fs::path owner = OwnerOf(folder);
    std::error_code ignored;
    if (checkpoint_ != nullptr && owner == checkpoint_->path()) {
      if (fs::exists(folder / "kept")) continue;
    } else if (!IsAbandoned(folder)) {
      continue;
    }
    const bool is_committed = Recover(folder, place_);
    const bool is_awaited = !owner.empty() && fs::exists(owner, ignored) &&
                            (checkpoint_ == nullptr || owner != checkpoint_->path());
    if (is_awaited && (is_committed || fs::exists(folder / "kept"))) continue;
    if (is_committed && target_.mode == SaveMode::kAppend) {
      const Journal journal = JournalIfCommitted(folder).value_or(Journal());
      has_appended |= journal.job == target_.job && journal.inode == InodeOf(place_);
    }
    RemoveStaging(folder);
  }
  return has_appended;
}

bool StagedOutput::IsBeingWritten(const fs::path& target) {
  std::error_code ignored;
  return !StagingFoldersOf(PlaceOf(target, ignored)).empty();
}

void StagedOutput::Restore(const fs::path& target, bool clears) {
  std::error_code ignored;
  const fs::path place = PlaceOf(target, ignored);
  for (const fs::path& folder : StagingFoldersOf(place)) {
    Recover(folder, place);
    if (clears && OwnerOf(folder).empty() && IsAbandoned(folder)) RemoveStaging(folder);
  }
}

void StagedOutput::Sweep(const fs::path& target, const fs::path& checkpoint) {
  for (const fs::path& folder : StagingFoldersOf(target)) {
    if (OwnerOf(folder) == checkpoint) RemoveStaging(folder);
  }
}

void StagedOutput::Keep() {
  litter_->Keep();
  if (comm_.is_root()) File::OpenToWrite(staging_ / "kept", target_.name).Close();
  comm_.Barrier();
}

void StagedOutput::Commit() {
  comm_.Barrier();
  if (!comm_.is_root()) litter_->Keep();
  comm_.Barrier();
  if (!comm_.is_root()) return;
  FaultPoint("output-written");
  CommitOnRoot();
  // While it is locked, or an equal append would take the journal for that of a killed run.
  RemoveStaging(staging_);
  lock_.reset();
  std::error_code ignored;
  fs::remove_all(staging_, ignored);  // NFS kept the open lock file under another name.
  if (checkpoint_ != nullptr) Sweep(place_, checkpoint_->path());
}

void StagedOutput::CommitOnRoot() {
  const bool is_durable = checkpoint_ != nullptr;
  if (target_.is_folder) File::OpenToWrite(path() / "_SUCCESS", target_.name / "_SUCCESS").Close();
  OutputKeeper* keeper = target_.keeper;
  const Owner kept = keeper != nullptr ? keeper->Lock() : nullptr;
  if (keeper != nullptr && !kept) return;
  // Two jobs that merged at once would each leave out the other's parts.
  const LockFile turn(CommitLockFor(place_), kCommitPatience);
  if (!turn.is_held()) Fail("another job is stuck while it commits {}", target_.name.native());
  if (!CheckTarget()) return;  // Again: the job may have run for hours.
  if (joins_rows_ && target_.keeper == nullptr) column_check_.OfParts(place_, path());

  std::optional<TableMerge> merge;
  if (merges() && fs::exists(place_)) merge.emplace(place_, path(), target_);
  if (keeper != nullptr) keeper->BeforeSwap(path());
  if (is_durable) {
    SyncFoldersBelow(staging_);
    checkpoint_->NoteOutput(place_, staging_);
  }
  litter_->Keep();  // From here on, what is in the folder tells the next run what happened.
  try {
    if (is_durable || keeper != nullptr || target_.mode == SaveMode::kAppend) {
      WriteRecord(staging_ / "journal", Archive(Journal{InodeOf(path()), target_.job}), is_durable);
    }
    SwapIn();
  } catch (const std::exception&) {
    if (!Recover(staging_, place_)) RemoveStaging(staging_);
    throw;
  }
  FaultPoint("output-swapped");
  if (keeper != nullptr) keeper->AfterSwap();
  if (merge) merge->RescueLatecomers(fs::exists(path()) ? path() : staging_ / "old");
  if (!is_durable) return;
  SyncFolder(place_.parent_path());
  checkpoint_->NoteDone();
}

void StagedOutput::SwapIn() {
  const bool replaces = fs::exists(place_);
  if (replaces) {
    // Whoever could not read the old output must not gain the new one.
    const fs::file_status old = fs::status(place_);
    if (fs::is_directory(old) == target_.is_folder) CopyAccess(place_, path());
  }
  if (Rename(path(), place_, replaces ? RENAME_EXCHANGE : RENAME_NOREPLACE)) return;
  if (errno != EINVAL && errno != ENOSYS) FailWithErrno("create", target_.name.native());

  // NFS and Lustre only have the plain rename, which cannot replace a folder.
  if (replaces && (target_.is_folder || fs::is_directory(place_))) {
    if (!Rename(place_, staging_ / "old", 0)) FailWithErrno("replace", target_.name.native());
    FaultPoint("output-moved-aside");
  }
  if (!Rename(path(), place_, 0)) FailWithErrno("create", target_.name.native());
}

}  // namespace riffle
