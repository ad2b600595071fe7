#include "api/function_registry.h"

#include "base/error.h"
#include "expr/user/definitions.h"
#include "sql/catalog.h"

namespace riffle {
namespace {

bool IsPlainName(std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, is_word) && std::isdigit(name[0]) == 0;
}

}  // namespace

void CatalogRegistry::Add(std::string_view name, std::shared_ptr<const detail::ScalarCode> code,
                          FunctionOptions options) {
  Define(name, [&](const UserName& full) { return DefineScalar(full, code, options); });
}

void CatalogRegistry::Add(std::string_view name, const ArrowFunction& function,
                          FunctionOptions options) {
  Define(name, [&](const UserName& full) { return DefineScalar(full, function, options); });
}

void CatalogRegistry::Add(std::string_view name,
                          std::shared_ptr<const detail::AggregateCode> code) {
  Define(name, [&](const UserName& full) { return DefineAggregate(full, code); });
}

void CatalogRegistry::Define(std::string_view name,
                             const std::function<UserFunction(const UserName&)>& define) {
  if (!IsPlainName(name)) {
    Fail<UsageError>("\"{}\" cannot name a function: use letters, digits and _", Printable(name));
  }
  const std::string key = sql::Lower(std::string(name));
  if (IsBuiltIn(key)) Fail<UsageError>("\"{}\" is the name of a built-in function", name);
  if (catalog_.functions.contains(key)) {
    Fail<UsageError>("there is already a function \"{}\" that was defined in SQL", name);
  }
  const std::string origin = "defined in " + (plugin_.empty() ? "C++" : plugin_);
  int version = 1;
  if (const auto old = catalog_.user_functions.find(key); old != catalog_.user_functions.end()) {
    // Which of two plugins wins should not be left to their order.
    if (!plugin_.empty() && old->second.summary.family != origin) {
      Fail<UsageError>("there is already a function \"{}\" that was {}", name,
                       old->second.summary.family);
    }
    version = old->second.version + 1;
  }
  UserFunction function = define({key, version == 1 ? key : fmt::format("{}#{}", key, version),
                                  origin, Guard("the function " + key, ranks_)});
  function.version = version;
  catalog_.user_functions[key] = std::move(function);
  catalog_.DropCachesMadeOf(key);
}

}  // namespace riffle
