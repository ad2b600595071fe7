#include "exec/explode.h"

#include <array>

#include <arrow/type.h>

#include "columns/nested_values.h"
#include "columns/packed_value.h"
#include "columns/take.h"
#include "exec/project.h"
#include "exec/transform.h"
#include "expr/evaluate.h"
#include "expr/kernel.h"
#include "expr/nested/generator_function.h"
#include "expr/nested/nested_types.h"

namespace riffle {
namespace {

/// Makes the rows that some input rows generate.
class Generation {
 public:
  /// `kept` are the input's columns that are wanted. The sink gets all, then the generator's.
  Generation(const GeneratorCall& generator, const RankContext& context, const Batch& input,
             std::span<const int> kept, const BatchSink& sink)
      : generator_(generator), context_(context), input_(input), kept_(kept), sink_(sink) {}

  void Repeat(const Column& counts) {
    for (uint32_t row = 0; row < counts.size; ++row) {
      const int64_t count = counts.IsNull(row) ? 0 : counts.as<int64_t>()[row];
      Add(row, std::max<int64_t>(count, generator_.outer ? 1 : 0), BytesOf(row));
    }
    Flush();
  }

  void Explode(const Column& given) {
    const arrow::DataType& type = *ElementOf(generator_.args[0]->type);
    const Column lists = generator_.outer ? WithNullForNothing(given) : given;
    lists_ = generator_.function->form == GeneratorFunction::kElements
                 ? SplitLists(lists, type)
                 : SplitPackedLists(lists, type);
    for (uint32_t row = 0; row < lists.size; ++row) {
      const uint32_t count = lists_.offsets[row + 1] - lists_.offsets[row];
      if (count == 0) continue;
      const auto list_bytes = static_cast<uint32_t>(lists.BytesAt(row).size());
      Add(row, count, BytesOf(row) + lists_.elements.width + list_bytes / count);
    }
    Flush();
  }

 private:
  /// A list of one NULL in the place of each that is NULL or empty.
  Column WithNullForNothing(const Column& lists) {
    static constexpr std::array<char, pool::kPaddingBytes> kOneNull = {packed::kPresent,
                                                                       packed::kNull, packed::kEnd};
    Column filled = Column::Text(lists.size, OwnerOfText(lists));
    has_elements_.resize(lists.size);
    for (int64_t row = 0; row < lists.size; ++row) {
      has_elements_[row] = !lists.IsNull(row) && lists.BytesAt(row)[1] != packed::kEnd;
      filled.texts()[row] =
          has_elements_[row] != 0 ? lists.BytesAt(row) : std::string_view(kOneNull.data(), 3);
    }
    return filled;
  }

  int64_t BytesOf(uint32_t row) const {
    int64_t bytes = 1;
    for (const int index : kept_) {
      const Column& column = input_.columns[index];
      bytes += column.width + (column.layout == Column::kText ? column.texts()[row].size() : 0);
    }
    return bytes;
  }

  void Add(uint32_t row, int64_t count, int64_t bytes_each) {
    const Tuning& tuning = context_.tuning;
    for (int64_t taken = 0; count > 0; count -= taken) {
      taken = std::min(count, tuning.batch_rows - std::ssize(parents_));
      const int64_t room = tuning.batch_bytes - bytes_;
      if (taken * bytes_each > room) taken = CeilDiv(room, bytes_each);
      for (int64_t i = 0; i < taken; ++i) parents_.push_back(row);
      bytes_ += taken * bytes_each;
      if (std::ssize(parents_) >= tuning.batch_rows || bytes_ >= tuning.batch_bytes) Flush();
    }
  }

  void Flush() {
    if (parents_.empty()) return;
    context_.comm.ThrowIfStopped();
    Batch out{std::ssize(parents_), std::vector<Column>(input_.columns.size())};
    for (const int index : kept_) out.columns[index] = Take(input_.columns[index], parents_);
    if (generator_.function->with_position) out.columns.push_back(Positions());
    if (generator_.function->form != GeneratorFunction::kRepeat) AppendElements(out);
    emitted_ += out.rows;
    parents_.clear();
    bytes_ = 0;
    sink_(std::move(out));
  }

