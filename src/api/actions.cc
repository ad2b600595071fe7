// The calls of a DataFrame that run its plan.

#include <cstdio>
#include <iostream>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>

#include "api/frame.h"
#include "api/held_rows.h"
#include "api/save_as_table.h"
#include "api/sql_script.h"
#include "api/typed_rows.h"
#include "base/file.h"
#include "base/hash.h"
#include "columns/arrow_bridge.h"
#include "exec/drain.h"
#include "exec/executor.h"
#include "plan/builders.h"
#include "plan/optimizer/optimizer.h"
#include "plan/text_plans.h"
#include "riffle/reader_writer.h"
#include "sql/descriptions.h"

namespace riffle::api {
namespace {

/// Whether it is one step of a verb on whole tables. The optimizer could only hide that from the
/// writer, which keeps the spelling of text through such a step.
bool IsVerb(const Plan& plan) {
  const auto* join = plan.As<JoinNode>();
  const bool is_step = plan.As<SortNode>() || plan.As<RepartitionNode>() || plan.As<LimitNode>() ||
                       (join != nullptr && !join->spec.condition);
  return std::ranges::all_of(
      InputsOf(plan), [&](const PlanPtr& input) { return is_step && InputsOf(*input).empty(); });
}

PlanPtr Optimized(RankContext& context, const PlanPtr& plan) {
  return IsVerb(*plan) ? plan : Optimize(context, plan);
}

/// The plan to run. `request` is what else all ranks must agree on.
PlanPtr AgreedRows(const FrameHandle& handle, const std::string& request = "") {
  PlanPtr plan = RowsOf(handle.Current());
  Communicator& comm = handle.session->comm;
  if (comm.size() == 1) return plan;
  const std::vector<uint64_t> all = comm.AllGatherValues(HashText(request, Fingerprint(*plan)));
  if (const auto other = std::ranges::adjacent_find(all, std::not_equal_to()); other != all.end()) {
    Fail<UsageError>(
        "ranks {} and {} ask for different things: all must build a DataFrame from the same "
        "constants, paths and options",
        other - all.begin(), other - all.begin() + 1);
  }
  return plan;
}

void RunAction(SessionState& session, const std::function<void(RankContext&)>& action) {
  session.ShowProgress([&] { session.RunWidening([&] { session.Run(action); }); });
}

/// A later run needs what this gives the program again, so the checkpoint has no part in it.
void RunUnsaved(SessionState& session, const std::function<void(RankContext&)>& action) {
  RunAction(session, [&](RankContext& context) {
    const std::unique_ptr<Checkpoint, std::function<void(Checkpoint*)>> aside(
        std::exchange(context.checkpoint, nullptr),
        [&](Checkpoint* checkpoint) { context.checkpoint = checkpoint; });
    action(context);
  });
}

/// What the program has printed comes before what riffle prints.
void FlushProgramOutput() {
  std::cout.flush();
  std::fflush(stdout);
}

void Print(const SessionState& session, const std::string& text) {
  FlushProgramOutput();
  if (session.comm.is_root()) File::StandardOutput().Append(text);
}

arrow::RecordBatchVector OwnRows(SessionState& session, const PlanPtr& rows) {
  RankContext& context = *session.context;
  const PlanPtr plan = PlanEarlyStop(Optimized(context, rows));
  Stages stages(context, &session.profile);
  const Pipeline last = Lower(stages, *plan);
  std::vector<arrow::RecordBatchVector> splits(last.source->splits().size());
  Drain(stages, last, "collect", [&](int split, Batch batch) {
    for (riffle::Column& column : batch.columns) {
      // The result must not change with the arrays that the program has lent.
      if (!column.values.owner()) column.values = Buffer::CopyOf(column.values.view());
    }
    splits[split].push_back(riffle::ToArrow(batch, rows->schema));
  });
  arrow::RecordBatchVector batches;
  for (auto& split : splits) std::ranges::move(split, std::back_inserter(batches));
  return batches;
}

arrow::RecordBatchVector AllRows(Communicator& comm, const SchemaPtr& schema,
                                 arrow::RecordBatchVector own) {
  constexpr int64_t kMostBytes = 2'000'000'000;  // MPI counts them in an int.
  if (comm.size() == 1) return own;
  const auto out = Check(arrow::io::BufferOutputStream::Create());
  Check(arrow::ipc::WriteRecordBatchStream(
      own.empty() ? arrow::RecordBatchVector{Check(arrow::RecordBatch::MakeEmpty(schema))} : own,
      arrow::ipc::IpcWriteOptions::Defaults(), out.get()));
  own.clear();
  const auto bytes = Check(out->Finish());
  if (const int64_t total = comm.PrefixSum(bytes->size()).total; total > kMostBytes) {
    Fail<UsageError>(
        "the result has {}, which is too much to give to every rank; call collectLocal, "
        "toArrowLocal or write",
        FormatByteSize(total));
  }
  arrow::RecordBatchVector all;
  for (std::string& stream : comm.AllGather(std::string_view(*bytes))) {
    const auto in =
        std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(stream)));
    for (const auto& batch :
         Check(Check(arrow::ipc::RecordBatchStreamReader::Open(in))->ToRecordBatches())) {
      if (batch->num_rows() == 0) continue;
      all.push_back(arrow::RecordBatch::Make(schema, batch->num_rows(), batch->columns()));
    }
  }
  return all;
}

