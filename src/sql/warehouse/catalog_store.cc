#include "sql/warehouse/catalog_store.h"

#include <cerrno>
#include <fstream>

#include <unistd.h>

#include "base/error.h"
#include "base/fault_point.h"
#include "base/record_file.h"
#include "io/input_stamps.h"
#include "io/staged_output.h"

namespace riffle::sql {
namespace {

constexpr std::string_view kDroppedPrefix = ".dropped-";

fs::path ProposalPathOf(const fs::path& warehouse) { return warehouse / "_catalog.next.json"; }

/// Other jobs replace these files at any time, which NFS reports as a stale handle.
std::optional<std::string> ReadIfPresent(const fs::path& path) {
  constexpr int kTries = 10;
  for (int tries = 1;; ++tries) {
    std::ifstream file(path, std::ios::binary);
    if (!file && errno == ENOENT) return std::nullopt;
    std::string text;
    std::array<char, 1 << 16> chunk{};
    while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
      text.append(chunk.data(), file.gcount());
    }
    if (file.eof() && !file.bad()) return text;
    if (errno != ESTALE || tries == kTries) FailWithErrno("read", path.native());
  }
}

std::optional<std::string> ProposalInForce(const fs::path& warehouse) {
  std::optional<std::string> text = ReadIfPresent(ProposalPathOf(warehouse));
  if (!text) return text;
  const fs::path awaited = warehouse / CatalogFile::Decode(*text, ProposalPathOf(warehouse)).awaits;
  return fs::exists(fs::symlink_status(awaited)) ? text : std::nullopt;
}

void Rename(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) FailWithErrno("rename", from.native());
  SyncFolder(to.parent_path());
}

bool Exists(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

}  // namespace

fs::path CatalogPathOf(const fs::path& warehouse) { return warehouse / "_catalog.json"; }

std::string ReadCatalog(const fs::path& warehouse) {
  std::optional<std::string> text = ProposalInForce(warehouse);
  if (!text) text = ReadIfPresent(CatalogPathOf(warehouse));
  return text ? std::move(*text) : CatalogFile().Encode();
}

fs::path LocationOf(const fs::path& warehouse, const std::string& name, const SavedTable& table) {
  return warehouse / (table.kind == SavedTable::kManaged ? name : table.location);
}

CatalogChange::CatalogChange(const fs::path& warehouse) : warehouse_(warehouse) {
  std::error_code error;
  fs::create_directories(warehouse, error);
  if (error) Fail("could not create the warehouse {}: {}", warehouse.native(), error.message());
  lock_.emplace(warehouse / "_catalog.lock");
  if (ProposalInForce(warehouse)) {
    Rename(ProposalPathOf(warehouse), CatalogPathOf(warehouse));
  } else {
    fs::remove(ProposalPathOf(warehouse));
  }
  next_ = CatalogFile::Decode(ReadCatalog(warehouse), CatalogPathOf(warehouse));
  old_ = next_.tables;
}

CatalogChange::~CatalogChange() {
  lock_.reset();
  std::error_code ignored;  // The next change tries again.
  for (const fs::path& folder : dropped_) fs::remove_all(folder, ignored);
}

std::optional<CatalogChange::Move> CatalogChange::FindMove() const {
  for (const auto& [name, table] : old_) {
    const auto same_name = next_.tables.find(name);
    if (table.kind != SavedTable::kManaged ||
        (same_name != next_.tables.end() && same_name->second.id == table.id)) {
      continue;
    }
    Move move{warehouse_ / name, warehouse_ / fmt::format("{}{}", kDroppedPrefix, NewTableId())};
    for (const auto& [other_name, other] : next_.tables) {
      if (other.id == table.id && !old_.contains(other_name)) move.to = warehouse_ / other_name;
      if (other.kind == SavedTable::kExternal &&
          IsWithin(fs::weakly_canonical(LocationOf(warehouse_, other_name, other)),
                   fs::weakly_canonical(move.from))) {
        Fail(
            "the external table {} would lose its files, which are in the folder of {}; drop it "
            "first",
            other_name, name);
      }
    }
    // A table that replaces it swaps its own folder in.
    const bool is_replaced =
        same_name != next_.tables.end() && same_name->second.kind == SavedTable::kManaged;
    if (is_replaced) return std::nullopt;
    StagedOutput::Restore(move.from, /*clears=*/true);
    if (Exists(move.from)) return move;
  }
  return std::nullopt;
}

void CatalogChange::Commit() {
  const std::optional<Move> move = FindMove();
  if (move && Exists(move->to) && rmdir(move->to.c_str()) != 0) {
    Fail("{} is in the way, and is no saved table's folder", move->to.native());
  }
  Propose(move ? move->to.filename() : "");
  if (move) Rename(move->from, move->to);
  FaultPoint("table-moved");
  Confirm();
}

void CatalogChange::Propose(const fs::path& awaited) {
  FindMove();
  next_.awaits = awaited;
  const std::string text = next_.Encode();
  CatalogFile::Decode(text, CatalogPathOf(warehouse_));  // A bad one would stop every job.
  const fs::path draft = warehouse_ / "_catalog.draft";
  CheckLock();
  fs::remove(draft);
  File file = File::OpenToWrite(draft, CatalogPathOf(warehouse_));
  file.Append(text);
  file.Sync();
  file.Close();
  std::error_code is_first;
  const fs::file_status old = fs::status(CatalogPathOf(warehouse_), is_first);
  if (!is_first) fs::permissions(draft, old.permissions());
  FaultPoint("catalog-drafted");
  CheckLock();
  Rename(draft, ProposalPathOf(warehouse_));
  FaultPoint("catalog-proposed");
}

void CatalogChange::Confirm() {
  CheckLock();
  Rename(ProposalPathOf(warehouse_), CatalogPathOf(warehouse_));
  FaultPoint("catalog-confirmed");
  if (const std::optional<Move> left_behind = FindMove()) {
    Rename(left_behind->from, left_behind->to);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(warehouse_)) {
    if (entry.path().filename().native().starts_with(kDroppedPrefix)) dropped_.push_back(entry);
  }
}

}  // namespace riffle::sql
