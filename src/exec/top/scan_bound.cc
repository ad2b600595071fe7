#include "exec/top/scan_bound.h"

#include <mutex>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "columns/nested_values.h"
#include "columns/take.h"
#include "exec/split_runs.h"
#include "exec/top/candidates.h"
#include "expr/call.h"
#include "expr/kernel.h"
#include "io/dataset.h"
#include "kernels/sort_rows.h"
#include "plan/builders.h"
#include "plan/optimizer/estimate.h"

namespace riffle {
namespace {

/// Any rows give a bound, if they are as many as are wanted. More rows give a closer one.
enum class Look { kAtEnds, kAtAll };

class BoundFinder {
 public:
  BoundFinder(Stages& stages, const TopNode& top)
      : stages_(stages), context_(stages.context()), wanted_(top.rows), order_(top.keys[0]) {
    order_.column = 0;
  }

  /// `column` is the key's place in the plan.
  PlanPtr Bounded(const PlanPtr& plan, int column) {
    if (const auto* project = plan->As<ProjectNode>()) {
      const Expr& key = *project->columns[column];
      if (key.kind != Expr::kColumn) return plan;
      return std::make_shared<Plan>(
          ProjectNode{Bounded(project->input, key.index), project->columns}, plan->schema,
          plan->name);
    }
    const auto* scan = plan->As<ScanNode>();
    if (scan == nullptr || !Suits(*scan, *plan->schema->field(column)->type())) return plan;
    const int64_t batches = *MostRows(*plan) / context_.common_tuning.batch_rows;
    constexpr int64_t kLeastBatches = 8;
    if (batches < std::max(kLeastBatches, 2 * std::ssize(scan->dataset->paths))) return plan;

    ScanNode bounded = *scan;
    const auto tighten = [&](Look look) {
      const Plan keys{ScanNode{scan->dataset, {scan->columns[column]}, bounded.filter},
                      arrow::schema({plan->schema->field(column)}), plan->name};
      Exprs terms = Conjuncts(scan->filter);
      if (const ExprPtr bound = Find(keys, look)) {
        terms.push_back(bound);
        bounded.filter = Conjunction(terms);
      }
    };
    // A table that is sorted either way has its best rows at one end.
    tighten(Look::kAtEnds);
    // Reading the keys twice pays if the other columns of many pages then stay unread.
    if (scan->columns.size() > 2 && wanted_ <= 2 * batches) tighten(Look::kAtAll);
    return std::make_shared<Plan>(std::move(bounded), plan->schema, plan->name);
  }

 private:
  static bool Suits(const ScanNode& scan, const arrow::DataType& key) {
    const arrow::Type::type id = key.id();
    const bool is_plain = arrow::is_integer(id) || id == arrow::Type::FLOAT ||
                          id == arrow::Type::DOUBLE || id == arrow::Type::DECIMAL128 ||
                          id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP ||
                          id == arrow::Type::STRING;
    return is_plain && scan.dataset->has_exact_rows && !(scan.filter && RunsUserCode(*scan.filter));
  }

  /// A term over the dataset that the wanted rows satisfy; null if all rows may be among them.
  ExprPtr Find(const Plan& keys, Look look) {
    const TypePtr& type = keys.schema->field(0)->type();
    Pipeline scan = Lower(stages_, keys);
    std::optional<Column> value;
    stages_.End(scan, "find a bound",
                [&] { value = BestOfRanks(LastWanted(std::move(scan.source), look), type); });
    if (!value) return nullptr;
    const ExprPtr key = ColumnRef(keys.As<ScanNode>()->columns[0], type);
    const ExprPtr is_null = Call("isnull", {key});
    if (value->IsNull(0)) return order_.nulls_first ? is_null : nullptr;
    const ExprPtr within = Call(order_.descending ? ">=" : "<=", {key, Literal(*value, type)});
    return order_.nulls_first ? Call("or", {within, is_null}) : within;
  }

  /// The key of the last wanted row among those that this rank looks at, packed; or else nothing.
  std::string LastWanted(std::unique_ptr<Source> keys, Look look) const {
    const SplitRuns runs =
        look == Look::kAtAll ? SplitRuns(stages_, std::move(keys)) : SplitRuns(std::move(keys));
    std::vector<int> chosen = FirstIndices(runs.extents().size());
    if (look == Look::kAtEnds && chosen.size() > 2) chosen = {0, chosen.back()};
    std::mutex mutex;
    std::vector<Column> found;
    context_.ForEachTask(std::ssize(chosen), [&](int64_t i) {
      Candidates candidates({order_}, wanted_, *runs.schema(), context_.tuning.work_bytes / 4,
                            [&](const Batch& best) {
                              const std::lock_guard lock(mutex);
                              found.push_back(best.columns[0]);
                            });
      runs.Consume(chosen[i], {0}, [&](const Batch& batch) {
        context_.comm.ThrowIfStopped();
        candidates.Add(batch);
      });
      candidates.Flush();
    });
    const Column all = found.empty() ? Column() : Concatenate(found);
    if (all.size < wanted_) return "";
    const TypePtr& type = runs.schema()->field(0)->type();
    return std::string(Packed(InPlace(wanted_ - 1, all, type), *type).BytesAt(0));
  }

  std::optional<Column> BestOfRanks(const std::string& own, const TypePtr& type) const {
    std::string bytes;
    std::vector<size_t> ends;
    for (const std::string& packed : context_.comm.AllGather(own)) {
      if (!packed.empty()) ends.push_back(bytes.append(packed).size());
    }
    if (ends.empty()) return std::nullopt;
    return InPlace(0, Unpacked(Column::TextFromEnds(Buffer::CopyOf(bytes), ends), *type), type);
  }

  /// The value that sorting would put in this place.
  Column InPlace(int64_t place, const Column& values, const TypePtr& type) const {
    return Take(values, Rows(SortRows({KeyColumn(values, type, order_)})).subspan(place, 1));
  }

  Stages& stages_;
  RankContext& context_;
  int64_t wanted_;
  SortKey order_;
};

}  // namespace

PlanPtr WithBoundedScan(Stages& stages, const TopNode& top) {
  // The bound depends on the number of ranks, and a saved stage must not.
  if (stages.only_explains() || stages.saved() != nullptr) return top.input;
  return BoundFinder(stages, top).Bounded(top.input, top.keys[0].column);
}

}  // namespace riffle
