#include "expr/user/parameters.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/error.h"

namespace riffle {

Parameters Parameters::Of(const detail::Signature& signature) {
  Parameters parameters;
  for (const detail::TypeInfo& type : signature.parameters) {
    parameters.types.push_back(ArrowTypeOf(type));
    parameters.take_null.push_back(type.is_optional);
  }
  return parameters;
}

std::string Parameters::Spelled() const {
  std::vector<std::string> names;
  for (const TypePtr& type : types) names.push_back(SqlName(*type));
  return fmt::to_string(fmt::join(names, ", "));
}

void Parameters::Coerce(Request& call) const {
  if (call.args.size() != types.size()) {
    Fail("{}({}) takes {} argument(s), not {}", call.name, Spelled(), types.size(),
         call.args.size());
  }
  for (size_t i = 0; i < types.size(); ++i) call.Coerce(i, types[i]);
}

UserArguments::UserArguments(const Parameters& parameters, std::span<const Column> columns,
                             int64_t rows)
    : rows_(rows) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_parameter = i < parameters.types.size();
    if (is_parameter) views_.Add(columns[i], *parameters.types[i], rows);
    if (!columns[i].validity || (is_parameter && parameters.take_null[i])) continue;
    live_ = BothValid(live_, Broadcast(columns[i], rows).validity);
  }
}

}  // namespace riffle
