#include "expr/aggregate/percentiles.h"

#include <cmath>
#include <numeric>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/row_lists.h"
#include "expr/decimal.h"
#include "expr/types.h"
#include "kernels/sort_rows.h"

// A resolved call has the arguments (value, fractions [, weight]), or else, once the ranks are
// known, (value, fractions, last rank, total).

namespace riffle {
namespace {

constexpr size_t kWeightedArguments = 3;
constexpr size_t kRankedArguments = 4;

std::vector<double> FractionsOf(const Expr& literal) {
  const Column column =
      IsArray(literal.type) ? SplitLists(literal.value, *arrow::float64()).elements : literal.value;
  std::vector<double> fractions(column.size);
  for (int64_t i = 0; i < column.size; ++i) {
    fractions[i] = column.IsNull(i) ? NAN : column.as<double>()[i];
  }
  return fractions;
}

bool IsDescending(const AggregateCall& call) {
  return !call.within_group.empty() && call.within_group[0].descending;
}

/// The values of some groups, found by their ranks.
class RankedValues {
 public:
  RankedValues(const Part& part, const Batch& states)
      : is_plain_(part.inputs.size() == 1 && part.inputs[0]->type->id() == arrow::Type::DOUBLE),
        lists_(part, states, OrderOf(part)),
        totals_(states.rows, 0) {
    const std::vector<Column>& columns = lists_.rows.columns;
    if (columns.size() == 1) {
      std::adjacent_difference(lists_.offsets.begin() + 1, lists_.offsets.end(), totals_.begin());
      return;
    }
    last_ranks_.resize(lists_.rows.rows);
    for (int64_t group = 0; group < states.rows; ++group) {
      int64_t& total = totals_[group];
      for (uint32_t row = lists_.offsets[group]; row < lists_.offsets[group + 1]; ++row) {
        const int64_t number = columns[1].as<int64_t>()[row];
        if (columns.size() == kRankedArguments - 1) {
          last_ranks_[row] = number;
          total = columns[2].as<int64_t>()[row];
        } else if (__builtin_add_overflow(total, number, &total)) {
          Fail("the frequencies of a percentile overflow BIGINT");
        } else {
          last_ranks_[row] = total;
        }
      }
    }
  }

  int64_t total(int64_t group) const { return totals_[group]; }

  /// The row of the value with this rank, from 1.
  uint32_t Find(int64_t group, int64_t rank) const {
    if (last_ranks_.empty()) return lists_.offsets[group] + rank - 1;
    const auto begin = last_ranks_.begin();
    return std::lower_bound(begin + lists_.offsets[group], begin + lists_.offsets[group + 1] - 1,
                            rank) -
           begin;
  }

  /// A column that has the right values in the rows that were `found`.
  Column Values(PoolVector<uint32_t> found) const {
    const Column& values = lists_.rows.columns[0];
    if (!is_plain_) return values;
    Column selected = Column::Fixed(sizeof(double), values.size);
    const std::span words(selected.as<uint64_t>(), values.size);
    std::ranges::transform(std::span(values.as<uint64_t>(), values.size), words.begin(),
                           [](uint64_t bits) {
                             const uint64_t canonical = CanonicalFloat(bits);
                             return OrderedFloat(canonical == 0 ? bits : canonical);
                           });
    std::ranges::sort(found);
    auto next = found.begin();
    for (size_t group = 0; group < totals_.size(); ++group) {
      const uint32_t first = lists_.offsets[group];
      const auto places = next;
      for (; next != found.end() && *next < lists_.offsets[group + 1]; ++next) *next -= first;
      const std::span list = words.subspan(first, totals_[group]);
      SelectWords(list, {places, next});
      for (auto place = places; place != next; ++place) {
        if (place == places || *place != place[-1]) list[*place] = FloatFromOrdered(list[*place]);
      }
    }
    return selected;
  }

 private:
  /// By rank if that is known, and otherwise by value. Plain doubles need no sorting.
  std::vector<SortKey> OrderOf(const Part& part) const {
    if (is_plain_) return {};
    return {{part.inputs.size() == kRankedArguments - 1 ? 1 : 0}};
  }

