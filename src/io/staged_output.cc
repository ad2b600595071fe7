#include "io/staged_output.h"

#include <cstdio>
#include <random>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/hash.h"
#include "io/formats.h"
#include "io/hive_path.h"

namespace riffle {
namespace {

bool IsTableFile(const fs::path& path) {
  const std::string name = path.filename();
  const bool is_marker = name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" ||
                         (name.starts_with('.') && name.ends_with(".crc"));
  return is_marker || FormatByExtension(path) != nullptr;
}

void CheckHoldsOnlyTable(const fs::path& folder, const fs::path& name) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const bool belongs = entry.is_directory()
                             ? ParseFolderName(entry.path().filename().native()).has_value()
                             : IsTableFile(entry.path());
    if (!belongs) {
      Fail("will not overwrite {}: it holds {}, which is not part of a table", name.native(),
           entry.path().lexically_relative(folder).native());
    }
  }
}

bool Rename(const fs::path& from, const fs::path& to, unsigned flags) {
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0;
}

}  // namespace

StagedOutput::StagedOutput(Communicator& comm, const fs::path& target, bool is_folder,
                           bool overwrite)
    : comm_(comm), name_(target), is_folder_(is_folder), overwrite_(overwrite) {
  if (comm.is_root()) Prepare();
  staging_ = comm.Broadcast(staging_.native());
  if (comm.is_root()) return;
  litter_.emplace(staging_);  // The root may be the rank that gets killed.
  if (!fs::exists(staging_)) {
    Fail("{} is not on a file system that all ranks share", name_.native());
  }
}

void StagedOutput::Prepare() {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(name_), error);
  if (!target_.has_filename()) target_ = target_.parent_path();
  if (!error) fs::create_directories(target_.parent_path(), error);
  if (error) Fail("could not create {}: {}", name_.native(), error.message());

  const std::string prefix = fmt::format(".riffle-{:016x}-", HashText(target_.filename().native()));
  SweepAbandoned(prefix);
  CheckTarget();
  staging_ = target_.parent_path() / fmt::format("{}{:08x}", prefix, std::random_device()());
  litter_.emplace(staging_);
  if (mkdir(staging_.c_str(), 0777) != 0) FailWithErrno("create", name_.native());
  lock_.emplace(File::OpenToWrite(staging_ / "locking", name_));
  // Where locks do not work, the folder never gets a lock file and is never swept.
  if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) == 0) {
    Rename(staging_ / "locking", staging_ / "lock", 0);
  }
  if (is_folder_ && mkdir(path().c_str(), 0777) != 0) FailWithErrno("create", name_.native());
}

void StagedOutput::CheckTarget() const {
  const fs::file_status status = fs::symlink_status(target_);
  if (!fs::exists(status)) return;
  if (!overwrite_) Fail("{} already exists; pass --mode overwrite to replace it", name_.native());
  if (fs::is_directory(status)) return CheckHoldsOnlyTable(target_, name_);
  if (!fs::is_regular_file(status) || (is_folder_ && !IsTableFile(target_))) {
    Fail("will not overwrite {}: it is not a table", name_.native());
  }
}

void StagedOutput::SweepAbandoned(const std::string& prefix) const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(target_.parent_path(), ignored)) {
    const fs::path& folder = entry.path();
    if (!folder.filename().native().starts_with(prefix)) continue;
    try {
      if (!fs::exists(folder / "lock", ignored)) continue;
      const File lock = File::OpenToWrite(folder / "lock", folder);
      if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) continue;
    } catch (const Error&) {
      continue;  // It is another user's.
    }
    // A job that was killed between two renames left the old output here.
    if (fs::exists(folder / "old") && !fs::exists(target_)) fs::rename(folder / "old", target_);
    fs::remove_all(folder, ignored);
  }
}

void StagedOutput::Commit() {
  comm_.Barrier();
  if (!comm_.is_root()) litter_->Keep();
  comm_.Barrier();
  if (!comm_.is_root()) return;
  if (is_folder_) File::OpenToWrite(path() / "_SUCCESS", name_ / "_SUCCESS").Close();
  CheckTarget();  // Again: the job may have run for hours.
  SwapIn();
  lock_.reset();
  litter_.reset();
}

void StagedOutput::SwapIn() {
  const bool replaces = fs::exists(target_);
  if (replaces) {
    // Whoever could not read the old output must not gain the new one.
    const fs::file_status old = fs::status(target_);
    if (fs::is_directory(old) == is_folder_) fs::permissions(path(), old.permissions());
  }
  if (Rename(path(), target_, replaces ? RENAME_EXCHANGE : RENAME_NOREPLACE)) return;
  if (errno != EINVAL && errno != ENOSYS) FailWithErrno("create", name_.native());

  // NFS and Lustre only have the plain rename, which cannot replace a folder.
  const fs::path old = staging_ / "old";
  const bool moves_old = replaces && (is_folder_ || fs::is_directory(target_));
  litter_->Keep();
  if ((moves_old && !Rename(target_, old, 0)) || !Rename(path(), target_, 0)) {
    const int cause = errno;
    if (!fs::exists(old) || Rename(old, target_, 0)) litter_.emplace(staging_);
    errno = cause;
    FailWithErrno("create", name_.native());
  }
  litter_.emplace(staging_);
}

}  // namespace riffle
