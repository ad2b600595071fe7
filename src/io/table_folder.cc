#include "io/table_folder.h"

#include <array>
#include <charconv>
#include <ranges>
#include <vector>

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fault_point.h"
#include "base/record_file.h"
#include "io/formats.h"
#include "io/hive_path.h"
#include "io/output_keeper.h"
#include "io/schema_merge.h"
#include "io/staged_output.h"

namespace riffle {
namespace {

constexpr std::string_view kPartPrefix = "part-";

/// All below a folder, relative to it, with each folder before its contents.
struct Entry {
  fs::path path;
  bool is_folder;
};

std::vector<Entry> EntriesOf(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    entries.push_back(
        {entry.path().lexically_relative(folder), entry.is_directory() && !entry.is_symlink()});
  }
  return entries;
}

/// Whether readers pass over it, or over a folder that it is in.
bool IsHidden(const fs::path& relative) {
  return std::ranges::any_of(relative, [](const fs::path& step) {
    const std::string& name = step.native();
    return name.starts_with('.') || (name.starts_with('_') && !ParseFolderName(name));
  });
}

std::vector<fs::path> PartsOf(const std::vector<Entry>& entries) {
  std::vector<fs::path> parts;
  for (const Entry& entry : entries) {
    if (!entry.is_folder && !IsHidden(entry.path)) parts.push_back(entry.path);
  }
  return parts;
}

/// The folders of a path, spelled as riffle spells them.
fs::path PartitionOf(const fs::path& part) {
  fs::path partition;
  for (const fs::path& step : part.parent_path()) {
    const std::optional<FolderValue> folder = ParseFolderName(step.native());
    partition /= folder ? FolderName(*folder) : step.native();
  }
  return partition;
}

int64_t NumberOf(const fs::path& part) {
  const std::string name = part.filename();
  int32_t number = -1;
  if (name.starts_with(kPartPrefix)) {
    std::from_chars(name.data() + kPartPrefix.size(), name.data() + name.size(), number);
  }
  return number;
}

/// An empty result is one part without rows and outside any key's folder, which new parts replace.
bool IsEmptyResult(const fs::path& folder, const std::vector<fs::path>& parts) {
  if (parts.size() != 1 || parts[0].has_parent_path() || NumberOf(parts[0]) != 0) return false;
  const Format* format = FormatByExtension(parts[0]);
  if (format == nullptr || format->is_text()) return false;
  try {
    const auto file = OpenTableFile(folder / parts[0], "");
    return std::ranges::all_of(file->sections(), [](const Extent& part) { return part.rows == 0; });
  } catch (const Error&) {
    return false;
  }
}

/// Null for text, whose types are inferred from all files together, and for a damaged file.
SchemaPtr SchemaOfPart(const fs::path& path) {
  try {
    return OpenTableFile(path, "")->schema();
  } catch (const std::exception&) {
    return nullptr;
  }
}

std::string DescribeKeys(const std::vector<std::string>& keys) {
  if (keys.empty()) return "no key=value folders";
  return fmt::format("folders for {}", fmt::join(keys, ", "));
}

}  // namespace

bool IsTableFile(const fs::path& path) {
  const std::string name = path.filename();
  const bool is_marker = name == "_SUCCESS" || name == "_metadata" || name == "_common_metadata" ||
                         (name.starts_with('.') && name.ends_with(".crc")) ||
                         name.starts_with(OutputKeeper::kMarkerPrefix);
  return is_marker || FormatByExtension(path) != nullptr;
}

void CheckHoldsOnlyTable(const fs::path& folder, const std::string& name) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const bool belongs = entry.is_directory()
                             ? ParseFolderName(entry.path().filename().native()).has_value()
                             : IsTableFile(entry.path());
    if (!belongs) {
      Fail("will not overwrite {}: it holds {}, which is not part of a table", name,
           entry.path().lexically_relative(folder).native());
    }
  }
}

bool CheckTakesParts(const fs::path& folder, const OutputTarget& target) {
  const std::string& name = target.name.native();
  const std::vector<fs::path> parts = PartsOf(EntriesOf(folder));
  if (IsEmptyResult(folder, parts)) return false;
  const Format* format = FormatByExtension("part" + target.extension);
  for (const fs::path& part : parts) {
    if (FormatByExtension(part) != format) {
      Fail("will not add {} parts to {}: it holds {}", target.extension, name, part.native());
    }
    std::vector<std::string> keys;
    for (const fs::path& step : part.parent_path()) {
      keys.push_back(ParseFolderName(step.native()).value_or(FolderValue{step}).key);
    }
    if (keys != target.keys) {
      Fail("will not add rows to {}: it has {}, and this job writes {}; see --partition-by", name,
           DescribeKeys(keys), DescribeKeys(target.keys));
    }
  }
  return !parts.empty();
}

void ColumnCheck::OfTarget(const fs::path& table) {
  // Other formats may store a column in another type than it has.
  const bool keeps_types = target_.extension == ".parquet" || target_.extension == ".arrow";
  if (target_.mode == SaveMode::kAppend && keeps_types) {
    Run(table, PartsOf(EntriesOf(table)), *target_.schema);
  }
}

