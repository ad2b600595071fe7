#include "plan/bucket_plans.h"

#include <arrow/type.h>

#include "base/error.h"
#include "expr/call.h"
#include "plan/builders.h"

namespace riffle {

void CheckBuckets(const Plan& table, const std::vector<int>& folder_columns,
                  const Buckets& buckets) {
  constexpr int kMostBuckets = 100'000;  // As in Spark.
  if (buckets.count == 0 && buckets.columns.empty() && buckets.sorted_by.empty()) return;
  if (buckets.count < 1 || buckets.count > kMostBuckets) {
    Fail("the number of buckets must be from 1 to {}", kMostBuckets);
  }
  if (buckets.columns.empty()) Fail("buckets need at least one column to go by");
  for (const auto& names : {buckets.columns, buckets.sorted_by}) {
    std::vector<int> seen;
    for (const std::string& name : names) {
      const int column = FindColumn(*table.schema, name, table.name);
      if (const TypePtr& type = table.schema->field(column)->type(); !IsOrderable(*type)) {
        Fail("buckets cannot go by the column \"{}\", which is {}", name, SqlName(*type));
      }
      if (std::ranges::contains(folder_columns, column)) {
        Fail("column \"{}\" names the partitions, so buckets cannot go by it", name);
      }
      if (std::ranges::contains(seen, column)) Fail("column \"{}\" is named twice", name);
      seen.push_back(column);
    }
  }
}

PlanPtr PlanBuckets(const PlanPtr& input, const std::vector<int>& folder_columns,
                    const Buckets& buckets) {
  const auto find = [&](const std::string& name) {
    return FindColumn(*input->schema, name, input->name);
  };
  Exprs columns = AllColumns(*input);
  Exprs hashed(buckets.columns.size());
  std::ranges::transform(buckets.columns, hashed.begin(),
                         [&](const std::string& name) { return columns[find(name)]; });
  std::vector<SortKey> keys(folder_columns.size());
  std::ranges::transform(folder_columns, keys.begin(), [](int column) { return SortKey{column}; });
  keys.push_back({input->schema->num_fields()});
  for (const std::string& name : buckets.sorted_by) keys.push_back({find(name)});
  columns.push_back(Call("pmod", {Call("hash", hashed), IntLiteral(buckets.count)}));
  std::vector<std::string> names = input->schema->field_names();
  names.emplace_back("bucket");
  return PlanSameColumns(SortNode{PlanProject(input, columns, names), keys});
}

}  // namespace riffle
