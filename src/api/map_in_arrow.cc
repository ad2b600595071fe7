#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "api/frame.h"
#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/type_parser.h"
#include "expr/user/definitions.h"

namespace riffle::api {
namespace {

Batch FromUsersBatch(const std::shared_ptr<arrow::RecordBatch>& made, const arrow::Schema& schema) {
  if (!made || made->num_rows() == 0) return Batch::Empty(TypesOf(schema));
  if (made->num_columns() != schema.num_fields()) {
    Fail("it gave {} column(s), but its schema has {}", made->num_columns(), schema.num_fields());
  }
  Batch batch{made->num_rows()};
  for (int i = 0; i < schema.num_fields(); ++i) {
    // Going by place must not swap columns silently.
    const std::string& name = made->column_name(i);
    if (name != schema.field(i)->name() && schema.GetFieldIndex(name) >= 0) {
      Fail("it gave \"{}\" where its schema has \"{}\"", name, schema.field(i)->name());
    }
    batch.columns.push_back(FromUsersArray(made->column(i), schema.field(i)->type(), batch.rows));
  }
  return batch;
}

}  // namespace

DataFrame DataFrame::mapInArrow(const BatchMap& function, const std::string& schema,
                                FunctionOptions options) const {
  return mapInArrow(function, ParseSchema(schema), options);
}

DataFrame DataFrame::mapInArrow(const BatchMap& function,
                                const std::shared_ptr<arrow::Schema>& schema,
                                FunctionOptions options) const {
  if (!function || !schema) Fail<UsageError>("mapInArrow needs a function and a schema");
  SessionState& session = *handle().session;
  const std::string name = fmt::format("mapInArrow#{}", ++session.batch_maps);
  const Guard guard("the function of " + name, session.comm.size());
  const SchemaPtr output = LogicalSchema(*schema);
  return Then({*this}, [=](SessionState& /*session*/, const std::vector<Frame>& inputs) {
    const PlanPtr rows = RowsOf(inputs[0]);
    const auto map = [function, guard, output, input = rows->schema](const Batch& batch) {
      const std::shared_ptr<arrow::RecordBatch> given = riffle::ToArrow(batch, input);
      return guard([&] { return FromUsersBatch(Check(function(given)), *output); });
    };
    return sql::Table::Of(std::make_shared<Plan>(
        MapBatchesNode{rows, name, map, options.is_deterministic}, output, name));
  });
}

}  // namespace riffle::api