  Column Positions() const {
    Column column = Column::Fixed(sizeof(int32_t), std::ssize(parents_));
    for (int64_t i = 0; i < column.size; ++i) {
      column.as<int32_t>()[i] = static_cast<int32_t>(emitted_ + i - lists_.offsets[parents_[i]]);
      if (generator_.outer && has_elements_[parents_[i]] == 0) SetNull(column, i);
    }
    return column;
  }

  void AppendElements(Batch& out) const {
    Column elements = lists_.elements.Slice(emitted_, out.rows);
    if (generator_.function->form == GeneratorFunction::kElements) {
      out.columns.push_back(std::move(elements));
    } else {
      const Batch members = Members(elements, *ElementOf(generator_.args[0]->type));
      std::ranges::copy(members.columns, std::back_inserter(out.columns));
    }
  }

  const GeneratorCall& generator_;
  const RankContext& context_;
  const Batch& input_;
  std::span<const int> kept_;
  const BatchSink& sink_;
  Lists lists_;
  PoolVector<uint8_t> has_elements_;  // Only for an outer generator.
  int64_t emitted_ = 0;
  PoolVector<uint32_t> parents_;
  int64_t bytes_ = 0;
};

class ExplodeSource final : public Transform {
 public:
  ExplodeSource(const RankContext& context, std::unique_ptr<Source> rows, GeneratorCall generator,
                SchemaPtr output)
      : Transform(std::move(rows), std::move(output)),
        context_(context),
        generator_(std::move(generator)) {
    constexpr int64_t kUsualLength = 4;
    for (Extent& split : splits_) split = {split.rows * kUsualLength, split.bytes * kUsualLength};
    hashed_by_ = input().hashed_by();
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<int> kept(columns.begin(), columns.end());
    std::erase_if(kept, [&](int column) { return column >= input().schema()->num_fields(); });
    std::vector<int> needed = ColumnsOf(generator_.args);
    needed.append_range(kept);
    const BatchSink select = [&](const Batch& all) { sink(all.Select(columns)); };

    // Computed arrays, such as sequences, may be far larger than their rows. So they are made for
    // a few rows at first, and for more while that takes little memory.
    const Expr& argument = *generator_.args[0];
    const bool is_computed = argument.kind == Expr::kCall;
    int64_t step = is_computed ? 1 : INT64_MAX;
    ReadInPlace(input(), split, std::move(needed), [&](const Batch& batch) {
      for (int64_t begin = 0; begin < batch.rows;) {
        const Batch rows = batch.Slice(begin, std::min(step, batch.rows - begin));
        begin += rows.rows;
        const Column values = Evaluate(argument, rows);
        if (is_computed) {
          const int64_t fitting = rows.rows * context_.tuning.batch_bytes / (values.ByteSize() + 1);
          step = std::clamp<int64_t>(fitting, 1, std::min(4 * step, context_.tuning.batch_rows));
        }
        Generation generation(generator_, context_, rows, kept, select);
        if (generator_.function->form == GeneratorFunction::kRepeat) {
          generation.Repeat(values);
        } else {
          generation.Explode(values);
        }
      }
    });
  }

 private:
  const RankContext& context_;
  GeneratorCall generator_;
};

}  // namespace

Pipeline Lower(Stages& stages, const ExplodeNode& node, const Plan& plan) {
  Pipeline pipeline = Lower(stages, *node.input);
  pipeline.source = std::make_unique<ExplodeSource>(stages.context(), std::move(pipeline.source),
                                                    node.generator, plan.schema);
  pipeline.name += " > " + node.generator.name;
  return pipeline;
}

}  // namespace riffle