void ColumnCheck::OfParts(const fs::path& table, const fs::path& fresh) {
  const std::vector<fs::path> new_parts = PartsOf(EntriesOf(fresh));
  const SchemaPtr added = new_parts.empty() ? nullptr : SchemaOfPart(fresh / new_parts[0]);
  if (!added) return;
  std::vector<fs::path> staying = PartsOf(EntriesOf(table));
  if (target_.mode == SaveMode::kOverwritePartitions) {
    std::set<fs::path> replaced;
    for (const fs::path& part : new_parts) replaced.insert(PartitionOf(part));
    std::erase_if(staying,
                  [&](const fs::path& part) { return replaced.contains(PartitionOf(part)); });
  }
  Run(table, std::move(staying), *added);
}

void ColumnCheck::Run(const fs::path& table, std::vector<fs::path> staying,
                      const arrow::Schema& added) {
  std::erase_if(staying, [&](const fs::path& part) { return !passed_.insert(part).second; });
  context_.ForEachTask(staying.size(), [&](int64_t i) {
    const SchemaPtr schema = SchemaOfPart(table / staying[i]);
    if (!schema) return;
    SchemaMerger merger;
    merger.Add(*schema, target_.name / staying[i]);
    try {
      merger.Add(added, "the new rows");
    } catch (const Error& error) {
      Fail("will not add rows to {}: {}", target_.name.native(), error.what());
    }
  });
}

std::string PartName(int64_t number, int64_t parts, std::string_view extension) {
  const size_t digits = std::max<size_t>(5, fmt::formatted_size("{}", parts - 1));
  return fmt::format("{}{:0{}}{}", kPartPrefix, number, digits, extension);
}

void LinkOrCopy(const fs::path& from, const fs::path& to) {
  if (link(from.c_str(), to.c_str()) == 0) return;
  if (fs::is_symlink(from)) return fs::copy_symlink(from, to);
  fs::copy_file(from, to);
  fs::last_write_time(to, fs::last_write_time(from));
  File::OpenToRead(to).Sync();
}

void CopyAccess(const fs::path& from, const fs::path& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) FailWithErrno("examine", from.native());
  if (chown(to.c_str(), status.st_uid, status.st_gid) != 0) {
    std::ignore = chown(to.c_str(), -1, status.st_gid);
  }
  for (const char* list : {"system.posix_acl_access", "system.posix_acl_default"}) {
    std::array<char, 4096> value{};
    const ssize_t bytes = getxattr(from.c_str(), list, value.data(), value.size());
    if (bytes > 0) setxattr(to.c_str(), list, value.data(), bytes, 0);
  }
  fs::permissions(to, fs::status(from).permissions());
}

void SyncFoldersBelow(const fs::path& folder) {
  for (const Entry& entry : EntriesOf(folder)) {
    if (entry.is_folder) SyncFolder(folder / entry.path);
  }
  SyncFolder(folder);
}

TableMerge::TableMerge(fs::path table, const fs::path& fresh, const OutputTarget& target)
    : table_(std::move(table)) {
  const std::vector<Entry> old_entries = EntriesOf(table_);
  const std::vector<fs::path> old_parts = PartsOf(old_entries);
  std::vector<fs::path> new_parts = PartsOf(EntriesOf(fresh));

  std::set<fs::path> replaced;
  if (IsEmptyResult(table_, old_parts) && !new_parts.empty()) {
    replaced.emplace();
  } else if (target.mode == SaveMode::kOverwritePartitions) {
    for (const fs::path& part : new_parts) replaced.insert(PartitionOf(part));
    if (target.keeper != nullptr) {
      std::set<fs::path> old;
      for (const fs::path& part : old_parts) old.insert(PartitionOf(part));
      replaced = target.keeper->Replaced(old, replaced);
    }
  } else if (!new_parts.empty()) {
    int64_t first = 0;
    for (const fs::path& part : old_parts) first = std::max(first, NumberOf(part) + 1);
    std::ranges::sort(new_parts, std::greater(), NumberOf);  // No name is taken before it is free.
    const int64_t end = first + NumberOf(new_parts[0]) + 1;
    for (const fs::path& part : new_parts) {
      const std::string name = part.filename();
      const std::string ending = name.substr(name.find_first_of("-.", kPartPrefix.size()));
      fs::rename(fresh / part,
                 fresh / part.parent_path() / PartName(first + NumberOf(part), end, ending));
    }
  }

  for (const Entry& entry : old_entries) {
    seen_.insert(entry.path);
    const bool belongs_to_parts = !IsHidden(entry.path) || IsTableFile(entry.path);
    if (entry.is_folder) {
      fs::create_directory(fresh / entry.path);
    } else if (entry.path != "_SUCCESS" &&
               !(belongs_to_parts && replaced.contains(PartitionOf(entry.path)))) {
      LinkOrCopy(table_ / entry.path, fresh / entry.path);
      FaultPoint("part-linked");
    }
  }
  for (const Entry& entry : old_entries) {
    if (entry.is_folder) CopyAccess(table_ / entry.path, fresh / entry.path);
  }
  for (const Entry& entry : std::views::reverse(old_entries)) {
    if (!entry.is_folder || !replaced.contains(PartitionOf(entry.path / ""))) continue;
    // Only folders that are left empty go.
    for (fs::path up = entry.path; !up.empty() && rmdir((fresh / up).c_str()) == 0;) {
      up = up.parent_path();
    }
  }
}

void TableMerge::RescueLatecomers(const fs::path& old) const {
  std::error_code ignored;
  for (const Entry& entry : EntriesOf(old)) {
    if (seen_.contains(entry.path)) continue;
    if (entry.is_folder) {
      fs::create_directory(table_ / entry.path, ignored);
    } else {
      fs::create_hard_link(old / entry.path, table_ / entry.path, ignored);
    }
  }
}

}  // namespace riffle
