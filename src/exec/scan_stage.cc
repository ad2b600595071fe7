#include "exec/scan_stage.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include "columns/key_filter.h"
#include "exec/buckets/by_bucket.h"
#include "exec/scan_exclusion.h"
#include "expr/call.h"
#include "expr/evaluate.h"
#include "expr/kernel.h"
#include "io/dataset_reader.h"
#include "plan/builders.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

RowTest TestOf(const Exprs& terms) {
  const std::vector<int> columns = ColumnsOf(terms);
  const ExprPtr condition = Rewrite(Conjunction(terms), [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind != Expr::kColumn) return nullptr;
    return ColumnRef(std::ranges::find(columns, part->index) - columns.begin(), part->type);
  });
  return {.columns = columns,
          .select = [condition](const Batch& batch) { return RowsWhereTrue(*condition, batch); },
          .can_fail = CanFail(*condition),
          .runs_user_code = RunsUserCode(*condition)};
}

/// Terms on the same columns that cannot fail become one test.
std::vector<RowTest> TestsOf(const Exprs& terms) {
  std::vector<Exprs> groups;
  std::map<std::vector<int>, size_t> safe_groups;
  for (const ExprPtr& term : terms) {
    size_t group = groups.size();
    if (!CanFail(*term)) group = safe_groups.try_emplace(ColumnsOf({term}), group).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(term);
  }
  std::vector<RowTest> tests(groups.size());
  std::ranges::transform(groups, tests.begin(), TestOf);
  return tests;
}

/// Adds the terms that say what the filter's bounds do.
void AddKeyBounds(const KeyFilter& filter, const ExprPtr& key, Exprs& terms) {
  const ColumnType type = TypeOf(*key->type);
  if (type.kind != ColumnType::kSigned || type.width > sizeof(int64_t)) return;
  const int64_t most = INT64_MAX >> (64 - 8 * type.width);
  const auto add = [&](const char* comparison, int64_t bound) {
    const Column value = Column::Fixed(type.width, 1);
    std::memcpy(value.values.data(), &bound, type.width);
    terms.push_back(Call(comparison, {key, Literal(value, key->type)}));
  };
  if (filter.least > ~most) add(">=", std::min(filter.least, most));
  if (filter.greatest < most) add("<=", std::max(filter.greatest, ~most));
}

ScanRequest RequestFor(const ScanNode& node, const Plan& plan) {
  Exprs terms = Conjuncts(node.filter);
  ScanRequest request{node.dataset, node.columns, plan.schema, TestsOf(terms)};
  for (const ScanNode::Narrowing& narrowing : node.narrowings) {
    const std::shared_ptr<const KeyFilter>& filter = narrowing.filter;
    RowTest& test = request.tests.emplace_back();
    for (const int column : narrowing.columns) test.columns.push_back(node.columns[column]);
    test.select = [filter](const Batch& keys) { return filter->Select(keys); };
    test.is_optional = !filter->is_required;
    AddKeyBounds(*filter,
                 ColumnRef(test.columns[0], node.dataset->FieldAt(test.columns[0])->type()), terms);
  }
  request.exclusion = ExclusionFor(terms);
  return request;
}

}  // namespace

Pipeline Lower(Stages& stages, const ScanNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  ScanRequest request = RequestFor(node, plan);
  request.buckets = stages.buckets;
  DatasetScan scan = Scan(context, std::move(request));
  const int64_t skipped_rows = scan.skipped_rows;
  std::unique_ptr<Source> source =
      stages.buckets > 0 ? BucketsOfScan(stages, plan, std::move(scan)) : std::move(scan.source);
  const Extent total = TotalExtent(context, *source);
  const bool is_filtered = node.filter || !node.narrowings.empty();
  std::vector details = {fmt::format("{} file(s), {}{} rows, about {} in memory",
                                     node.dataset->paths.size(), is_filtered ? "about " : "",
                                     total.rows, FormatByteSize(total.bytes))};
  if (node.filter) {
    details.push_back("where " +
                      ToString(*node.filter, node.dataset->SchemaWithHidden()->field_names()));
  }
  if (const size_t unopened = node.dataset->listing->files.size() - node.dataset->paths.size()) {
    details.push_back(fmt::format("folders rule out {} more file(s), unopened", unopened));
  }
  if (skipped_rows > 0) {
    details.push_back(fmt::format("folders and statistics rule out {} rows", skipped_rows));
  }
  return {std::move(source), "scan " + plan.name, std::move(details)};
}

Pipeline Lower(Stages& stages, const GenerateNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  return {Generate(context, node.table),
          "generate " + plan.name,
          {fmt::format("{} rows", node.table.rows)}};
}

}  // namespace riffle