arrow::RecordBatchVector Gather(SessionState& session, const PlanPtr& rows, bool from_all_ranks) {
  arrow::RecordBatchVector own = OwnRows(session, rows);
  return from_all_ranks ? AllRows(session.comm, rows->schema, std::move(own)) : own;
}

/// A verb's columns come from files, and keep their types.
PlanPtr AsWritten(const PlanPtr& rows) { return IsVerb(*rows) ? rows : Writable(rows); }

/// What a checkpoint knows a write by.
std::string LabelOf(const FrameHandle& handle, const WriteOptions& options) {
  std::string label;
  handle.session->Run([&](RankContext& context) {
    const PlanPtr plan = AgreedRows(handle, SpellWrite(*RowsOf(handle.Current()), options));
    Identify(context, *plan, /*may_read=*/true);
    if (context.checkpoint != nullptr) label = SpellWrite(*plan, options);
  });
  return label;
}

}  // namespace

void DataFrame::write(const WriteOptions& options) const {
  SessionState& session = *handle_->session;
  const std::string label = LabelOf(*handle_, options);
  const bool is_printed = options.path.empty() || options.path == "-";
  if (is_printed) FlushProgramOutput();
  session.RunOnce(label, [&] {
    session.Run([&](RankContext& context) {
      Execute(context, session.profile, Optimized(context, AsWritten(RowsOf(handle_->Current()))),
              options);
    });
  });
  if (!is_printed) session.catalog.ForgetFilesAt(options.path);
}

void DataFrameWriter::saveAsTable(const std::string& name) const {
  SessionState& session = *rows_.handle().session;
  SaveAsTable(
      session, name, LabelOf(rows_.handle(), options_),
      [&] { return RowsOf(rows_.handle().Current()); }, options_);
}

void DataFrameWriter::insertInto(const std::string& name) const {
  SessionState& session = *rows_.handle().session;
  InsertInto(
      session, name, LabelOf(rows_.handle(), options_),
      [&] { return RowsOf(rows_.handle().Current()); }, options_.mode);
}

void DataFrame::show(int64_t rows) const {
  const DataFrame shown = limit(rows);
  SessionState& session = *handle_->session;
  FlushProgramOutput();
  RunUnsaved(session, [&](RankContext& context) {
    Execute(context, session.profile, Optimized(context, AsWritten(AgreedRows(shown.handle()))),
            {.format = "table"});
  });
}

