#pragma once

#include "riffle/udf_scalar.h"
#include "riffle/udf_state.h"

// The loops around a user's aggregate.

namespace riffle::detail {

/// A step either changes the state that it takes by reference, or gives the new one.
template <class Step, class State, class... Values>
void Advance(const Step& step, State& state, Values&&... values) {
  if constexpr (std::is_invocable_v<const Step&, State, Values...>) {
    static_assert(!std::is_void_v<std::invoke_result_t<const Step&, State, Values...>>,
                  "update and merge take the state by reference, or else return the new state");
    state = step(std::move(state), std::forward<Values>(values)...);
  } else {
    step(state, std::forward<Values>(values)...);
  }
}

template <class Parameters>
struct StateAmong;
template <class First, class... Rest>
struct StateAmong<TypeList<First, Rest...>> {
  using Type = std::decay_t<First>;
};

template <class Update>
using StateOf = StateAmong<ParametersOf<Update>>::Type;

template <class UpdateStep, class MergeStep, class FinishStep, class = ParametersOf<UpdateStep>>
class FoldCode;

template <class UpdateStep, class MergeStep, class FinishStep, class First, class... Parameters>
class FoldCode<UpdateStep, MergeStep, FinishStep, TypeList<First, Parameters...>> final
    : public AggregateCode {
  using State = std::decay_t<First>;
  using Result = std::decay_t<std::invoke_result_t<const FinishStep&, State&>>;

 public:
  FoldCode(State initial, UpdateStep update, MergeStep merge, FinishStep finish)
      : initial_(std::move(initial)),
        update_(std::move(update)),
        merge_(std::move(merge)),
        finish_(std::move(finish)) {}

  Signature signature() const override {
    return SignatureOf<Result, std::decay_t<Parameters>...>();
  }

  size_t saved_width() const override { return kIsFlat ? sizeof(State) : 0; }

  std::unique_ptr<GroupStates> NewStates() const override {
    return std::make_unique<States>(*this);
  }

  void Finish(const ColumnView& saved, size_t rows, const ColumnSink& results) const override {
    const ResultWriter<Result> writer(results, rows);
    State state = initial_;
    for (size_t row = 0; row < rows; ++row) {
      Load(saved, row, state);
      writer.Set(row, finish_(state));
    }
  }

 private:
  static constexpr bool kIsFlat = saved_state::IsFlat<State>();

  static void Load(const ColumnView& saved, size_t row, State& state) {
    const char* in =
        kIsFlat ? saved.as<char>() + row * sizeof(State) : saved.as<std::string_view>()[row].data();
    saved_state::LoadState(state, in);
  }

  class States final : public GroupStates {
   public:
    explicit States(const FoldCode& code) : code_(code) {}

    void Grow(size_t groups) override { cells_.resize(groups, {code_.initial_}); }

    void Update(const Arguments& given, const uint32_t* groups) override {
      const Arguments arguments = given;
      const ArgumentReader<std::decay_t<Parameters>...> reader(arguments);
      const auto update = [&](State& state, size_t row) {
        if (!arguments.IsLive(row)) return;
        reader.Call(
            // NOLINTNEXTLINE(performance-unnecessary-value-param): they are moved on.
            [&](std::decay_t<Parameters>... values) {
              Advance(code_.update_, state, std::move(values)...);
            },
            row);
      };
      if (groups != nullptr) {
        for (size_t row = 0; row < arguments.rows; ++row) update(cells_[groups[row]].state, row);
        return;
      }
      State only = std::move(cells_[0].state);  // It can then stay in registers.
      for (size_t row = 0; row < arguments.rows; ++row) update(only, row);
      cells_[0].state = std::move(only);
    }

    void Merge(const ColumnView& saved, size_t rows, const uint32_t* groups) override {
      State later = code_.initial_;
      for (size_t row = 0; row < rows; ++row) {
        Load(saved, row, later);
        Advance(code_.merge_, cells_[groups == nullptr ? 0 : groups[row]].state, later);
      }
    }

    void Save(const ColumnSink& saved) const override {
      for (const Cell& cell : cells_) {
        const size_t before = saved.text.size();
        saved_state::SaveState(cell.state, kIsFlat ? saved.values : saved.text);
        if (!kIsFlat) saved.values.Put(saved.text.size() - before);
      }
    }

    size_t Measure() const override {
      size_t bytes = cells_.capacity() * sizeof(Cell);
      for (const Cell& cell : cells_) bytes += saved_state::HeapBytes(cell.state);
      return bytes;
    }

   private:
    struct Cell {  // A vector<bool> would give no references.
      State state;
    };

    const FoldCode& code_;
    std::vector<Cell> cells_;
  };

  State initial_;
  UpdateStep update_;
  MergeStep merge_;
  FinishStep finish_;
};

}  // namespace riffle::detail
