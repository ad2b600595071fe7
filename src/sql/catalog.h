#pragma once

#include <functional>
#include <map>
#include <set>

#include "expr/user/user_function.h"
#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/file_tables.h"

namespace riffle::sql {

class Warehouse;

/// Stands for a table or view of the warehouse.
struct Saved {
  std::string name;
};

struct View {
  std::string name;
  std::variant<ast::NamedQuery, Files, PlanPtr, Saved> definition;
  PlanPtr cached;                     ///< Set by CACHE TABLE.
  std::set<std::string> cached_from;  ///< The views, functions and inputs that it was made of.
};

/// What the statements of a session share. Names are kept in lower case.
class Catalog {
 public:
  explicit Catalog(FileTables::Session session) : file_tables(std::move(session)) {}

  /// Collective. Lists the files and reads their footers the first time only.
  PlanPtr Read(const Files& files);

  /// Makes Read look at all files again.
  void ForgetListings() {
    file_tables.Forget([](const std::string& /*input*/) { return true; });
  }

  /// Forgets the listings and caches that a write to `path` may have outdated.
  void ForgetFilesAt(const std::string& path);

  void DropCachesMadeOf(const std::string& name);

  /// Makes the statement that begins see what has changed in the warehouse.
  void BeginStatement();

  // These are collective if there is a warehouse, whose tables temporary views hide.
  View* FindView(const std::string& name);
  bool IsSaved(const std::string& name);

  /// Fails, with the nearest name, if there is none.
  View& ViewNamed(const std::string& name, const std::vector<std::string>& other_names = {});

  FileTables file_tables;
  std::shared_ptr<Warehouse> warehouse;  ///< May be null.
  std::map<std::string, View> views;     ///< Also the saved tables that were used, by KeyOfSaved.
  std::map<std::string, ast::CreateFunction> functions;
  UserFunctions user_functions;
  std::map<std::string, std::string> settings;
  std::map<std::string, std::string> parameters;
  ReadOptions read_options;  ///< For paths that queries name.
  int64_t now_micros = 0;
  uint64_t seed = 0;
  uint64_t statements = 0;
  bool is_replaying = false;   ///< Definitions have passed before, and may name tables now dropped.
  std::set<std::string> used;  ///< The binder adds each view, function and input that it reads.
  uint64_t random_calls = 0;   ///< Gives each rand() its own seed.
};

inline std::string KeyOfSaved(const std::string& name) { return "default." + name; }

/// The value of SET for a key in any case, in lower case and without quotes; empty if there is
/// none.
std::string SettingOf(const Catalog& catalog, std::string_view key);

}  // namespace riffle::sql