  bool is_plain_;
  RowLists lists_;
  PoolVector<int64_t> last_ranks_;  // Empty if each value counts once.
  PoolVector<int64_t> totals_;
};

/// A result for each fraction of each group that has values: `share` of the way from one row to
/// another.
struct Choices {
  PoolVector<uint32_t> offsets = {0};
  PoolVector<uint32_t> lower;
  PoolVector<uint32_t> upper;
  PoolVector<double> share;
};

Choices Choose(const RankedValues& ranked, int64_t groups, const std::vector<double>& fractions,
               bool interpolates, bool descending) {
  Choices choices;
  for (int64_t group = 0; group < groups; ++group) {
    const int64_t total = ranked.total(group);
    const auto find = [&](double index) {
      const auto rank = static_cast<int64_t>(std::clamp<Int128>(index + 1, 1, total));
      return ranked.Find(group, descending ? total - rank + 1 : rank);
    };
    for (size_t i = 0; i < fractions.size() && total > 0; ++i) {
      const double index =
          interpolates ? (total - 1) * fractions[i] : std::ceil(total * fractions[i]) - 1;
      choices.lower.push_back(find(std::floor(index)));
      choices.upper.push_back(find(std::ceil(index)));
      choices.share.push_back(index - std::floor(index));
    }
    choices.offsets.push_back(choices.lower.size());
  }
  return choices;
}

Column Interpolate(const Column& values, const TypePtr& type, const Choices& choices) {
  Column results = Take(values, choices.lower);
  const bool is_double = IsFloat(type);
  const auto value_at = [&](uint32_t row) {
    return is_double ? values.as<double>()[row] : static_cast<double>(IntegerAt(values, row));
  };
  for (int64_t i = 0; i < results.size; ++i) {
    if (choices.share[i] == 0) continue;
    const double lower = value_at(choices.lower[i]);
    const double upper = value_at(choices.upper[i]);
    if (lower == upper) continue;
    const double between = (1 - choices.share[i]) * lower + choices.share[i] * upper;
    if (is_double) {
      results.as<double>()[i] = between;
    } else {
      SetInteger(results, i, static_cast<Int128>(between));
    }
  }
  return results;
}

/// An array for each group, or else its one result; NULL where there is none.
Column ByGroup(const Column& results, const TypePtr& type, Rows offsets, bool as_arrays) {
  const int64_t groups = std::ssize(offsets) - 1;
  const Buffer validity = Buffer::Allocate(groups);
  PoolVector<uint32_t> rows(groups);
  for (int64_t group = 0; group < groups; ++group) {
    validity.data()[group] = offsets[group] < offsets[group + 1];
    rows[group] = validity.data()[group] != 0 ? offsets[group] : 0;
  }
  if (as_arrays) return MakeLists(offsets, results, *type, validity);
  if (results.size == 0) return Column::AllNull(TypeOf(*type), groups);
  Column column = Take(results, rows);
  column.validity = validity;
  return column;
}

template <bool kInterpolates>
Recipe Percentile(const AggregateCall& call) {
  Exprs inputs = call.args;
  inputs.erase(inputs.begin() + 1);
  if (call.args.size() == kWeightedArguments) inputs[0] = UnlessNull(inputs[0], {inputs[1]});
  const Part part = ListPart(inputs);
  const TypePtr type = kInterpolates ? WithAllUnits(call.args[0]->type) : call.args[0]->type;
  const bool as_arrays = IsArray(call.args[1]->type);
  const std::vector<double> fractions = FractionsOf(*call.args[1]);
  const bool descending = IsDescending(call);
  return {as_arrays ? arrow::list(type) : type, {part}, [=](const Batch& states) {
            const RankedValues ranked(part, states);
            const Choices choices =
                Choose(ranked, states.rows, fractions, kInterpolates, descending);
            PoolVector<uint32_t> found = choices.lower;
            found.append_range(choices.upper);
            return ByGroup(Interpolate(ranked.Values(std::move(found)), type, choices), type,
                           choices.offsets, as_arrays);
          }};
}

void CheckFractions(Request& request, size_t i) {
  const bool is_array = IsArray(request.type(i));
  if (!is_array) request.Coerce(i, arrow::float64());
  ConstantArgument(request, i, is_array ? arrow::list(arrow::float64()) : arrow::float64());
  for (const double fraction : FractionsOf(*request.args[i])) {
    if (std::isnan(fraction) || fraction < 0 || fraction > 1) {
      Fail("the fraction of {} must be from 0 to 1, not {}", request.name, fraction);
    }
  }
}

void CheckValue(Request& request) {
  if (!CoerceIfInterval(request, 0)) request.Coerce(0, arrow::float64());
}

void CheckPercentile(Request& request, AggregateCall& /*call*/) {
  CheckValue(request);
  CheckFractions(request, 1);
  if (request.args.size() < kWeightedArguments) return;
  request.CoerceToInteger(2);
  const ExprPtr weight = CastTo(request.args[2], arrow::int64());
  const ExprPtr refusal =
      Call("raise_error", {TextLiteral("the frequency of a percentile must not be negative")});
  const ExprPtr is_negative = Call("<", {UnlessNull(weight, {request.args[0]}), BigintLiteral(0)});
  request.args[2] = Call("case", {is_negative, refusal, weight});
}

void CheckMedian(Request& request, AggregateCall& call) {
  request.args.push_back(NumberLiteral("0.5"));
  CheckPercentile(request, call);
}

void CheckWithinGroup(Request& request, AggregateCall& call) {
  if (call.within_group.size() != 1 || call.distinct) {
    Fail("write {}(fraction) WITHIN GROUP (ORDER BY value)", call.name);
  }
  CheckFractions(request, 0);
  request.args.insert(request.args.begin(), call.within_group[0].key);
  CheckValue(request);
  call.within_group[0].key = request.args[0];
}

void CheckApproximate(Request& request, AggregateCall& /*call*/) {
  if (!IsAnsiInterval(request.type(0)) && !IsMoment(request.type(0))) request.CoerceToNumber(0);
  CheckFractions(request, 1);
  if (request.args.size() == 2) return;
  request.CoerceToInteger(2);
  const int64_t accuracy = *ConstantArgument(request, 2, arrow::int64()).as<int64_t>();
  if (accuracy < 1 || accuracy > INT32_MAX) {
    Fail("the accuracy of {} must be from 1 to {}", request.name, INT32_MAX);
  }
  request.args.pop_back();
}

ExprPtr DoubleLiteral(double value) {
  return Literal(Tabulate(1, [&](int64_t) { return std::optional(value); }), arrow::float64());
}

}  // namespace

bool IsPercentile(const AggregateCall& call) {
  return (call.function->traits & AggregateFunction::kIsPercentile) != 0 &&
         call.args.size() < kRankedArguments;
}

ExprPtr WeightOf(const AggregateCall& percentile) {
  return percentile.args.size() == kWeightedArguments ? percentile.args[2] : nullptr;
}

AggregateCall OfRankedValues(const AggregateCall& percentile, const ExprPtr& value,
                             const ValueRanks& ranks) {
  constexpr double kSlack = 2;  // In ranks: covers every way of rounding to one.
  const auto as_double = [](const ExprPtr& rank) { return CastTo(rank, arrow::float64()); };
  const ExprPtr from =
      Call("-", {as_double(Call("-", {ranks.last, ranks.weight})), DoubleLiteral(kSlack)});
  const ExprPtr to = Call("+", {as_double(ranks.last), DoubleLiteral(kSlack)});
  Exprs is_near;
  for (const double fraction : FractionsOf(*percentile.args[1])) {
    const double ascending = IsDescending(percentile) ? 1 - fraction : fraction;
    const ExprPtr sought = Call("*", {as_double(ranks.total), DoubleLiteral(ascending)});
    is_near.push_back(Call("and", {Call("<=", {from, sought}), Call("<=", {sought, to})}));
  }
  while (is_near.size() < 2) is_near.push_back(BoolLiteral(false));
  AggregateCall call = percentile;
  call.args = {value, percentile.args[1], ranks.last, ranks.total};
  call.distinct = false;
  call.filter = Call("and", {Call("or", is_near), Call(">", {ranks.weight, BigintLiteral(0)})});
  for (AggregateCall::Order& order : call.within_group) order.key = value;
  return call;
}

AggregateFamily PercentileAggregates() {
  constexpr int kPlain = AggregateFunction::kIsPercentile;
  constexpr int kOrdered = kPlain | AggregateFunction::kTakesOrder;
  return {
      {"median",
       {1},
       "value",
       "The middle value, or the mean of the middle two.",
       CheckMedian,
       Percentile<true>,
       kPlain},
      {"percentile",
       {2, 3},
       "value, fractions [, frequency]",
       "The interpolated percentile, or an array of them.",
       CheckPercentile,
       Percentile<true>,
       kPlain},
      {"percentile_cont",
       {1},
       "fractions",
       "The interpolated percentile of WITHIN GROUP's values.",
       CheckWithinGroup,
       Percentile<true>,
       kOrdered},
      {"percentile_disc",
       {1},
       "fractions",
       "The first of WITHIN GROUP's values at which the fraction is reached.",
       CheckWithinGroup,
       Percentile<false>,
       kOrdered},
      {"percentile_approx approx_percentile",
       {2, 3},
       "value, fractions [, accuracy]",
       "The least value at which the fraction is reached; exact at any accuracy.",
       CheckApproximate,
       Percentile<false>,
       kPlain},
  };
}

}  // namespace riffle
