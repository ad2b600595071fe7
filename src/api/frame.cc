#include "api/frame.h"

#include <atomic>
#include <unordered_map>

#include <arrow/type.h>

#include "api/frame_binding.h"
#include "base/default_rounding.h"
#include "exec/saved_stages.h"
#include "expr/kernel.h"
#include "io/dataset.h"
#include "plan/builders.h"

namespace riffle::api {
namespace {

// Past these, recursion over a plan or a lineage could exhaust the stack.
constexpr int kTallestFrame = 2500;
constexpr int kHeightOfJoin = 3;
constexpr int kMostSteps = 10'000;

/// The optimizer merges projections by their cost. Above this height, any small ones are merged.
constexpr int kTallPlan = 100;
constexpr int kMostTermsToMerge = 50;

struct Origin {
  size_t input;
  int column;
};

/// The column of an input's plan that a column of `plan` is a copy of.
std::optional<Origin> Trace(const PlanPtr& plan, int column, const std::vector<Frame>& inputs) {
  if (inputs.size() == 1 && plan == inputs[0].table.plan) return Origin{0, column};
  if (const auto* join = plan->As<JoinNode>(); join != nullptr && inputs.size() == 2) {
    const Side side = join->spec.outputs[column][kLeft] >= 0 ? kLeft : kRight;
    const int place = join->spec.outputs[column][side];
    if (join->inputs[side] != inputs[side].table.plan) return std::nullopt;
    return Origin{side, place};
  }
  const std::vector<PlanPtr> below = InputsOf(*plan);
  const Exprs* values = nullptr;
  if (const auto* project = plan->As<ProjectNode>()) values = &project->columns;
  if (const auto* aggregate = plan->As<AggregateNode>()) values = &aggregate->keys;
  if (const auto* expand = plan->As<ExpandNode>()) values = &expand->projections[0];
  if (values != nullptr) {
    if (column >= values->size() || (*values)[column]->kind != Expr::kColumn) return std::nullopt;
    column = (*values)[column]->index;
  }
  if (below.empty() || column >= below[0]->schema->num_fields()) return std::nullopt;
  return Trace(below[0], column, inputs);
}

/// A column that a step passes on under its name keeps its lineage, and its table's alias.
void Descend(Frame& frame, const std::vector<Frame>& inputs, Descent descent, uint64_t serial) {
  std::vector<std::unordered_multimap<int, size_t>> names(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    size_t shown = 0;
    const sql::Visibles& columns = inputs[input].table.columns;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (descent == Descent::kByPlace && columns[i].hidden) continue;
      names[input].emplace(descent == Descent::kByPlace ? shown++ : columns[i].value->index, i);
    }
  }
  for (sql::Visible& column : frame.table.columns) {
    std::optional<Origin> origin;
    if (!inputs.empty() && column.value->kind == Expr::kColumn) {
      origin = descent == Descent::kByPlace ? Origin{0, column.value->index}
                                            : Trace(frame.table.plan, column.value->index, inputs);
    }
    const sql::Visible* earlier = nullptr;
    std::shared_ptr<const Lineage> parent;
    if (origin) {
      const Frame& input = inputs[origin->input];
      for (auto [entry, end] = names[origin->input].equal_range(origin->column); entry != end;
           ++entry) {
        const sql::Visible& candidate = input.table.columns[entry->second];
        if (!sql::SameName(candidate.name, column.name)) continue;
        if (earlier != nullptr && candidate.hidden != column.hidden) continue;
        earlier = &candidate;
        parent = input.lineages[entry->second];
      }
    }
    if (earlier != nullptr && inputs.size() == 1 && column.table.empty()) {
      column.table = earlier->table;
    }
    frame.lineages.push_back(std::make_shared<Lineage>(TagOf(serial, column), std::move(parent)));
  }
}

/// Each join by names hides its left key again, which a chain of them would pile up.
void DropSpareNames(sql::Visibles& columns) {
  std::set<std::tuple<int, std::string, std::string>> hidden;
  std::erase_if(columns, [&](const sql::Visible& column) {
    return IsForOneStep(column) ||
           (column.hidden &&
            !hidden.emplace(column.value->index, column.table, column.name).second);
  });
}

/// Makes each name a column of the plan.
void Compute(sql::Table& table) {
  const auto is_column = [](const sql::Visible& column) {
    return column.value->kind == Expr::kColumn;
  };
  if (std::ranges::all_of(table.columns, is_column)) return;
  Exprs values;
  std::vector<std::string> names;
  std::unordered_map<int, int> places;  // Names of one column, as a join's key has, stay so.
  for (sql::Visible& column : table.columns) {
    int place = static_cast<int>(values.size());
    if (is_column(column)) place = places.emplace(column.value->index, place).first->second;
    if (place == values.size()) {
      values.push_back(column.value);
      names.push_back(column.name);
    }
    column.value = ColumnRef(place, column.value->type);
  }
  table.plan = PlanProject(table.plan, std::move(values), std::move(names));
}

/// Null unless the plan ends in two projections that can be one.
PlanPtr MergedProjections(const Plan& plan) {
  const auto* upper = plan.As<ProjectNode>();
  const auto* lower = upper != nullptr ? upper->input->As<ProjectNode>() : nullptr;
  const auto is_deterministic = [](const ExprPtr& value) { return IsDeterministic(*value); };
  if (lower == nullptr || !std::ranges::all_of(lower->columns, is_deterministic)) return nullptr;
  ProjectNode merged{lower->input};
  for (const ExprPtr& value : upper->columns) {
    merged.columns.push_back(Substitute(value, lower->columns));
    if (value->kind == Expr::kColumn) continue;
    int terms = 0;
    Visit(merged.columns.back(), [&](const ExprPtr&) { ++terms; });
    if (terms > kMostTermsToMerge) return nullptr;
  }
  return std::make_shared<Plan>(std::move(merged), plan.schema, plan.name);
}

int HeightOf(const Plan& plan, std::map<const Plan*, int>& known) {
  if (const auto found = known.find(&plan); found != known.end()) return found->second;
  const auto* cached = plan.As<CachedNode>();
  int height = cached != nullptr ? HeightOf(*cached->definition, known) : 0;
  for (const PlanPtr& input : InputsOf(plan)) height = std::max(height, HeightOf(*input, known));
  return known[&plan] = height + (plan.As<JoinNode>() != nullptr ? kHeightOfJoin : 1);
}

void Measure(Frame& frame, const std::vector<Frame>& inputs) {
  std::map<const Plan*, int> heights;
  for (const Frame& input : inputs) {
    heights[input.table.plan.get()] = input.height;
    frame.steps = std::max(frame.steps, input.steps + 1);
  }
  frame.height = HeightOf(*frame.table.plan, heights);
  if (PlanPtr merged = frame.height > kTallPlan ? MergedProjections(*frame.table.plan) : nullptr) {
    frame.table.plan = std::move(merged);
    --frame.height;
  }
  if (frame.height > kTallestFrame || frame.steps > kMostSteps) {
    Fail(
        "the DataFrame has more than {} steps that each read the one before; checkpoint() ends "
        "such a chain",
        frame.height > kTallestFrame ? kTallestFrame : kMostSteps);
  }
}

std::shared_ptr<Frame> Make(SessionState& session, const std::vector<FramePtr>& inputs,
                            const Step& step, Descent descent, uint64_t serial) {
  const DefaultRounding rounding;
  std::vector<Frame> frames;
  for (const FramePtr& input : inputs) frames.push_back(*input);
  auto frame = std::make_shared<Frame>(step(session, frames));
  DropSpareNames(frame->table.columns);
  if (frames.size() != 1) frame->table.hint.reset();
  if (frames.size() == 1 && !frame->table.hint) frame->table.hint = frames[0].table.hint;
  Descend(*frame, frames, descent, serial);
  Compute(frame->table);
  Measure(*frame, frames);
  return frame;
}

bool ReadsSampledText(const SessionState& session, const Plan& plan) {
  return !session.samples_all_rows &&
         std::ranges::any_of(DatasetsOf(plan), [](const auto& files) { return !!files->text; });
}

DataFrame Record(const std::shared_ptr<SessionState>& session, const std::vector<FramePtr>& inputs,
                 const Step& step, Descent descent) {
  static std::atomic<uint64_t> serials = 0;
  const uint64_t serial = ++serials;
  const uint64_t random_calls = session->catalog.random_calls;
  const std::shared_ptr<Frame> frame = Make(*session, inputs, step, descent, serial);
  if (inputs.empty() ? ReadsSampledText(*session, *frame->table.plan)
                     : std::ranges::any_of(inputs, [](const auto& in) { return !!in->recipe; })) {
    std::vector<std::shared_ptr<Recipe>> recipes;
    for (const FramePtr& input : inputs) {
      recipes.push_back(input->recipe ? input->recipe : std::make_shared<Recipe>(nullptr, input));
    }
    frame->recipe = std::make_shared<Recipe>([=](SessionState& state) {
      std::vector<FramePtr> wider;
      for (const auto& recipe : recipes) wider.push_back(recipe->Make(state));
      const uint64_t later_calls = std::exchange(state.catalog.random_calls, random_calls);
      FramePtr again = Make(state, wider, step, descent, serial);
      state.catalog.random_calls = later_calls;
      return again;
    });
  }
  return DataFrame(std::make_shared<FrameHandle>(session, frame));
}

}  // namespace

