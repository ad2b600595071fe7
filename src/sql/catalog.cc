#include "sql/catalog.h"

#include <filesystem>

namespace riffle::sql {
namespace {

namespace fs = std::filesystem;

fs::path Resolved(const fs::path& path) {
  std::error_code ignored;  // What cannot be resolved comes out empty, and overlaps everything.
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), ignored);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool Overlap(const fs::path& a, const fs::path& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a == a.end() || in_b == b.end();
}

}  // namespace

PlanPtr Catalog::Read(const Files& files) {
  used.insert(files.inputs.begin(), files.inputs.end());
  return file_tables.Read(files);
}

void Catalog::ForgetFilesAt(const std::string& path) {
  const fs::path written = Resolved(path);
  const auto is_outdated = [&](const std::string& named) {
    const std::string input = WithoutTable(named);
    const size_t wildcard = input.find_first_of("*?[{");
    if (wildcard == std::string::npos) return input != "-" && Overlap(Resolved(input), written);
    return Overlap(Resolved(fs::path(".") / input.substr(0, input.rfind('/', wildcard) + 1)),
                   written);
  };
  file_tables.Forget(is_outdated);
  for (auto& [key, view] : views) {
    if (std::ranges::any_of(view.cached_from, is_outdated)) view.cached = nullptr;
  }
}

void Catalog::DropCachesMadeOf(const std::string& name) {
  for (auto& [key, view] : views) {
    if (view.cached_from.contains(name)) view.cached = nullptr;
  }
}

View& Catalog::ViewNamed(const std::string& name, const std::vector<std::string>& other_names) {
  if (const auto found = views.find(Lower(name)); found != views.end()) return found->second;
  std::vector<std::string> names = other_names;
  for (const auto& [key, view] : views) names.push_back(view.name);
  Fail("there is no table \"{}\"{}", name,
       names.empty() ? "; name one with --table, or put a file's path in quotes"
                     : Suggest(name, names));
}

}  // namespace riffle::sql
