#pragma once

#include "riffle/udf.h"

namespace riffle {

struct UserFunction;
struct UserName;

namespace sql {
class Catalog;
}

/// Puts users' functions into a session's catalog.
class CatalogRegistry final : public FunctionRegistry {
 public:
  /// `plugin` is the path of the one that registers them; empty for the program itself.
  CatalogRegistry(sql::Catalog& catalog, int ranks, std::string plugin = "")
      : catalog_(catalog), ranks_(ranks), plugin_(std::move(plugin)) {}

 private:
  void Add(std::string_view name, std::shared_ptr<const detail::ScalarCode> code,
           FunctionOptions options) override;
  void Add(std::string_view name, const ArrowFunction& function, FunctionOptions options) override;
  void Add(std::string_view name, std::shared_ptr<const detail::AggregateCode> code) override;

  void Define(std::string_view name, const std::function<UserFunction(const UserName&)>& define);

  sql::Catalog& catalog_;
  int ranks_;
  std::string plugin_;
};

}  // namespace riffle
