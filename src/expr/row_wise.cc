#include "expr/row_wise.h"

#include <arrow/type.h>

#include "columns/nested_values.h"
#include "expr/types.h"

namespace riffle {

// clang-format off
template <> TypePtr SqlTypeOf<bool>() { return arrow::boolean(); }
template <> TypePtr SqlTypeOf<int8_t>() { return arrow::int8(); }
template <> TypePtr SqlTypeOf<int16_t>() { return arrow::int16(); }
template <> TypePtr SqlTypeOf<int32_t>() { return arrow::int32(); }
template <> TypePtr SqlTypeOf<int64_t>() { return arrow::int64(); }
template <> TypePtr SqlTypeOf<float>() { return arrow::float32(); }
template <> TypePtr SqlTypeOf<double>() { return arrow::float64(); }
template <> TypePtr SqlTypeOf<Text>() { return arrow::utf8(); }
template <> TypePtr SqlTypeOf<std::string>() { return arrow::utf8(); }
template <> TypePtr SqlTypeOf<Bytes>() { return arrow::binary(); }
template <> TypePtr SqlTypeOf<Date>() { return arrow::date32(); }
template <> TypePtr SqlTypeOf<Timestamp>() { return TimestampType(); }
// clang-format on

Owner TextOwnerOf(std::span<const Column> columns) {
  auto owners = std::make_shared<std::vector<Owner>>();
  for (const Column& column : columns) {
    owners->push_back(OwnerOfText(column));
  }
  return owners;
}

namespace row_wise {

Column FixedResult(const Inputs& in) { return Column::Fixed(TypeOf(*in.call.type).width, in.rows); }

Resolver MakeResolver(std::vector<TypePtr> parameters, const TypePtr& result, Compute compute,
                      RowWiseOptions options) {
  if (!options.result) options.result = result;
  return [parameters = std::move(parameters), compute = std::move(compute),
          options = std::move(options)](Request& call) {
    const auto missing = static_cast<ptrdiff_t>(parameters.size() - call.args.size());
    call.args.insert(call.args.end(), options.defaults.end() - missing, options.defaults.end());
    for (size_t i = 0; i < parameters.size(); ++i) call.Coerce(i, parameters[i]);
    return call.Finish(options.result, compute,
                       {.can_fail = options.can_fail, .null_is_error = options.null_is_error});
  };
}

}  // namespace row_wise
}  // namespace riffle
