#include "io/listing.h"

#include <algorithm>
#include <cstring>

#include <glob.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "io/standard_input.h"

namespace riffle {
namespace {

constexpr const char* kWildcards = "*?[{";

bool IsData(const fs::path& path) {
  const std::string name = path.filename();
  const bool names_column = name.find('=') != std::string::npos;
  return !name.starts_with('.') && (!name.starts_with('_') || names_column);
}

void AddFiles(const fs::path& path, std::vector<std::string>& files) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("open", path.native());
  if (S_ISREG(status.st_mode)) return files.push_back(path);
  if (!S_ISDIR(status.st_mode)) Fail("{} is neither a file nor a folder", path.native());
  std::error_code error;
  const fs::directory_iterator entries(path, error);
  if (error) Fail("could not list {}: {}", path.native(), error.message());
  for (const fs::directory_entry& entry : entries) {
    if (IsData(entry.path())) AddFiles(entry.path(), files);
  }
}

std::vector<std::string> Matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

std::vector<ListedFile> ListFiles(const std::vector<std::string>& inputs, const fs::path& scratch) {
  std::vector<ListedFile> listed;
  for (const std::string& input : inputs) {
    if (IsStream(input)) {
      const std::string path = SpoolStream(input, scratch);
      listed.push_back({path, path.size()});
      continue;
    }
    std::vector<std::string> files;
    size_t root_length = input.size();
    std::error_code ignored;
    const size_t wildcard = input.find_first_of(kWildcards);
    if (wildcard == std::string::npos || fs::exists(input, ignored)) {
      AddFiles(input, files);
      if (files.empty()) Fail("the folder {} holds no data files", input);
    } else {
      root_length = input.rfind('/', wildcard) + 1;
      for (const std::string& match : Matches(input)) {
        if (IsData(match)) AddFiles(match, files);
      }
      if (files.empty()) Fail("no data file matches {}", input);
    }
    std::ranges::sort(files, [](const std::string& a, const std::string& b) {
      return strverscmp(a.c_str(), b.c_str()) < 0;
    });
    files.erase(std::unique(files.begin(), files.end()), files.end());
    for (std::string& file : files) listed.push_back({std::move(file), root_length});
  }
  return listed;
}

}  // namespace riffle