void DataFrame::printSchema() const {
  std::string text = "root\n";
  for (const auto& [name, type] : schema()) {
    text += fmt::format(" |-- {}: {}\n", Printable(name), Printable(type));
  }
  handle_->session->Run([&](RankContext& /*context*/) { Print(*handle_->session, text); });
}

void DataFrame::explain(const WriteOptions& options) const {
  RunAction(*handle_->session, [&](RankContext& context) {
    const PlanPtr rows = AsWritten(AgreedRows(*handle_));
    const PlanPtr plan = Optimized(context, rows);
    const std::string tree = IsVerb(*rows) ? "" : sql::DescribeTree(*plan) + '\n';
    Print(*handle_->session, tree + Explain(context, plan, options));
  });
}

int64_t DataFrame::count() const { return groupBy().count().collect<int64_t>().at(0); }

std::shared_ptr<arrow::Table> DataFrame::ToArrow(Reach reach) const {
  std::shared_ptr<arrow::Table> table;
  RunUnsaved(*handle_->session, [&](RankContext& /*context*/) {
    const PlanPtr rows = AgreedRows(*handle_, reach == kAllRanks ? "all" : "own");
    table = Check(arrow::Table::FromRecordBatches(
        rows->schema, Gather(*handle_->session, rows, reach == kAllRanks)));
  });
  return table;
}

std::vector<Row> DataFrame::CollectRows(Reach reach) const {
  std::vector<Row> rows;
  for (const auto& batch : Check(arrow::TableBatchReader(ToArrow(reach)).ToRecordBatches())) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) rows.emplace_back(batch, row);
  }
  return rows;
}

void DataFrame::CollectWith(Reach reach, const detail::RowReader& reader) const {
  RunUnsaved(*handle_->session, [&](RankContext& /*context*/) {
    PlanPtr rows = AgreedRows(*handle_, reach == kAllRanks ? "all" : "own");
    const RowConversion conversion(*rows->schema, reader, /*is_one_value=*/false);
    if (conversion.columns() != FirstIndices(rows->schema->num_fields())) {
      rows = PlanColumns(rows, conversion.columns());
    }
    arrow::RecordBatchVector batches = Gather(*handle_->session, rows, reach == kAllRanks);
    int64_t count = 0;
    for (const auto& batch : batches) count += batch->num_rows();
    reader.reserve(count);
    for (auto& batch : batches) conversion.Read(*std::exchange(batch, nullptr));
  });
}

DataFrame DataFrame::cache() const {
  if (handle_->uncached) return *this;
  const auto step = [](SessionState& session, const std::vector<Frame>& inputs) {
    const PlanPtr rows = RowsOf(inputs[0]);
    const CachedNode node{Optimized(*session.context, rows),
                          std::make_shared<std::shared_ptr<CachedNode::Rows>>()};
    return sql::Table::Of(std::make_shared<Plan>(node, rows->schema, rows->name));
  };
  FramePtr cached;
  handle_->session->Run([&](RankContext& /*context*/) {
    AgreedRows(*handle_);
    cached = Then({*this}, step, Descent::kByPlace).handle().frame;
  });
  handle_->uncached = std::exchange(handle_->frame, cached);
  return *this;
}

DataFrame DataFrame::unpersist() const {
  if (!handle_->uncached) return *this;
  handle_->session->Run([&](RankContext& /*context*/) {
    std::get<CachedNode>(handle_->Latest()->table.plan->node).rows->reset();
  });
  handle_->frame = std::exchange(handle_->uncached, nullptr);
  return *this;
}

DataFrame DataFrame::checkpoint() const {
  PlanPtr kept;
  RunAction(*handle_->session, [&](RankContext& context) {
    const PlanPtr rows = AgreedRows(*handle_);
    Identify(context, *rows, /*may_read=*/true);
    kept = PlanComputed(*handle_->session, Optimized(context, rows));
  });
  return Begin(handle_->session,
               [kept](SessionState& /*session*/) { return sql::Table::Of(kept); });
}

}  // namespace riffle::api