const FramePtr& Recipe::Make(SessionState& session) {
  if (!made) made = make(session);
  return made;
}

const FramePtr& FrameHandle::Latest() const {
  return frame->recipe && frame->recipe->made ? frame->recipe->made : frame;
}

const Frame& FrameHandle::Current() const {
  return frame->recipe && session->samples_all_rows ? *frame->recipe->Make(*session) : *frame;
}

DataFrame Then(const std::vector<DataFrame>& inputs, const Step& step, Descent descent) {
  const std::shared_ptr<SessionState>& session = inputs[0].handle().session;
  std::vector<FramePtr> frames;
  for (const DataFrame& input : inputs) {
    if (input.handle().session != session) {
      Fail<UsageError>("the two DataFrames belong to different sessions");
    }
    frames.push_back(input.handle().Latest());
  }
  return Record(session, frames, step, descent);
}

DataFrame Begin(const std::shared_ptr<SessionState>& session,
                const std::function<sql::Table(SessionState&)>& step) {
  std::optional<DataFrame> result;
  session->Run([&](RankContext& /*context*/) {
    session->Tick();
    result = Record(
        session, {}, [step](SessionState& state, const auto& /*none*/) { return step(state); },
        Descent::kAsPlanned);
  });
  return *result;
}

PlanPtr RowsOf(const Frame& frame) {
  const PlanPtr& plan = frame.table.plan;
  Exprs values;
  std::vector<std::string> names;
  bool is_in_order = true;
  for (const sql::Visible& column : frame.table.columns) {
    if (column.hidden) continue;
    is_in_order &= column.value->index == values.size();
    values.push_back(column.value);
    names.push_back(column.name);
  }
  if (is_in_order && names == plan->schema->field_names()) return plan;
  return PlanProject(plan, std::move(values), std::move(names));
}

}  // namespace riffle::api
