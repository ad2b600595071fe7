#include "sql/catalog.h"

#include <filesystem>

#include "sql/warehouse/warehouse.h"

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

void Catalog::BeginStatement() {
  if (warehouse) warehouse->Refresh(*this);
}

View* Catalog::FindView(const std::string& name) {
  const auto found = views.find(Lower(name));
  if (found != views.end() && !std::holds_alternative<Saved>(found->second.definition)) {
    return &found->second;
  }
  const Saved saved{SavedName(name)};
  if (!warehouse || warehouse->Find(saved.name) == nullptr) return nullptr;
  const std::string key = KeyOfSaved(saved.name);
  return &views.try_emplace(key, View{key, saved}).first->second;
}

bool Catalog::IsSaved(const std::string& name) {
  const View* view = FindView(name);
  return view != nullptr && std::holds_alternative<Saved>(view->definition);
}

View& Catalog::ViewNamed(const std::string& name, const std::vector<std::string>& other_names) {
  if (View* view = FindView(name)) return *view;
  std::vector<std::string> names = other_names;
  for (const auto& [key, view] : views) {
    if (!std::holds_alternative<Saved>(view.definition)) names.push_back(view.name);
  }
  if (warehouse) {
    for (const auto& [saved, table] : warehouse->tables()) names.push_back(saved);
    if (names.empty()) {
      Fail("there is no table \"{}\"; the warehouse {} has none", name,
           warehouse->folder().native());
    }
  }
  Fail("there is no table \"{}\"{}", name,
       names.empty() ? "; name one with --table, pass --warehouse, or put a file's path in quotes"
                     : Suggest(name, names));
}

std::string SettingOf(const Catalog& catalog, std::string_view key) {
  std::string value;
  for (const auto& [name, text] : catalog.settings) {
    if (SameName(name, key)) value = Lower(text);
  }
  std::erase_if(value, [](char c) { return c == '\'' || c == '"'; });
  return value;
}

}  // namespace riffle::sql
