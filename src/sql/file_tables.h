#pragma once

#include <functional>
#include <map>
#include <optional>

#include "io/listing.h"
#include "plan/plan.h"

namespace riffle::sql {

/// Files that are looked at only once a query needs them.
struct Files {
  std::vector<std::string> inputs;
  ReadOptions options;
  std::shared_ptr<const DeclaredTable> declared;  ///< May be null.
};

/// The tables of files that a session's statements read, and how much of each is opened.
///
/// A statement needs a table's columns before its filter can tell which key=value folders matter,
/// and the columns come from footers. So it is bound on trial with as few footers as let it, then
/// with those of the folders that the trial's plan reads, and with all only if that fails.
class FileTables {
 public:
  /// Gives the files of its listing that the statement probably reads, for a dataset of no files.
  using Guess = std::function<std::vector<uint32_t>(const Dataset&)>;

  struct Session {
    std::function<RankContext&()> context;
    std::function<ReadOptions(ReadOptions)> adjusted;
  };

  explicit FileTables(Session session) : session_(std::move(session)) {}

  /// Collective. A scan of the files; outside Settle, of all of them.
  PlanPtr Read(const Files& files);

  /// Collective. Runs `bind`, which calls Read, until its plan has all the files that it needs.
  /// With `only_checks`, the first plan will do, and must not be run.
  PlanPtr Settle(const std::function<PlanPtr()>& bind, const Guess& guess, bool only_checks);

  /// Makes Read list those files again that have such an input.
  void Forget(const std::function<bool(const std::string& input)>& is_outdated);

 private:
  /// How many footers a table gets until its files have been chosen.
  enum Depth { kNoFile, kOneFile, kLikelyFiles, kAllFiles };

  struct Table {
    Files files;
    std::shared_ptr<const Listing> listing;
    std::map<std::vector<uint32_t>, PlanPtr> scans;  // By their files.
  };

  /// A table with key=value folders in the statement.
  struct Use {
    const Table* table;
    std::optional<std::vector<uint32_t>> chosen;
    PlanPtr scan;  // In the current binding, if it has read the table.
  };

  struct Statement {
    const Guess& guess;
    Depth depth = kNoFile;
    bool is_choosing = false;  // A trial has succeeded.
    std::vector<Use> uses;
  };

  Table& TableOf(const Files& files);
  PlanPtr ScanOf(Table& table, const std::vector<uint32_t>& files) const;
  PlanPtr TrialScanOf(const Table& table) const;
  PlanPtr SettleStatement(const std::function<PlanPtr()>& bind, bool only_checks);

  /// Chooses the files that the plan needs, and returns whether it had them all.
  bool Choose(const PlanPtr& plan);
  bool HasMoreToOpen() const;

  /// A column that is not found may be in a file that could not be read.
  void WarnOfFaults() const;

  Session session_;
  std::vector<std::unique_ptr<Table>> tables_;
  Statement* statement_ = nullptr;
};

}  // namespace riffle::sql
