#include "exec/window/piece_store.h"

#include <arrow/type.h>

#include "base/bytes.h"
#include "base/error.h"
#include "comm/block_exchange.h"

namespace riffle {
namespace {

int64_t OwnBytes(const RankContext& context) {
  return context.tuning.work_bytes / 16 * context.threads;
}

struct Loan {
  int32_t borrower;
  uint32_t slot;
  uint32_t slot_of_borrower;
};

}  // namespace

PieceStore::PieceStore(RankContext& context, const arrow::Schema& input, uint32_t slots)
    : context_(context),
      schema_(Check(input.AddField(input.num_fields(), arrow::field("start", arrow::uint8())))),
      own_(context, *schema_, 0, slots, OwnBytes(context)) {}

void PieceStore::Add(const Batch& rows, const Grouping& cuts) {
  own_.Add(Block::Encode(rows, cuts, 0));
}

void PieceStore::Borrow(const std::vector<Piece>& wanted) {
  std::vector<ByteWriter> asked(context_.comm.size());
  for (uint32_t i = 0; i < wanted.size(); ++i) {
    asked[wanted[i].rank].Put(Loan{context_.comm.rank(), wanted[i].slot, i});
    borrowed_slots_[{wanted[i].rank, wanted[i].slot}] = static_cast<int>(i);
  }
  std::vector<Buffer> requests(asked.size());
  for (size_t rank = 0; rank < asked.size(); ++rank) {
    if (asked[rank].size() > 0) requests[rank] = asked[rank].Finish();
  }
  std::vector<Loan> loans;
  for (const Buffer& request : SendToRanks(context_, requests)) {
    for (ByteReader in(request.view()); !in.done();) loans.push_back(in.Get<Loan>());
  }

  borrowed_ =
      std::make_unique<PartitionStore>(context_, *schema_, 0, wanted.size(), OwnBytes(context_));
  const auto lend = [&](int64_t task, const BlockSender& send) {
    const Loan& loan = loans[task];
    own_.Read(loan.slot, FirstIndices(schema_->num_fields()), INT64_MAX, [&](const Batch& rows) {
      send(loan.borrower, Block::Encode(rows, loan.slot_of_borrower));
    });
  };
  ExchangeBlocks(context_, std::ssize(loans), lend,
                 [&](const Buffer& block) { borrowed_->Add(block); });
  borrowed_->Seal();
}

Batch PieceStore::Read(const Piece& piece, std::vector<int> columns) const {
  columns.push_back(schema_->num_fields() - 1);
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  const bool is_own = piece.rank == context_.comm.rank();
  const int slot = is_own ? piece.slot : borrowed_slots_.at({piece.rank, piece.slot});
  Batch wide{piece.rows, std::vector<Column>(schema_->num_fields())};
  (is_own ? own_ : *borrowed_).Read(slot, columns, INT64_MAX, [&](const Batch& rows) {
    for (size_t i = 0; i < columns.size(); ++i) wide.columns[columns[i]] = rows.columns[i];
  });
  return wide;
}

}  // namespace riffle
