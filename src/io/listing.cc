#include "io/listing.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>
#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "comm/attempt.h"
#include "comm/rank_context.h"
#include "io/standard_input.h"

namespace riffle {
namespace {

using arrow::internal::AsciiToLower;

constexpr const char* kWildcards = "*?[{";

/// The root lists folders until it has found this many for each thread of the job.
constexpr size_t kFoldersPerThread = 8;

/// A file, or a folder that is yet to be listed.
struct Entry {
  static void Fields(auto& self, auto visit) { visit(self.file, self.input, self.is_folder); }

  ListedFile file;
  int input = 0;
  bool is_folder = false;
};

using Entries = std::vector<Entry>;

bool IsData(std::string_view name) {
  const bool names_column = name.contains('=');
  return !name.starts_with('.') && (!name.starts_with('_') || names_column);
}

bool IsFolder(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("open", path);
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
    Fail("{} is neither a file nor a folder", path);
  }
  return S_ISDIR(status.st_mode);
}

bool Exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool IsPattern(const std::string& path) {
  return path.find_first_of(kWildcards) != std::string::npos && !Exists(path);
}

Entries EntriesIn(const Entry& folder) {
  const std::string& path = folder.file.path;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path.c_str()), closedir);
  if (!stream) FailWithErrno("list", path);
  Entries entries;
  for (;;) {
    errno = 0;
    const dirent* found = readdir(stream.get());
    if (found == nullptr && errno != 0) FailWithErrno("list", path);
    if (found == nullptr) return entries;
    if (!IsData(found->d_name)) continue;
    Entry& entry = entries.emplace_back(folder);
    if (!path.ends_with('/')) entry.file.path += '/';
    entry.file.path += found->d_name;
    // Asking for each file's status would cost a round trip on a network file system.
    entry.is_folder =
        found->d_type == DT_DIR || (found->d_type != DT_REG && IsFolder(entry.file.path));
  }
}

void AddFiles(Entry entry, Entries& files) {
  if (!entry.is_folder) return files.push_back(std::move(entry));
  for (Entry& inner : EntriesIn(entry)) AddFiles(std::move(inner), files);
}

std::vector<std::string> Matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

/// What an input itself names. A stream is copied to `scratch` when it is first listed.
Entries RootsOf(const std::string& input, int number, const fs::path& scratch) {
  const std::string path = WithoutTable(input);
  const std::string table = input.substr(std::min(path.size() + 1, input.size()));
  if (IsStream(path)) {
    const std::string copy = SpoolStream(path, scratch);
    return {{{copy, copy.size(), table}, number}};
  }
  if (!IsPattern(path)) return {{{path, path.size(), table}, number, IsFolder(path)}};
  const size_t root_length = path.rfind('/', path.find_first_of(kWildcards)) + 1;
  Entries roots;
  for (const std::string& match : Matches(path)) {
    if (!IsData(fs::path(match).filename().native())) continue;
    roots.push_back({{match, root_length, table}, number, IsFolder(match)});
  }
  return roots;
}

/// The files at the top of the inputs, and the folders that are left for all ranks to share.
Entries ListTop(const RankContext& context, const std::vector<std::string>& inputs) {
  Entries entries;
  std::deque<Entry> folders;
  const auto add = [&](Entries found) {
    for (Entry& entry : found) {
      entry.is_folder ? folders.push_back(std::move(entry)) : entries.push_back(std::move(entry));
    }
  };
  for (int i = 0; i < inputs.size(); ++i) add(RootsOf(inputs[i], i, context.scratch));
  const size_t enough = kFoldersPerThread * context.most_threads * context.comm.size();
  for (; !folders.empty() && folders.size() < enough; folders.pop_front()) {
    add(EntriesIn(folders.front()));
  }
  std::ranges::move(folders, std::back_inserter(entries));
  return entries;
}

Entries ListTogether(RankContext& context, const std::vector<std::string>& inputs) {
  Communicator& comm = context.comm;
  auto files = Unarchive<Entries>(
      comm.Broadcast(comm.is_root() ? Archive(ListTop(context, inputs)) : std::string()));
  const auto first_folder = std::ranges::find(files, true, &Entry::is_folder);
  const int64_t folders = files.end() - first_folder;
  if (folders == 0) return files;

  const int64_t first = ShareBegin(folders, comm.size(), comm.rank());
  std::vector<Entries> own(ShareBegin(folders, comm.size(), comm.rank() + 1) - first);
  context.ForEachTask(own.size(),
                      [&](int64_t task) { AddFiles(first_folder[first + task], own[task]); });
  files.erase(first_folder, files.end());
  for (const std::string& bytes : comm.AllGather(Archive(own))) {
    for (Entries& found : Unarchive<std::vector<Entries>>(bytes)) {
      std::ranges::move(found, std::back_inserter(files));
    }
  }
  return files;
}

