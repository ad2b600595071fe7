#include "io/checkpoint.h"

#include <algorithm>
#include <chrono>
#include <random>

#include "base/archive.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "base/hash.h"
#include "base/record_file.h"
#include "comm/early_stop.h"
#include "comm/launcher.h"
#include "io/staged_output.h"

namespace riffle {

Checkpoint::Origin Checkpoint::Origin::Now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {now / std::chrono::microseconds(1), std::random_device()()};
}

Checkpoint::Checkpoint(Communicator& comm, const fs::path& parent, const std::string& command)
    : comm_(comm) {
  if (comm.is_root()) {
    path_ = folder_.emplace(parent, command, /*locks=*/!launcher::IsSupervised()).path();
    for (const fs::path& other : folder_->Abandoned()) {
      Warn(fmt::format("ignoring the checkpoint {}: it is from another command, with another plan",
                       (parent / other.filename()).native()));
    }
    Load();
    CheckOutputs();
    CheckInputs();
    fs::create_directory(scratch_folder());
  }
  path_ = comm.Broadcast(path_.native());
  if (!fs::exists(path_)) {
    Fail("the checkpoint folder {} is not on a file system that all ranks share", parent.native());
  }
  ShareState();
  early_stop::FollowSlurmDeadline();
}

void Checkpoint::Load() {
  bool has_origin = false;
  try {
    const std::optional<std::string> job = ReadRecord(path_ / "job");
    if (!job) return DropFrom(0, folder_->holds_work() ? "it is incomplete" : "");
    origin_ = Unarchive<Origin>(*job);
    has_origin = true;
    while (const std::optional<std::string> record = ReadRecord(PathOf(statements_.size()))) {
      statements_.push_back(Unarchive<Statement>(*record));
    }
  } catch (const Error& error) {
    return DropFrom(has_origin ? statements_.size() : 0, error.what());
  }
  if (!folder_->holds_work()) return DropFrom(0, "");
  if (statements_.empty() || statements_.back().is_done) return;
  // The last run may have been killed between committing its output and recording that.
  Statement& last = statements_.back();
  if (!last.staging.empty() && StagedOutput::Recover(last.staging, last.target)) {
    last.is_done = true;
    Save(statements_.size() - 1);
  }
}

/// Outputs that were deleted are written again, unless that would repeat a later write.
void Checkpoint::CheckOutputs() {
  std::optional<size_t> first_gone;
  for (size_t number = statements_.size(); number-- > 0;) {
    const Statement& statement = statements_[number];
    if (!statement.is_done || statement.target.empty()) continue;
    if (fs::exists(statement.target)) break;
    first_gone = number;
  }
  if (first_gone) DropFrom(*first_gone, statements_[*first_gone].target + " has been deleted");
}

void Checkpoint::CheckInputs() {
  std::vector<fs::path> own_outputs;
  for (const Statement& statement : statements_) {
    if (!statement.is_done || statement.target.empty()) continue;
    own_outputs.emplace_back(statement.target);
    StagedOutput::Sweep(statement.target, path_);
  }
  for (size_t number = 0; number < statements_.size(); ++number) {
    const bool is_done = statements_[number].is_done;
    for (const InputStamps& input : statements_[number].inputs) {
      // A later statement may have dropped or replaced what a finished one read.
      const auto change =
          input.FindChange(is_done ? own_outputs : std::vector<fs::path>(), is_done);
      if (change) return DropFrom(number, "its input differs: " + *change);
    }
  }
}

void Checkpoint::DropFrom(size_t number, std::string_view reason) {
  if (!reason.empty()) {
    Warn(fmt::format("ignoring the checkpoint{}: {}",
                     number == 0 ? "" : fmt::format(" after its first {} result(s)", number),
                     reason));
  }
  ClearScratch();
  size_t end = number + 1;
  while (fs::exists(PathOf(end))) ++end;
  while (end > number) fs::remove(PathOf(--end));
  statements_.resize(number);
  if (number > 0) return;
  fs::remove(path_ / "holds-work");
  origin_ = Origin::Now();
  WriteRecord(path_ / "job", Archive(origin_));
}

