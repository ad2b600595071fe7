#include <arrow/type.h>

#include "base/error.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/user/definitions.h"
#include "expr/user/parameters.h"

namespace riffle {
namespace {

struct Definition {
  Guard guard;
  std::shared_ptr<const detail::AggregateCode> code;
  Parameters parameters;
  TypePtr state_type;
  int64_t initial_bytes = 0;  ///< Of a state.
};
using DefinitionPtr = std::shared_ptr<const Definition>;

/// The group of each row, as GroupStates takes them.
class GroupOfRow {
 public:
  GroupOfRow(const Membership& membership, int64_t rows) {
    const std::vector<Grouping::Group>& gathered = membership.gathered.groups;
    if (gathered.empty()) {
      groups_ = membership.groups.data();
    } else if (gathered.back().partition > 0) {
      listed_.resize(rows);
      membership.ForEach([&](uint32_t row, uint32_t group) { listed_[row] = group; });
      groups_ = listed_.data();
    }
  }

  const uint32_t* get() const { return groups_; }

 private:
  PoolVector<uint32_t> listed_;
  const uint32_t* groups_ = nullptr;
};

class UserAccumulator final : public Accumulator {
 public:
  explicit UserAccumulator(DefinitionPtr definition)
      : definition_(std::move(definition)), states_(definition_->code->NewStates()) {}

  void Grow(int64_t groups) override {
    definition_->guard([&] { states_->Grow(groups); });
    unmeasured_bytes_ += (groups - groups_) * definition_->initial_bytes;
    groups_ = groups;
  }

  void Update(const Batch& inputs, const Membership& membership) override {
    if (inputs.rows == 0) return;
    const UserArguments arguments(definition_->parameters, inputs.columns, inputs.rows);
    const GroupOfRow groups(membership, inputs.rows);
    definition_->guard([&] { states_->Update(arguments.get(), groups.get()); });
    NoteFed(inputs);
  }

  void Merge(const Batch& states, const Membership& membership) override {
    ColumnViews saved;
    saved.Add(states.columns[0], *definition_->state_type, states.rows);
    const GroupOfRow groups(membership, states.rows);
    definition_->guard([&] { states_->Merge(*saved.data(), states.rows, groups.get()); });
    NoteFed(states);
  }

  Batch States() const override {
    ColumnBuilder saved(definition_->state_type);
    definition_->guard([&] { states_->Save(saved.sink()); });
    return {groups_, {saved.Finish(groups_)}};
  }

  /// Measuring takes as long as the states are large, so it waits until they may have grown much.
  int64_t ByteSize() const override {
    if (4 * unmeasured_bytes_ > measured_bytes_) {
      measured_bytes_ = static_cast<int64_t>(states_->Measure());
      unmeasured_bytes_ = 0;
    }
    return measured_bytes_ + unmeasured_bytes_;
  }

  Batch StatesOfRows(const Batch& inputs) const override {
    UserAccumulator each(definition_);
    each.Grow(inputs.rows);
    const PoolVector<uint32_t> rows = FirstRows(inputs.rows);
    each.Update(inputs, {.groups = rows});
    return each.States();
  }

 private:
  void NoteFed(const Batch& rows) {
    constexpr int64_t kBytesPerNode = 32;
    if (definition_->code->saved_width() > 0) return;
    unmeasured_bytes_ += rows.ByteSize() + rows.rows * kBytesPerNode;
  }

  DefinitionPtr definition_;
  std::unique_ptr<detail::GroupStates> states_;
  int64_t groups_ = 0;
  mutable int64_t measured_bytes_ = 0;
  mutable int64_t unmeasured_bytes_ = 0;
};

Recipe RecipeOf(const DefinitionPtr& definition, const TypePtr& result, const AggregateCall& call) {
  constexpr int64_t kSmallStateBytes = 128;
  Exprs inputs = call.args;
  // FILTER makes the inputs NULL, so one must be a value that the function does not take NULL for.
  if (!std::ranges::contains(definition->parameters.take_null, false)) {
    inputs.push_back(BoolLiteral(true));
  }
  const Part part{.kind = call.name,
                  .inputs = std::move(inputs),
                  .state_types = {definition->state_type},
                  .make = [definition] { return std::make_unique<UserAccumulator>(definition); },
                  .keeps_rows = definition->code->saved_width() == 0 ||
                                definition->initial_bytes > kSmallStateBytes,
                  .initial_bytes = definition->initial_bytes};
  const auto finish = [definition, result](const Batch& states) {
    ColumnViews saved;
    saved.Add(states.columns[0], *definition->state_type, states.rows);
    ColumnBuilder results(result);
    definition->guard(
        [&] { definition->code->Finish(*saved.data(), states.rows, results.sink()); });
    return results.Finish(states.rows);
  };
  return {result, {part}, finish};
}

}  // namespace

UserFunction DefineAggregate(const UserName& name,
                             std::shared_ptr<const detail::AggregateCode> code) {
  const auto width = static_cast<int>(code->saved_width());
  const TypePtr result = ArrowTypeOf(code->signature().result);
  const Parameters parameters = Parameters::Of(code->signature());
  const int64_t initial_bytes = name.guard([&] {
    const auto states = code->NewStates();
    states->Grow(1);
    return states->Measure();
  });
  const auto definition = std::make_shared<const Definition>(
      name.guard, std::move(code), parameters,
      width == 0 ? arrow::binary() : arrow::fixed_size_binary(width), initial_bytes);

  const auto check = [parameters, unique = name.unique](Request& request, AggregateCall& call) {
    parameters.Coerce(request);
    // DISTINCT marks the rows of other calls by NULL.
    if (call.distinct && (parameters.types.empty() || parameters.take_null[0])) {
      Fail("{} takes no DISTINCT: that needs a first parameter that is no std::optional",
           call.name);
    }
    call.name = unique;
  };
  const AggregateFunction function{.names = name.name,
                                   .arity = {0, kAnyNumber},
                                   .check = check,
                                   .recipe = std::bind_front(RecipeOf, definition, result),
                                   .traits = AggregateFunction::kIsUsers};
  return {.summary = SummaryOf(name, FunctionSummary::kAggregate, parameters.Spelled(), *result),
          .aggregate = std::make_shared<const AggregateFunction>(function)};
}

}  // namespace riffle
