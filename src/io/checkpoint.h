#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.h"
#include "io/input_stamps.h"
#include "store/checkpoint_folder.h"

namespace riffle {

/// How far a command has got, as a row of statements that each write or print once. Only the
/// statement that is running has stages. The root alone reads and writes the records.
class Checkpoint {
 public:
  /// What must be the same in all runs of a command.
  struct Origin {
    static Origin Now();

    int64_t start_micros;
    uint64_t seed;
  };

  /// Collective. Drops, with a warning, what is damaged or was made from inputs that have changed.
  Checkpoint(Communicator& comm, const fs::path& parent, const std::string& command);

  const fs::path& path() const { return path_; }
  const Origin& origin() const { return origin_; }

  /// For the running statement's files. All ranks and runs share it until the statement is done.
  fs::path scratch_folder() const { return path_ / "work"; }

  /// Keeps something in the scratch folder beyond its statement, until the result goes.
  Owner Lease(const fs::path& path);
  bool IsLeased(const fs::path& path) const;

  /// Collective. A script begins; what is left of another is dropped.
  void Expect(std::string_view script);

  /// Collective. False if an earlier run finished the statement; otherwise it is now running.
  bool Begin(std::string_view label);
  bool is_running() const { return is_running_; }
  void End();      ///< Collective.
  void Abandon();  ///< After a failure, which leaves the statement's stages for the next try.

  /// Whether an earlier run finished any statement.
  bool has_finished_statements() const { return has_finished_statements_; }

  /// Collective. Whether an earlier run got further than this one has.
  bool IsReplaying() const { return comm_.Any(current_ < statements_.size()); }

  // These are for the root, and do nothing unless a statement is running.
  void NoteInput(const InputStamps& stamps);
  void NoteOutput(const fs::path& target, const fs::path& staging);
  void NotePrinting();
  void NoteDone();

  /// For the root, before it saves something in the scratch folder that is worth keeping.
  void NoteWork() const { folder_->NoteWork(); }

  /// Collective. The command has succeeded.
  void Remove();

 private:
  struct Statement {
    static void Fields(auto& self, auto visit) {
      visit(self.scripts, self.label, self.is_done, self.is_printing, self.target, self.staging,
            self.inputs);
    }

    std::vector<uint64_t> scripts;  // Those that had begun before it.
    uint64_t label = 0;
    bool is_done = false;
    bool is_printing = false;
    std::string target;
    std::string staging;
    std::vector<InputStamps> inputs;
  };

  void Load();
  void CheckOutputs();
  void CheckInputs();
  bool BeginOnRoot(uint64_t label);
  void DropFrom(size_t number, std::string_view reason);
  void DropOtherPlan();
  void ClearScratch() const;
  void Save(size_t number) const;
  fs::path PathOf(size_t number) const;
  void ShareState();

  Communicator& comm_;
  fs::path path_;
  Origin origin_{};
  bool has_finished_statements_ = false;
  bool is_running_ = false;
  bool has_begun_any_ = false;
  size_t current_ = 0;
  std::vector<uint64_t> scripts_;
  std::map<fs::path, std::weak_ptr<const void>> leases_;

  // On the root.
  std::optional<CheckpointFolder> folder_;
  std::vector<Statement> statements_;
};

}  // namespace riffle
