#include "expr/aggregate/aggregates.h"

#include "columns/take.h"
#include "expr/aggregate/aggregate_function.h"

namespace riffle {

struct Aggregates::Layout {
  /// A part, and which of all inputs and state columns are its own.
  struct Place {
    Part part;
    std::vector<int> inputs;
    std::vector<int> states;
  };

  struct Result {
    std::vector<int> states;
    std::function<Column(const Batch&)> finish;
  };

  std::vector<Place> places;
  std::vector<Result> results;
};

namespace {

void Append(Batch more, Batch& whole) {
  std::ranges::move(more.columns, std::back_inserter(whole.columns));
}

/// For so few groups, a vectorised search for each is quicker than counting rows into place.
Grouping GatherFew(Rows groups, int64_t group_count) {
  const PoolVector<char> bytes(groups.begin(), groups.end());
  Grouping gathered;
  gathered.rows.resize(groups.size());
  for (uint32_t group = 0, begin = 0; group < group_count; ++group) {
    const PoolVector<uint32_t> rows =
        RowsWhere({bytes.data(), bytes.size()}, static_cast<char>(group));
    if (rows.empty()) continue;
    gathered.groups.push_back({group, begin, static_cast<uint32_t>(rows.size())});
    std::ranges::copy(rows, &gathered.rows[begin]);
    begin += rows.size();
  }
  return gathered;
}

Membership MembershipOf(Rows groups, int64_t rows, int64_t group_count, size_t parts) {
  constexpr int64_t kFewGroups = 16;
  constexpr size_t kPartsWorthGathering = 3;
  if (groups.empty() || group_count == 1) return {.gathered = Grouping::AllTo(rows, 0, 1)};
  if (group_count > kFewGroups || parts < kPartsWorthGathering) return {.groups = groups};
  return {.gathered = GatherFew(groups, group_count)};
}

}  // namespace

Aggregates::Aggregates(std::span<const AggregateCall> calls) {
  auto layout = std::make_shared<Layout>();
  const auto place_of = [&](const Part& part) -> const Layout::Place& {
    for (const Layout::Place& place : layout->places) {
      if (place.part.kind != part.kind) continue;
      if (std::ranges::equal(place.part.inputs, part.inputs, SameExpr)) return place;
    }
    Layout::Place& place = layout->places.emplace_back(Layout::Place{part});
    for (const ExprPtr& input : part.inputs) {
      const auto known = std::ranges::find_if(inputs_, std::bind_front(SameExpr, input));
      place.inputs.push_back(known - inputs_.begin());
      if (known == inputs_.end()) inputs_.push_back(input);
    }
    for (const TypePtr& type : part.state_types) {
      place.states.push_back(state_types_.size());
      state_types_.push_back(type);
    }
    keeps_rows_ |= part.keeps_rows;
    initial_bytes_ += part.initial_bytes;
    return place;
  };
  for (const AggregateCall& call : calls) {
    Recipe recipe = call.function->recipe(call);
    std::vector<int> states;
    for (Part& part : recipe.parts) {
      if (call.filter && part.inputs.empty()) part.inputs = {BoolLiteral(true)};
      for (ExprPtr& input : part.inputs) input = OnlyWhere(call.filter, input);
      std::ranges::copy(place_of(part).states, std::back_inserter(states));
    }
    layout->results.push_back({std::move(states), std::move(recipe.finish)});
  }
  layout_ = std::move(layout);
}

Batch Aggregates::StatesOfRows(const Batch& inputs) const {
  Batch states{inputs.rows, {}};
  for (const Layout::Place& place : layout_->places) {
    Append(place.part.make()->StatesOfRows(inputs.Select(place.inputs)), states);
  }
  return states;
}

std::optional<Batch> Aggregates::FrameStates(const Batch& states, Rows begins, Rows ends) const {
  Batch frames{std::ssize(begins), {}};
  for (const Layout::Place& place : layout_->places) {
    const auto own = place.part.make()->FrameStates(states.Select(place.states), begins, ends);
    if (!own) return std::nullopt;
    Append(*own, frames);
  }
  return frames;
}

Batch Aggregates::Results(const Batch& states) const {
  Batch results{states.rows, {}};
  for (const Layout::Result& result : layout_->results) {
    results.columns.push_back(result.finish(states.Select(result.states)));
  }
  return results;
}

Accumulators::Accumulators(const Aggregates& aggregates, int64_t groups)
    : layout_(aggregates.layout_) {
  for (const auto& place : layout_->places) parts_.push_back(place.part.make());
  Grow(groups);
}

Accumulators::Accumulators(Accumulators&&) noexcept = default;
Accumulators& Accumulators::operator=(Accumulators&&) noexcept = default;
Accumulators::~Accumulators() = default;

void Accumulators::Grow(int64_t groups) {
  if (groups <= size_) return;
  size_ = groups;
  for (const auto& part : parts_) part->Grow(groups);
}

void Accumulators::Update(const Batch& inputs, Rows groups) {
  const Membership membership = MembershipOf(groups, inputs.rows, size_, parts_.size());
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i]->Update(inputs.Select(layout_->places[i].inputs), membership);
  }
}

void Accumulators::Merge(const Batch& states, Rows groups) {
  const Membership membership = MembershipOf(groups, states.rows, size_, parts_.size());
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i]->Merge(states.Select(layout_->places[i].states), membership);
  }
}

Batch Accumulators::States() const {
  Batch states{size_, {}};
  for (const auto& part : parts_) Append(part->States(), states);
  return states;
}

int64_t Accumulators::ByteSize() const {
  int64_t bytes = 0;
  for (const auto& part : parts_) bytes += part->ByteSize();
  return bytes;
}

}  // namespace riffle
