#pragma once

#include "api/session_state.h"
#include "api/table_keepers.h"

namespace riffle {

/// Runs one statement that changes a saved table. All is collective, and for use within RunOnce.
class TableCommand {
 public:
  /// With `explanation`, it changes nothing, and adds the plan of what it would write to that.
  /// Errors show `place`, unless that is null.
  TableCommand(SessionState& session, sql::Catalog& catalog, std::string_view name,
               const sql::Place* place, std::string* explanation);

  /// `rows` is null, or stands for the statement's query.
  void Run(const sql::ast::CreateTable& create, PlanPtr rows = nullptr) const;
  void Run(const sql::ast::Insert& insert, PlanPtr rows = nullptr) const;

  void Run(const sql::ast::Truncate& truncate) const;
  void Run(const sql::ast::Drop& drop) const;
  void Run(const sql::ast::AddColumns& add) const;
  void Run(const sql::ast::RenameTable& rename) const;
  void Run(const sql::ast::SetProperties& set) const;
  void Run(const sql::ast::Relist& relist) const;

 private:
  void Placed(const std::function<void()>& step) const;
  const sql::SavedTable& TableWithFiles() const;
  sql::SavedTable Copied(const sql::ast::CreateTable& create) const;
  bool OverwritesDynamically(const sql::SavedTable& table) const;
  void Insert(const sql::SavedTable& table, const PlanPtr& rows, SaveMode mode,
              std::vector<sql::PartitionValues> cleared) const;
  void Write(TableWrite& write, const PlanPtr& rows, SaveMode mode, OutputKeeper& keeper) const;
  void Change(const std::function<void(sql::SavedTables&)>& edit) const;
  void NoteWarehouse() const;

  SessionState& session_;
  RankContext& context_;
  sql::Catalog& catalog_;
  sql::Warehouse& warehouse_;
  std::string name_;
  const sql::Place* place_;
  std::string* explanation_;
};

}  // namespace riffle
