#pragma once

#include <functional>
#include <map>
#include <set>

#include "expr/user/user_function.h"
#include "plan/plan.h"
#include "sql/ast.h"

namespace riffle::sql {

/// Files that are looked at only once a query needs them.
struct Files {
  std::vector<std::string> inputs;
  ReadOptions options;
};

struct View {
  std::string name;
  std::variant<ast::NamedQuery, Files, PlanPtr> definition;
  PlanPtr cached;                     ///< Set by CACHE TABLE.
  std::set<std::string> cached_from;  ///< The views, functions and inputs that it was made of.
};

/// What the statements of a session share. Names are kept in lower case.
class Catalog {
 public:
  using Reader = std::function<PlanPtr(const Files&)>;

  explicit Catalog(Reader reader) : reader_(std::move(reader)) {}

  /// Collective. Lists the files and reads their footers the first time only.
  PlanPtr Read(const Files& files);

  /// Makes Read look at all files again.
  void ForgetListings() { scans_.clear(); }

  /// Forgets the listings and caches that a write to `path` may have outdated.
  void ForgetFilesAt(const std::string& path);

  void DropCachesMadeOf(const std::string& name);

  /// Fails, with the nearest name, if there is none.
  View& ViewNamed(const std::string& name, const std::vector<std::string>& other_names = {});

  std::map<std::string, View> views;
  std::map<std::string, ast::CreateFunction> functions;
  UserFunctions user_functions;
  std::map<std::string, std::string> settings;
  std::map<std::string, std::string> parameters;
  ReadOptions read_options;  ///< For paths that queries name.
  int64_t now_micros = 0;
  uint64_t seed = 0;
  uint64_t statements = 0;
  std::set<std::string> used;  ///< The binder adds each view, function and input that it reads.
  uint64_t random_calls = 0;   ///< Gives each rand() its own seed.

 private:
  Reader reader_;
  std::vector<std::pair<Files, PlanPtr>> scans_;
};

}  // namespace riffle::sql
