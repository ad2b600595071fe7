#include "api/held_rows.h"

#include <set>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/utf8.h>
#include <fmt/ranges.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/hash.h"
#include "columns/arrow_bridge.h"
#include "columns/batch_hash.h"
#include "columns/take.h"
#include "columns/typed_values.h"
#include "exec/kept_rows.h"
#include "exec/saved_stages.h"
#include "exec/values.h"

namespace riffle::api {
namespace {

using Values = riffle::Column;
using ColumnMaker = std::function<Values(int column, int64_t first, int64_t count)>;

std::string Spell(const arrow::Schema& schema) {
  std::vector<std::string> columns;
  for (const auto& field : schema.fields()) {
    columns.push_back(fmt::format("{} {}", field->name(), field->type()->ToString()));
  }
  return fmt::to_string(fmt::join(columns, ", "));
}

/// The schema of all ranks that have one.
SchemaPtr AgreeOnSchema(Communicator& comm, const SchemaPtr& own) {
  const std::string bytes =
      own ? Check(arrow::ipc::SerializeSchema(*LogicalSchema(*own)))->ToString() : "";
  const std::vector<std::string> all = comm.AllGather(bytes);
  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  if (first == all.end()) Fail<UsageError>("no rank has a table, so its columns are unknown");
  const auto read = [](const std::string& serialized) {
    arrow::io::BufferReader in(arrow::Buffer::FromString(serialized));
    arrow::ipc::DictionaryMemo none;
    return Check(arrow::ipc::ReadSchema(&in, &none));
  };
  SchemaPtr schema = read(*first);
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (all[rank].empty() || all[rank] == *first || read(all[rank])->Equals(*schema)) continue;
    Fail<UsageError>("the ranks hand in different columns: rank {} has ({}), but rank {} has ({})",
                     first - all.begin(), Spell(*schema), rank, Spell(*read(all[rank])));
  }
  if (schema->num_fields() == 0) Fail<UsageError>("a table needs at least one column");
  return schema;
}

/// Sizes the rows by a few short runs of them.
Extent Estimate(const arrow::Schema& schema, int64_t rows, const ColumnMaker& make) {
  constexpr int64_t kRuns = 16;
  constexpr int64_t kRunRows = 32;
  Extent seen;
  for (int64_t first = 0; first < rows; first += std::max(rows / kRuns, kRunRows)) {
    const int64_t count = std::min(kRunRows, rows - first);
    seen.rows += count;
    for (int column = 0; column < schema.num_fields(); ++column) {
      seen.bytes += make(column, first, count).ByteSize();
    }
  }
  return {rows, rows == 0 ? 0 : rows * CeilDiv(seen.bytes, seen.rows)};
}

PlanPtr PlanProgramRows(RankContext& context, const SchemaPtr& schema, int64_t rows,
                        const ColumnMaker& make) {
  const auto make_batch = [make](int64_t first, int64_t count, std::span<const int> columns) {
    Batch batch{count};
    for (const int column : columns) batch.columns.push_back(make(column, first, count));
    return batch;
  };
  auto source = ComputeRows(context, schema, Estimate(*schema, rows, make), make_batch);
  return PlanHeld(context, std::move(source), /*may_change=*/true, NewIdentity(context.comm));
}

/// Kernels read past the end of a column, so values that are followed by too few are copied.
Values Padded(Values values, int64_t rows_after) {
  const int width = values.layout == Values::kCoded ? sizeof(uint32_t) : values.width;
  if (values.layout != Values::kText && rows_after * width < pool::kPaddingBytes) {
    values.values = Buffer::CopyOf(values.values.view());
  }
  return values;
}

void CheckText(const Values& texts, const std::string& name) {
  arrow::util::InitializeUTF8();
  for (const std::string_view text : std::span(texts.texts(), texts.size)) {
    if (arrow::util::ValidateUTF8(text)) continue;
    Fail("\"{}\" has a string that is not UTF-8; use std::vector<std::byte> for bytes", name);
  }
}

Values ValuesOf(const NamedArray& array, const TypePtr& type, const Owner& owner, int64_t first,
                int64_t count) {
  if (array.numbers != nullptr) {
    const int width = TypeOf(*type).width;
    const Buffer all(array.numbers, array.size * width, owner);
    return Padded(
        {.width = width, .size = count, .values = all.Slice(first * width, count * width)},
        array.size - first - count);
  }
  ColumnBuilder builder(type);
  array.append(builder.sink(), first, count);
  Values values = builder.Finish(count);
  if (array.type.id == detail::TypeId::kString) CheckText(values, array.name);
  return values;
}

Values ValuesOf(const arrow::ChunkedArray& chunks, const TypePtr& type, int64_t first,
                int64_t count) {
  std::vector<Values> pieces;
  for (const auto& chunk : chunks.chunks()) {
    const int64_t taken = std::min(chunk->length() - first, count);
    if (taken > 0) {
      pieces.push_back(
          Padded(FromArrow(chunk->Slice(first, taken), type), chunk->length() - first - taken));
      count -= taken;
      if (count == 0) break;
    }
    first = std::max<int64_t>(first - chunk->length(), 0);
  }
  return pieces.size() == 1 ? pieces[0] : Concatenate(pieces);
}

uint64_t HashRows(RankContext& context, const Source& rows) {
  std::vector<uint64_t> hashes(rows.splits().size());
  const std::vector<int> columns = FirstIndices(rows.schema()->num_fields());
  context.ForEachTask(hashes.size(), [&](int64_t split) {
    rows.Read(split, columns,
              [&](const Batch& batch) { hashes[split] = Hash(batch, hashes[split]); });
  });
  return HashText(Archive(context.comm.AllGatherValues(HashText(Archive(hashes)))));
}

}  // namespace