void Checkpoint::ClearScratch() const {
  std::error_code ignored;  // NFS cannot remove a folder whose files are still open.
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch_folder(), ignored)) {
    if (!IsLeased(entry.path())) fs::remove_all(entry.path(), ignored);
  }
}

Owner Checkpoint::Lease(const fs::path& path) {
  Owner lease = leases_[path].lock();
  if (!lease) leases_[path] = lease = std::make_shared<char>();
  return lease;
}

bool Checkpoint::IsLeased(const fs::path& path) const {
  const auto found = leases_.find(path);
  return found != leases_.end() && !found->second.expired();
}

fs::path Checkpoint::PathOf(size_t number) const {
  return path_ / fmt::format("statement-{}", number);
}

void Checkpoint::Save(size_t number) const {
  WriteRecord(PathOf(number), Archive(statements_[number]));
}

void Checkpoint::ShareState() {
  origin_ = Unarchive<Origin>(comm_.Broadcast(Archive(origin_)));
  has_finished_statements_ = comm_.Any(!statements_.empty() && statements_[0].is_done);
}

void Checkpoint::DropOtherPlan() {
  DropFrom(current_, has_begun_any_ ? "" : "it is from another plan");
}

void Checkpoint::Expect(std::string_view script) {
  scripts_.push_back(HashText(script));
  if (current_ < statements_.size() &&
      std::ranges::mismatch(scripts_, statements_[current_].scripts).in1 != scripts_.end()) {
    DropOtherPlan();
  }
  ShareState();
}

bool Checkpoint::Begin(std::string_view label) {
  const bool is_done = comm_.Any(comm_.is_root() && !BeginOnRoot(HashText(label)));
  if (is_done) {
    ++current_;
    return false;
  }
  if (std::exchange(has_begun_any_, true) && early_stop::IsRequested()) early_stop::Throw();
  is_running_ = true;
  return true;
}

bool Checkpoint::BeginOnRoot(uint64_t label) {
  if (current_ < statements_.size() && statements_[current_].label != label) DropOtherPlan();
  if (current_ == statements_.size()) {
    statements_.push_back({scripts_, label});
    Save(current_);  // Even if it reads no file, its stages must be known to be its own.
  }
  const Statement& statement = statements_[current_];
  if (statement.is_done) {
    Warn(fmt::format("an earlier run has already {}, so that is not repeated",
                     statement.is_printing      ? "printed a result"
                     : statement.target.empty() ? "finished a statement"
                                                : "written " + statement.target));
    return false;
  }
  if (statement.is_printing && launcher::IsRelaunch()) {
    Fail(
        "the job was interrupted while it printed rows, which a restart would print again; "
        "write to a file with -o, or run the command again");
  }
  return true;
}

void Checkpoint::End() {
  comm_.Barrier();
  if (comm_.is_root()) {
    NoteDone();
    ClearScratch();
  }
  is_running_ = false;
  ++current_;
  comm_.Barrier();
}

void Checkpoint::Abandon() { is_running_ = false; }

void Checkpoint::NoteInput(const InputStamps& stamps) {
  if (!is_running_) return;
  std::vector<InputStamps>& inputs = statements_[current_].inputs;
  if (std::ranges::contains(inputs, stamps)) return;
  inputs.push_back(stamps);
  Save(current_);
}

void Checkpoint::NoteOutput(const fs::path& target, const fs::path& staging) {
  if (!is_running_) return;
  statements_[current_].target = target;
  statements_[current_].staging = staging;
  NoteWork();
  Save(current_);
}

void Checkpoint::NotePrinting() {
  if (!is_running_ || std::exchange(statements_[current_].is_printing, true)) return;
  NoteWork();
  Save(current_);
}

void Checkpoint::NoteDone() {
  if (!is_running_ || std::exchange(statements_[current_].is_done, true)) return;
  NoteWork();
  Save(current_);
  FaultPoint("statement-done");
}

void Checkpoint::Remove() {
  comm_.Barrier();
  // A supervisor removes it itself, once it knows of the success.
  if (comm_.is_root() && !launcher::IsSupervised()) folder_->Remove();
}

}  // namespace riffle
