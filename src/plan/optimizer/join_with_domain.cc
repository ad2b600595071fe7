// The domain is the distinct values of the outer columns that a subquery reads. It is joined in
// where the correlated part of the subquery starts, and each step above keeps its values apart.

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/optimizer/correlation.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// Rows for all values of the domain, and the columns that say which value each row is for.
struct Tagged {
  RelationPtr rows;
  Ids tags;
};

class Domain {
 public:
  /// `values` has the columns `outer`.
  Domain(Query& query, RelationPtr values, IdSet outer)
      : query_(query), values_(std::move(values)), outer_(std::move(outer)) {}

  Tagged Tag(const RelationPtr& step) {
    if (!IsCorrelated(*step)) {
      const Tagged all = Values();
      const bool is_one_row = step->kind == Relation::kTable && step->made.empty() &&
                              step->origin->As<ValuesNode>() &&
                              step->origin->As<ValuesNode>()->rows.rows == 1;
      return {is_one_row ? all.rows : Join(Match::kInner, step, all.rows, {}), all.tags};
    }
    if (step->kind == Relation::kUnion) return TagUnion(*step);
    if (step->kind == Relation::kJoin) return TagJoin(*step);
    return Over(Tag(step->input()), *step);
  }

  Exprs SameTags(const Ids& a, const Ids& b) const {
    Exprs terms;
    for (size_t i = 0; i < a.size(); ++i) {
      // SQL cannot compare maps, but two that are copies of one have the same bytes.
      const TypePtr& own = query_.FieldOf(a[i])->type();
      const TypePtr type = IsOrderable(*own) ? own : arrow::binary();
      terms.push_back(Substitute(Call("<=>", {ColumnRef(0, type), ColumnRef(1, type)}),
                                 query_.Refs({a[i], b[i]})));
    }
    return terms;
  }

 private:
  bool IsCorrelated(const Relation& step) const { return Touches(step.outer, outer_); }

  Tagged Values() {
    Renaming renaming;
    Tagged copy{query_.Copy(values_, renaming)};
    for (const Id id : outer_) copy.tags.push_back(renaming.at(id));
    return copy;
  }

  Renaming ToTags(const Ids& tags) const {
    Renaming renaming;
    for (size_t i = 0; i < tags.size(); ++i) renaming[outer_[i]] = tags[i];
    return renaming;
  }

  [[gnu::noinline]] Tagged Over(const Tagged& input, const Relation& original) {
    const Renaming to_tags = ToTags(input.tags);
    Relation step = query_.Renamed(original, to_tags);
    switch (step.kind) {
      case Relation::kAggregate:
      case Relation::kWindow:
      case Relation::kLimit: {
        const RelationPtr keyed = PerKey(query_, step, input.rows, input.tags);
        if (step.kind != Relation::kAggregate || !step.keys.empty()) return {keyed, input.tags};
        const Tagged all = Values();
        return {JoinGroups(query_, all.rows, {keyed, SameTags(all.tags, input.tags)}), all.tags};
      }
      case Relation::kSubquery:
        step.inputs[kRight] = MapUpwards(step.inputs[kRight], [&](const RelationPtr& inner) {
          return Touches(inner->reads, outer_) ? Make(query_.Renamed(*inner, to_tags)) : inner;
        });
        [[fallthrough]];
      default:
        step.inputs[0] = input.rows;
        return {Make(std::move(step)), input.tags};
    }
  }

  Tagged TagUnion(Relation step) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Tagged branch = Tag(step.inputs[i]);
      step.inputs[i] = branch.rows;
      step.variants[i] = Concat(step.variants[i], query_.Refs(branch.tags));
    }
    const Ids tags = query_.NewColumnsLike(outer_);
    step.made = Concat(step.made, tags);
    return {Make(std::move(step)), tags};
  }

  Tagged TagJoin(Relation step) {
    const bool is_full = step.match == Match::kFull;
    const bool tags_right = is_full || IsCorrelated(*step.inputs[kRight]);
    const bool tags_left =
        step.match != Match::kInner || !tags_right || IsCorrelated(*step.inputs[kLeft]);
    const Tagged left = tags_left ? Tag(step.inputs[kLeft]) : Tagged{step.inputs[kLeft]};
    const Tagged right = tags_right ? Tag(step.inputs[kRight]) : Tagged{step.inputs[kRight]};
    const Ids& tags = tags_left ? left.tags : right.tags;
    step = query_.Renamed(std::move(step), ToTags(tags));
    step.inputs = {left.rows, right.rows};
    if (tags_left && tags_right) step.exprs = Concat(SameTags(left.tags, right.tags), step.exprs);
    if (!is_full) return {Make(std::move(step)), tags};

    const Ids merged = query_.NewColumnsLike(outer_);
    Exprs either;
    for (size_t i = 0; i < merged.size(); ++i) {
      either.push_back(Call("coalesce", query_.Refs({left.tags[i], right.tags[i]})));
    }
    return {Compute(Make(std::move(step)), merged, either), merged};
  }

  Query& query_;
  RelationPtr values_;
  IdSet outer_;
};

}  // namespace

Uncorrelated JoinWithDomain(Query& query, RelationPtr& input, const RelationPtr& subquery) {
  const IdSet outer = subquery->outer;
  input = query.Share(input, input->columns);
  Domain domain(query, query.Share(Distinct(input, outer), outer), outer);
  const Tagged tagged = domain.Tag(subquery);
  return {tagged.rows, domain.SameTags(outer, tagged.tags)};
}

}  // namespace riffle::optimizer