PlanPtr PlanArrays(RankContext& context, const std::vector<NamedArray>& arrays,
                   const Owner& owner) {
  arrow::FieldVector fields;
  for (const NamedArray& array : arrays) {
    if (array.size != arrays[0].size) {
      Fail("\"{}\" has {} values, but \"{}\" has {}", array.name, array.size, arrays[0].name,
           arrays[0].size);
    }
    fields.push_back(arrow::field(array.name, ArrowTypeOf(array.type, /*keeps_lengths=*/true)));
  }
  const SchemaPtr schema =
      AgreeOnSchema(context.comm, arrays.empty() ? nullptr : arrow::schema(fields));
  return PlanProgramRows(context, schema, arrays.empty() ? 0 : arrays[0].size,
                         [=](int column, int64_t first, int64_t count) {
                           return ValuesOf(arrays[column], schema->field(column)->type(), owner,
                                           first, count);
                         });
}

PlanPtr PlanArrowTable(RankContext& context, const std::shared_ptr<arrow::Table>& table) {
  if (table) Check(table->Validate());
  const SchemaPtr schema = AgreeOnSchema(context.comm, table ? table->schema() : nullptr);
  return PlanProgramRows(context, schema, table ? table->num_rows() : 0,
                         [=](int column, int64_t first, int64_t count) {
                           return ValuesOf(*table->column(column), schema->field(column)->type(),
                                           first, count);
                         });
}

PlanPtr PlanComputed(SessionState& session, const PlanPtr& plan) {
  Stages stages(*session.context, &session.profile);
  return PlanKept(stages, {SharedNode{plan}, plan->schema, plan->name}, plan->schema,
                  [&] { return Lower(stages, *plan); });
}

void Identify(RankContext& context, const Plan& plan, bool may_read) {
  if (context.checkpoint == nullptr) return;
  // A cache holds what the memory held once, and that memory may have been freed since.
  std::set<const HeldTable*> below_caches;
  std::vector<const HeldTable*> tables;
  ForEachStep(plan, [&](const Plan& step) {
    const auto* held = step.As<HeldNode>();
    if (held != nullptr && held->table->may_change) tables.push_back(held->table.get());
    if (step.As<CachedNode>() == nullptr) return;
    ForEachStep(step, [&](const Plan& inner) {
      if (const auto* below = inner.As<HeldNode>()) below_caches.insert(below->table.get());
    });
  });
  for (const HeldTable* table : tables) {
    table->identity = may_read && !below_caches.contains(table) ? HashRows(context, *table->source)
                                                                : NewIdentity(context.comm);
  }
}

}  // namespace riffle::api
