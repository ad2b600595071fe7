#include <arrow/type.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/take.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/row_lists.h"
#include "expr/types.h"
#include "kernels/key_hash.h"

namespace riffle {
namespace {

/// A byte for each row of sorted lists: whether its value is that of the row before.
PoolVector<uint8_t> Repeats(const RowLists& lists, const TypePtr& type) {
  const int64_t count = lists.rows.rows;
  PoolVector<uint8_t> repeats(count + 1, 1);
  if (count > 1) {
    const EqualityKeys keys{count, {KeyColumn(lists.rows.columns[0], type)}};
    const PoolVector<uint32_t> rows = FirstRows(count);
    keys.ClearIfDifferent(Rows(rows).subspan(1), keys, Rows(rows).first(count - 1), &repeats[1]);
  }
  for (const uint32_t offset : lists.offsets) repeats[offset] = 0;
  return repeats;
}

Recipe CollectSet(const AggregateCall& call) {
  const Part part = ListPart(call.args);
  return {part.state_types[0], {part}, [part](const Batch& states) {
            const TypePtr& type = part.inputs[0]->type;
            const RowLists lists(part, states, {{}});
            const PoolVector<uint8_t> repeats = Repeats(lists, type);
            PoolVector<uint32_t> kept;
            PoolVector<uint32_t> offsets(states.rows + 1, 0);
            for (int64_t group = 0; group < states.rows; offsets[++group] = kept.size()) {
              for (uint32_t row = lists.offsets[group]; row < lists.offsets[group + 1]; ++row) {
                if (repeats[row] == 0) kept.push_back(row);
              }
            }
            return MakeLists(offsets, Take(lists.rows.columns[0], kept), *type);
          }};
}

/// Distinct values have no order of their own; sorting them makes the result repeatable.
void CheckList(Request& request, AggregateCall& call) {
  if (call.distinct) call.within_group = {{request.args[0]}};
}

Recipe CollectList(const AggregateCall& call) {
  if (!call.within_group.empty()) return CollectSet(call);
  const Part part = ListPart(call.args);
  return {part.state_types[0], {part}};
}

void CheckListagg(Request& request, AggregateCall& call) {
  const ExprPtr value = request.args[0];
  const TypePtr type = IsBinary(value->type) ? arrow::binary() : arrow::utf8();
  if (call.distinct && call.within_group.empty()) call.within_group = {{value}};
  for (const AggregateCall::Order& order : call.within_group) {
    if (call.distinct && !Same(*order.key, *value)) {
      Fail("{} with DISTINCT can only be ordered by its own argument", call.name);
    }
  }
  request.Coerce(0, type);
  if (request.args.size() == 1) request.args.push_back(TextLiteral(""));
  request.Coerce(1, type);
  request.args[1] = Call("coalesce", {request.args[1], CastTo(TextLiteral(""), type)});
  ConstantArgument(request, 1, type);
}

Recipe Listagg(const AggregateCall& call) {
  Exprs inputs = {call.args[0]};
  std::vector<SortKey> order;
  for (const AggregateCall::Order& by : call.within_group) {
    if (!Same(*by.key, *inputs.back())) inputs.push_back(by.key);
    order.push_back({static_cast<int>(inputs.size()) - 1, by.descending, by.nulls_first});
  }
  const Part part = ListPart(inputs);
  const std::string separator(call.args[1]->value.BytesAt(0));
  return {call.args[0]->type, {part}, [=](const Batch& states) {
            const RowLists lists(part, states, order);
            ByteWriter text;
            PoolVector<size_t> ends(states.rows);
            const Buffer validity = Buffer::Allocate(states.rows);
            for (int64_t group = 0; group < states.rows; ends[group++] = text.size()) {
              const uint32_t first = lists.offsets[group];
              validity.data()[group] = first < lists.offsets[group + 1];
              for (uint32_t row = first; row < lists.offsets[group + 1]; ++row) {
                if (row > first) text.Append(separator);
                text.Append(lists.rows.columns[0].BytesAt(row));
              }
            }
            Column joined = Column::TextFromEnds(text.Finish(), ends);
            joined.validity = validity;
            return joined;
          }};
}

/// Leaves the value as the one argument, and as the order that breaks ties.
void CheckMode(Request& request, AggregateCall& call) {
  if (call.within_group.size() != (request.args.empty() ? 1 : 0)) {
    Fail("write mode(value) or mode() WITHIN GROUP (ORDER BY value)");
  }
  if (request.args.empty()) {
    request.args = {call.within_group[0].key};
    return;
  }
  if (request.args.size() == 2) ConstantArgument(request, 1, arrow::boolean());
  request.args.resize(1);
  CheckOrderable(request, 0);
  call.within_group = {{request.args[0]}};
}

Recipe Mode(const AggregateCall& call) {
  const Part part = ListPart(call.args);
  const TypePtr& type = call.args[0]->type;
  const SortKey order{.descending = call.within_group[0].descending};
  return {type, {part}, [=](const Batch& states) {
            const RowLists lists(part, states, {order});
            if (lists.rows.rows == 0) return Column::AllNull(TypeOf(*type), states.rows);
            const PoolVector<uint8_t> repeats = Repeats(lists, type);
            PoolVector<uint32_t> chosen(states.rows, 0);
            const Buffer validity = Buffer::Allocate(states.rows);
            for (int64_t group = 0; group < states.rows; ++group) {
              int64_t longest = 0;
              int64_t run = 0;
              for (uint32_t row = lists.offsets[group]; row < lists.offsets[group + 1]; ++row) {
                run = repeats[row] != 0 ? run + 1 : 1;
                if (run > longest) chosen[group] = row;
                longest = std::max(longest, run);
              }
              validity.data()[group] = longest > 0;
            }
            Column modes = Take(lists.rows.columns[0], chosen);
            modes.validity = validity;
            return modes;
          }};
}

}  // namespace

AggregateFamily CollectionAggregates() {
  return {
      {"collect_list array_agg",
       {1},
       "value",
       "An array of the values, in the order of the rows.",
       CheckList,
       CollectList},
      {"collect_set",
       {1},
       "value",
       "A sorted array of the distinct values.",
       [](Request& request, AggregateCall&) { CheckOrderable(request, 0); },
       CollectSet,
       AggregateFunction::kIgnoresRepeats},
      {"listagg string_agg",
       {1, 2},
       "text [, separator]",
       "The values joined, in the order of WITHIN GROUP or else of the rows.",
       CheckListagg,
       Listagg,
       AggregateFunction::kTakesOrder},
      {"mode",
       {0, 2},
       "value [, deterministic]",
       "The most frequent value; of several, the least, or the first by WITHIN GROUP.",
       CheckMode,
       Mode,
       AggregateFunction::kTakesOrder},
  };
}

}  // namespace riffle
