#include "plan/scans.h"

#include <set>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/take.h"
#include "expr/evaluate.h"
#include "expr/kernel.h"
#include "io/dataset_reader.h"
#include "plan/builders.h"

namespace riffle {
namespace {

using Files = std::vector<uint32_t>;

Files Either(const Files& a, const Files& b) {
  Files both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

/// For a condition that reads only columns that folders give.
Files Evaluated(const Dataset& dataset, const ExprPtr& condition, const Files& files) {
  Batch values{std::ssize(files), std::vector<Column>(dataset.schema->num_fields())};
  Files unnamed;  // Their folders say nothing of a column that they may hold themselves.
  for (const int column : ColumnsOf({condition})) {
    const size_t key =
        std::ranges::find(dataset.folder_columns, column) - dataset.folder_columns.begin();
    const auto& [type, all] = dataset.listing->folder_columns[key].values;
    values.columns[column] = Cast(Take(all, files), type, dataset.schema->field(column)->type());
    if (dataset.IsInNoFile(column)) continue;
    Files nulls;
    std::ranges::copy_if(files, std::back_inserter(nulls),
                         [&](uint32_t file) { return all.IsNull(file); });
    unnamed = Either(unnamed, nulls);
  }
  Files passed;
  for (const uint32_t row : RowsWhereTrue(*condition, values)) passed.push_back(files[row]);
  return Either(passed, unnamed);
}

/// Whether a column that is in both files and folders is the same in both, judged by a few rows.
bool AgreesWithFolders(const Dataset& dataset, int column, const Tuning& tuning) {
  constexpr int64_t kRows = 1024;
  const auto& [type, folders] = dataset.folder_values.at(column);
  const DatasetReader reader(dataset, 1);
  for (int file = 0; file < dataset.paths.size(); ++file) {
    if (dataset.extents[file].rows == 0 || folders.IsNull(file)) continue;
    const Column named = Cast(folders.Slice(file, 1), type, reader.TypeOfColumn(column));
    const Batch sample =
        reader.Peek({file, {0, dataset.extents[file].rows}}, std::array{column}, kRows, tuning);
    return std::ranges::all_of(FirstRows(sample.rows), [&](uint32_t row) {
      return !sample.columns[0].IsNull(row) && sample.columns[0].BytesAt(row) == named.BytesAt(0);
    });
  }
  return false;
}

/// Collective.
bool IsBelieved(RankContext& context, const Dataset& dataset, int column) {
  if (!dataset.folder_values.contains(column)) return false;
  if (dataset.IsInNoFile(column)) return true;
  bool agrees = false;
  try {
    agrees = context.comm.is_root() && !dataset.text &&
             AgreesWithFolders(dataset, column, context.tuning);
  } catch (const Error&) {
    agrees = false;
  }
  return context.comm.Any(agrees);
}

}  // namespace

std::vector<const ScanNode*> ScansOf(const Plan& plan) {
  std::vector<const ScanNode*> scans;
  std::set<const Plan*> seen;
  for (std::vector left = {&plan}; !left.empty();) {
    const Plan* step = left.back();
    left.pop_back();
    if (!seen.insert(step).second) continue;
    if (const auto* scan = step->As<ScanNode>()) scans.push_back(scan);
    for (const PlanPtr& input : InputsOf(*step)) left.push_back(input.get());
  }
  return scans;
}

Files FilesPassing(const Dataset& dataset, const std::vector<int>& columns,
                   const ExprPtr& condition, Files files) {
  if (!condition || files.empty()) return files;
  const auto is_known = [&](int column) { return std::ranges::contains(columns, column); };
  if (IsCall(*condition, "and")) {
    for (const ExprPtr& term : condition->args) {
      files = FilesPassing(dataset, columns, term, std::move(files));
    }
  } else if (std::ranges::all_of(ColumnsOf({condition}), is_known) && !RunsUserCode(*condition)) {
    try {
      return Evaluated(dataset, condition, files);
    } catch (const Error&) {
      return files;  // Another term may keep the offending rows from it.
    }
  } else if (IsCall(*condition, "or")) {
    Files passed;
    for (const ExprPtr& term : condition->args) {
      passed = Either(passed, FilesPassing(dataset, columns, term, files));
    }
    return passed;
  }
  return files;
}

Files FilesNeeded(RankContext& context, const Plan& plan, const Dataset& dataset) {
  Files needed;
  for (const ScanNode* scan : ScansOf(plan)) {
    if (scan->dataset.get() != &dataset) continue;
    std::vector<int> columns = ColumnsOf(Conjuncts(scan->filter));
    // A row's position counts the rows of the files that are skipped.
    const int row_index = dataset.PlaceOf(kRowIndex);
    if (std::ranges::count(scan->columns, row_index) + std::ranges::count(columns, row_index) > 0) {
      return AllFiles(*dataset.listing);
    }
    std::erase_if(columns, [&](int column) { return !IsBelieved(context, dataset, column); });
    needed =
        Either(needed, FilesPassing(dataset, columns, scan->filter, AllFiles(*dataset.listing)));
  }
  return needed;
}

}  // namespace riffle
