#include <arrow/type.h>

#include "columns/nested_values.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"

namespace riffle {
namespace {

ExprPtr Struct(const Request& call, const std::vector<std::string>& names) {
  arrow::FieldVector members(names.size());
  for (size_t i = 0; i < names.size(); ++i) members[i] = arrow::field(names[i], call.type(i));
  const auto compute = [](const Inputs& in) {
    Batch values{in.rows, std::vector<Column>(in.columns.size())};
    for (size_t i = 0; i < in.columns.size(); ++i) values.columns[i] = in.Expanded(i);
    return MakeStructs(values, *in.call.type);
  };
  const TypePtr type = arrow::struct_(members);
  return MakeCall("named_struct", type, call.args,
                  {.traits = {.propagates_null = false}, .compute = compute}, SqlName(*type));
}

}  // namespace

Family StructFamily() {
  return {"Structs",
          {{"struct",
            {0, kAnyNumber},
            "value...",
            "A struct whose members are named after the columns, or col1, col2...",
            [](Request& call) { return Struct(call, NumberedNames("col", 1, call.args.size())); }},
           {"named_struct",
            {0, kAnyNumber},
            "name, value...",
            "A struct with the given members.",
            [](Request& call) { return Struct(call, TakeNames(call)); }}}};
}

}  // namespace riffle
