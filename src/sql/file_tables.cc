#include "sql/file_tables.h"

#include <arrow/type.h>

#include "base/error.h"
#include "comm/attempt.h"
#include "io/dataset.h"
#include "plan/optimizer/optimizer.h"
#include "plan/scans.h"
#include "plan/verb_plans.h"

namespace riffle::sql {
namespace {

/// So few footers cost nothing, and all of them give a table the same columns under any filter.
constexpr size_t kFewFiles = 32;

constexpr size_t kMostKeptScans = 8;

bool AreSame(const Files& a, const Files& b) {
  const auto tied = [](const DeclaredTable& table) {
    return std::tie(table.folder_columns, table.buckets.count, table.buckets.columns,
                    table.buckets.sorted_by);
  };
  const bool are_declared_alike = a.declared && b.declared
                                      ? a.declared->schema->Equals(*b.declared->schema) &&
                                            tied(*a.declared) == tied(*b.declared)
                                      : a.declared == b.declared;
  return are_declared_alike && a.inputs == b.inputs && a.options.format == b.options.format &&
         a.options.options == b.options.options;
}

const Dataset& DatasetOf(const PlanPtr& scan) { return *scan->As<ScanNode>()->dataset; }

}  // namespace

FileTables::Table& FileTables::TableOf(const Files& files) {
  for (const auto& table : tables_) {
    if (AreSame(table->files, files)) return *table;
  }
  return *tables_.emplace_back(std::make_unique<Table>(
      files, Listing::Of(session_.context(), files.inputs, session_.adjusted(files.options),
                         files.declared)));
}

PlanPtr FileTables::ScanOf(Table& table, const std::vector<uint32_t>& files) const {
  if (const auto known = table.scans.find(files); known != table.scans.end()) return known->second;
  if (table.scans.size() == kMostKeptScans) table.scans.clear();
  const auto care = table.listing->folder_columns.empty() ? Dataset::kStrict : Dataset::kTolerant;
  const PlanPtr scan = PlanScan(Dataset::Open(session_.context(), table.listing, files, care));
  return table.scans[files] = scan;
}

PlanPtr FileTables::TrialScanOf(const Table& table) const {
  const auto folders = Dataset::Open(session_.context(), table.listing, {}, Dataset::kTrial);
  if (statement_->depth == kNoFile || table.listing->declared) return PlanScan(folders);
  std::vector<uint32_t> files = statement_->guess(*folders);
  // The last file is often the newest, which has the columns that were added over time.
  if (statement_->depth == kOneFile) files = {files.back()};
  return PlanScan(Dataset::Open(session_.context(), table.listing, files, Dataset::kTrial));
}

PlanPtr FileTables::Read(const Files& files) {
  Table& table = TableOf(files);
  const Listing& listing = *table.listing;
  if (statement_ == nullptr || listing.folder_columns.empty()) {
    PlanPtr scan = ScanOf(table, AllFiles(listing));
    if (!DatasetOf(scan).faults.empty()) throw Error(DatasetOf(scan).faults.begin()->second);
    return scan;
  }
  auto use = std::ranges::find(statement_->uses, &table, &Use::table);
  if (use == statement_->uses.end()) use = statement_->uses.insert(use, {&table});
  if (use->scan) return use->scan;
  if (!listing.declared && (statement_->depth == kAllFiles || listing.files.size() <= kFewFiles)) {
    use->chosen = AllFiles(listing);
  }
  return use->scan = use->chosen ? ScanOf(table, *use->chosen) : TrialScanOf(table);
}

bool FileTables::Choose(const PlanPtr& plan) {
  PlanPtr optimized;
  bool had_all = true;
  for (Use& use : statement_->uses) {
    if (!use.scan) continue;
    const Dataset& dataset = DatasetOf(use.scan);
    const size_t listed = dataset.listing->files.size();
    if (use.chosen && use.chosen->size() == listed && dataset.faults.empty()) continue;
    if (!optimized) optimized = OptimizeWithKnownStatistics(plan);
    const std::vector<uint32_t> needed = FilesNeeded(session_.context(), *optimized, dataset);
    if (use.chosen && std::ranges::includes(*use.chosen, needed)) {
      for (const auto& [file, fault] : dataset.faults) {
        if (std::ranges::binary_search(needed, file)) throw Error(fault);
      }
      continue;
    }
    had_all = false;
    std::vector<uint32_t> files;
    std::ranges::set_union(use.chosen.value_or(needed), needed, std::back_inserter(files));
    // A result without rows still has columns.
    if (files.empty() && !dataset.listing->declared) files.push_back(listed - 1);
    use.chosen = std::move(files);
  }
  return had_all;
}

PlanPtr FileTables::SettleStatement(const std::function<PlanPtr()>& bind, bool only_checks) {
  Communicator& comm = session_.context().comm;
  Statement& statement = *statement_;
  for (;;) {
    for (Use& use : statement.uses) use.scan = nullptr;
    PlanPtr plan;
    const std::exception_ptr failure = Attempt(comm, [&] { plan = bind(); });
    if (!failure && (only_checks || Choose(plan))) return plan;
    if (!failure) {
      statement.is_choosing = true;
      continue;
    }
    if (statement.depth == kAllFiles || !comm.Any(HasMoreToOpen())) {
      WarnOfFaults();
      std::rethrow_exception(failure);
    }
    statement.depth = statement.is_choosing ? kAllFiles : static_cast<Depth>(statement.depth + 1);
  }
}

bool FileTables::HasMoreToOpen() const {
  return std::ranges::any_of(statement_->uses, [](const Use& use) {
    const Listing& listing = *use.table->listing;
    return !listing.declared && (!use.chosen || use.chosen->size() < listing.files.size());
  });
}

void FileTables::WarnOfFaults() const {
  for (const Use& use : statement_->uses) {
    if (!use.scan || DatasetOf(use.scan).faults.empty()) continue;
    if (session_.context().comm.is_root()) Warn(DatasetOf(use.scan).faults.begin()->second);
  }
}

PlanPtr FileTables::Settle(const std::function<PlanPtr()>& bind, const Guess& guess,
                           bool only_checks) {
  Statement statement{guess};
  const std::shared_ptr<void> restore(std::exchange(statement_, &statement), [this](void* outer) {
    statement_ = static_cast<Statement*>(outer);
  });
  return SettleStatement(bind, only_checks);
}

void FileTables::Forget(const std::function<bool(const std::string& input)>& is_outdated) {
  std::erase_if(tables_, [&](const auto& table) {
    return std::ranges::any_of(table->files.inputs, is_outdated);
  });
}

}  // namespace riffle::sql
