// A script is refused with an Error, or else its queries can be optimized and described. Constant
// expressions are computed on the way, so this reaches the functions too.

#include <arrow/type.h>

#include "fuzz_input.h"
#include "plan/builders.h"
#include "plan/optimizer/optimizer.h"
#include "sql/binder/binder.h"
#include "sql/parser/parser.h"

namespace riffle::fuzz {
namespace {

void Plan(const Input& input) {
  sql::Catalog catalog({[]() -> RankContext& { Fail("there are no files"); },
                        [](ReadOptions options) { return options; }});
  const SchemaPtr schema = arrow::schema({{"a", arrow::int32()},
                                          {"b", arrow::utf8()},
                                          {"c", arrow::decimal128(9, 2)},
                                          {"d", arrow::date32()},
                                          {"e", arrow::list(arrow::float64())}});
  catalog.views["t"] = {"t", PlanValues(Batch::Empty(TypesOf(*schema)), schema)};
  for (const auto& statement : sql::Parse({"input", std::string(input.data.view())})) {
    const auto* query = std::get_if<sql::ast::QueryPtr>(&statement.form);
    if (query == nullptr) continue;
    const PlanPtr bound = sql::Bind(catalog, **query);
    const PlanPtr optimized = OptimizeWithKnownStatistics(bound);
    Require(optimized->schema->Equals(*bound->schema));
    Require(!DescribeNode(*optimized).empty());
  }
}

}  // namespace
}  // namespace riffle::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return riffle::fuzz::Try(riffle::fuzz::Plan, bytes, size);
}