/// Differs once one of the folders has been swapped for another, as a commit does.
std::string IdentityOf(const std::vector<std::string>& inputs) {
  std::string identity;
  for (const std::string& input : inputs) {
    struct stat status{};
    if (stat(input.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) continue;
    identity +=
        fmt::format("{} {}.{} ", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return identity;
}

/// A folder that is swapped and deleted while it is listed would seem to lack files.
Entries ListSteadily(RankContext& context, const std::vector<std::string>& inputs) {
  constexpr int kMostTries = 20;  // Other programs may add files without a pause.
  const auto identity = [&] { return context.comm.is_root() ? IdentityOf(inputs) : ""; };
  for (int tries = 1;; ++tries) {
    const std::string before = identity();
    Entries entries;
    const std::exception_ptr failure =
        Attempt(context.comm, [&] { entries = ListTogether(context, inputs); });
    if (tries < kMostTries && context.comm.Any(identity() != before)) continue;
    if (failure) std::rethrow_exception(failure);
    return entries;
  }
}

std::vector<ListedFile> InOrder(Entries entries, const Listing& listing) {
  std::vector<std::vector<ListedFile>> by_input(listing.inputs.size());
  for (Entry& entry : entries) by_input[entry.input].push_back(std::move(entry.file));
  std::vector<ListedFile> all;
  for (size_t i = 0; i < by_input.size(); ++i) {
    std::vector<ListedFile>& files = by_input[i];
    if (files.empty() && !listing.declared) {
      const std::string path = WithoutTable(listing.inputs[i]);
      if (IsPattern(path)) Fail("no data file matches {}", path);
      Fail("the folder {} holds no data files", path);
    }
    std::ranges::sort(files, [](const ListedFile& a, const ListedFile& b) {
      return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
    });
    files.erase(std::ranges::unique(files, {}, &ListedFile::path).begin(), files.end());
    std::ranges::move(files, std::back_inserter(all));
  }
  return all;
}

std::vector<Listing::FolderColumn> FolderColumnsOf(const Listing& listing) {
  const std::vector<ListedFile>& files = listing.files;
  std::vector<std::string> keys;
  std::map<std::string, FolderTexts> by_key;  // In lower case.
  for (size_t index = 0; index < files.size(); ++index) {
    const std::string_view path = files[index].path;
    for (size_t begin = files[index].root_length, end = path.find('/', begin);
         end != std::string_view::npos; begin = end + 1, end = path.find('/', begin)) {
      std::optional<FolderValue> folder = ParseFolderName(path.substr(begin, end - begin));
      if (!folder) continue;
      const auto [entry, is_new] = by_key.try_emplace(AsciiToLower(folder->key), files.size());
      if (is_new) keys.push_back(folder->key);
      entry->second[index] = std::move(folder->value);
    }
  }
  std::vector<Listing::FolderColumn> columns;
  if (!listing.declared) {
    for (const std::string& key : keys) {
      columns.push_back({key, InferFolderValues(by_key[AsciiToLower(key)])});
    }
    return columns;
  }
  for (const auto& field :
       std::span(listing.declared->schema->fields()).last(listing.declared->folder_columns)) {
    const FolderTexts& texts =
        by_key.try_emplace(AsciiToLower(field->name()), files.size()).first->second;
    try {
      columns.push_back({field->name(), ParseFolderValues(texts, field->type())});
    } catch (const Error& error) {
      Fail("the column \"{}\" is {}, which a folder below {} does not fit: {}", field->name(),
           SqlName(*field->type()), listing.inputs[0], error.what());
    }
  }
  return columns;
}

}  // namespace

std::shared_ptr<const Listing> Listing::Of(RankContext& context, std::vector<std::string> inputs,
                                           ReadOptions options,
                                           std::shared_ptr<const DeclaredTable> declared) {
  if (inputs.empty()) Fail<UsageError>("no input is named");
  auto listing =
      std::make_shared<Listing>(std::move(inputs), std::move(options), std::move(declared));
  listing->files = InOrder(ListSteadily(context, listing->inputs), *listing);
  listing->folder_columns = FolderColumnsOf(*listing);
  return listing;
}

std::vector<std::string> PathsOf(const std::string& input) {
  Entries files;
  for (Entry& root : RootsOf(input, 0, {})) AddFiles(std::move(root), files);
  std::vector<std::string> paths;
  for (Entry& entry : files) paths.push_back(std::move(entry.file.path));
  return paths;
}

std::string WithoutTable(const std::string& input) {
  const size_t colon = input.rfind(":/");
  const bool names_table = colon != std::string::npos && colon > 0 &&
                           !input.substr(colon).starts_with("://") && !Exists(input);
  return names_table ? input.substr(0, colon) : input;
}

}  // namespace riffle
