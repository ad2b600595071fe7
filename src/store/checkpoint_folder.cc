#include "store/checkpoint_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fault_point.h"
#include "base/hash.h"

namespace riffle {
namespace {

/// The underscore keeps the folder from being taken for data, should it lie in an input.
constexpr std::string_view kPrefix = "_riffle-job-";
constexpr size_t kNameLength = kPrefix.size() + 16;

/// The ranks of a job that was just killed take a moment to go.
constexpr std::chrono::seconds kLockPatience(3);

}  // namespace

fs::path CheckpointFolder::PathFor(const fs::path& parent, const std::string& command) {
  return fs::weakly_canonical(fs::absolute(parent)) /
         fmt::format("{}{:016x}", kPrefix, HashText(command));
}

CheckpointFolder::CheckpointFolder(const fs::path& parent, const std::string& command, bool locks)
    : path_(PathFor(parent, command)) {
  // Another job that ends may remove the parent between the two steps of creating the folder.
  std::error_code error;
  bool has_made_parent = false;
  for (int attempt = 0; attempt < 3 && !fs::is_directory(path_, error); ++attempt) {
    has_made_parent |= fs::create_directories(path_.parent_path(), error);
    // The rows are no more public than they would be in a spill file.
    if (!error && mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) {
      error.assign(errno, std::generic_category());
    }
    if (error && error != std::errc::no_such_file_or_directory) break;
  }
  if (error) Fail("could not use the checkpoint folder {}: {}", parent.native(), error.message());
  if (has_made_parent) File::OpenToWrite(path_ / "made-parent", parent).Close();
  if (!locks || lock_.emplace(path_ / "lock", kLockPatience).is_held()) return;
  Fail("the checkpoint in {} is in use: the same command is already running", parent.native());
}

CheckpointFolder::~CheckpointFolder() {
  if (lock_ && !holds_work()) Remove();
}

void CheckpointFolder::NoteWork() const {
  File::OpenToWrite(path_ / "holds-work", path_ / "holds-work").Close();
}

bool CheckpointFolder::holds_work() const {
  return access((path_ / "holds-work").c_str(), F_OK) == 0;
}

std::vector<fs::path> CheckpointFolder::Abandoned() const {
  std::vector<fs::path> folders;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_.parent_path(), ignored)) {
    const fs::path& folder = entry.path();
    const std::string name = folder.filename();
    if (folder == path_ || !name.starts_with(kPrefix) || name.size() != kNameLength) continue;
    try {
      if (fs::exists(folder / "job") && LockFile(folder / "lock", {}).is_held()) {
        folders.push_back(folder);
      }
    } catch (const std::runtime_error&) {
      continue;  // It is another user's, or has just gone.
    }
  }
  return folders;
}

void CheckpointFolder::Remove() {
  std::error_code ignored;
  const bool owns_parent = fs::exists(path_ / "made-parent", ignored);
  fs::remove_all(path_ / "work", ignored);
  FaultPoint("removing-checkpoint");
  fs::remove(path_ / "job", ignored);  // Without this, what remains means nothing.
  fs::remove_all(path_, ignored);
  lock_.reset();
  rmdir(path_.c_str());  // NFS keeps a file that is open under another name.
  if (owns_parent) rmdir(path_.parent_path().c_str());
}

}  // namespace riffle
