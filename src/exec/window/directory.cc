#include "exec/window/directory.h"

#include "base/bytes.h"
#include "base/simd.h"
#include "columns/take.h"
#include "comm/block_exchange.h"
#include "kernels/key_column.h"
#include "store/block.h"

namespace riffle {
namespace {

template <class T>
RIFFLE_SIMD void MarkChanges(const T* values, size_t count, Start start, uint8_t* __restrict out) {
  for (size_t i = 1; i < count; ++i) out[i] = values[i] != values[i - 1] ? uint8_t{start} : out[i];
}

void MarkChanges(const KeyColumn& key, Start start, uint8_t* out) {
  const Column& column = key.values;
  if (column.validity) MarkChanges(column.valid(), column.size, start, out);
  if (key.compares_as_text()) {
    const uint32_t* codes = column.layout == Column::kCoded ? column.codes() : nullptr;
    for (int64_t i = 1; i < column.size; ++i) {
      if (column.IsNull(i) || (codes != nullptr && codes[i] == codes[i - 1])) continue;
      if (column.BytesAt(i) != column.BytesAt(i - 1)) out[i] = start;
    }
    return;
  }
  PoolVector<uint64_t> words(column.size);
  bool more = true;
  for (size_t offset = 0; more; offset = key.NextOffset(offset)) {
    more = key.LoadWords(offset, nullptr, words.size(), words.data());
    MarkChanges(words.data(), words.size(), start, out);
  }
}

void PutBatch(const Batch& batch, ByteWriter& out) {
  out.Put(batch.rows);
  if (batch.rows > 0 && !batch.columns.empty()) out.PutString(Block::Encode(batch).view());
}

Batch GetBatch(ByteReader& in, std::span<const ColumnType> types) {
  const auto rows = in.Get<int64_t>();
  if (types.empty()) return {rows, {}};
  return rows == 0 ? Batch::Empty(types) : Block::Decode(Buffer::CopyOf(in.GetString()), types);
}

std::vector<ColumnType> HeldTypes(const std::vector<TypePtr>& types) {
  std::vector<ColumnType> held(types.size());
  std::ranges::transform(types, held.begin(), [](const TypePtr& type) { return TypeOf(*type); });
  return held;
}

Buffer Encode(const Survey& survey) {
  ByteWriter out;
  out.PutArray(survey.pieces);
  PutBatch(survey.edges, out);
  for (const Summaries& summaries : survey.summaries) {
    out.PutArray(summaries.is_given);
    PutBatch(summaries.values, out);
  }
  return out.Finish();
}

Survey Decode(const Buffer& encoded, const SurveyTypes& types) {
  ByteReader in(encoded.view());
  Survey survey = types.Empty();
  survey.pieces = in.GetArray<Piece>();
  survey.edges = GetBatch(in, HeldTypes(types.keys));
  for (size_t i = 0; i < types.summaries.size(); ++i) {
    survey.summaries[i] = {in.GetArray<uint8_t>(), GetBatch(in, types.summaries[i])};
  }
  return survey;
}

/// The other ranks that hold rows of this one's first or last group. Collective.
std::vector<int> RanksInSameGroups(RankContext& context, const Batch& edges,
                                   const SurveyTypes& types) {
  PoolVector<uint32_t> outermost;
  if (edges.rows > 0) outermost = {0, static_cast<uint32_t>(edges.rows - 1)};
  ByteWriter own;
  PutBatch(Take(edges, outermost), own);
  std::vector<int> ranks;  // Those with rows.
  std::vector<Batch> ends;
  for (int rank = 0; const std::string& bytes : context.comm.AllGather(own.view())) {
    ByteReader in(bytes);
    ends.push_back(GetBatch(in, HeldTypes(types.keys)));
    if (ends.back().rows > 0) ranks.push_back(rank);
    ++rank;
  }
  if (edges.rows == 0) return {};

  const Column starts = StartsOf(Concatenate(ends), types.keys, types.group_keys);
  const auto continues = [&](int64_t row) { return starts.as<Start>()[row] != kNewGroup; };
  const int64_t place = std::ranges::find(ranks, context.comm.rank()) - ranks.begin();
  int64_t first_row = 2 * place;
  int64_t last_row = first_row + 1;
  while (first_row > 0 && continues(first_row)) --first_row;
  while (last_row + 1 < starts.size && continues(last_row + 1)) ++last_row;
  std::vector<int> related(ranks.begin() + first_row / 2, ranks.begin() + last_row / 2 + 1);
  std::erase(related, context.comm.rank());
  return related;
}

}  // namespace

Column StartsOf(const Batch& keys, std::span<const TypePtr> types, size_t group_keys) {
  Column starts{.width = 1, .size = keys.rows, .values = Buffer::Filled(keys.rows, kNothingNew)};
  for (size_t i = types.size(); i-- > 0;) {
    MarkChanges(KeyColumn(keys.columns[i], types[i]), i < group_keys ? kNewGroup : kNewPeers,
                starts.as<uint8_t>());
  }
  return starts;
}

Survey Survey::Join(std::span<const Survey> parts) {
  const auto concatenate = [&](const auto& batch_of) {
    std::vector<Batch> batches(parts.size());
    std::ranges::transform(parts, batches.begin(), batch_of);
    return Compacted(Concatenate(batches));
  };
  Survey whole{{}, concatenate(&Survey::edges), {}};
  for (const Survey& part : parts) std::ranges::copy(part.pieces, back_inserter(whole.pieces));
  whole.summaries.resize(parts[0].summaries.size());
  for (size_t i = 0; i < whole.summaries.size(); ++i) {
    Summaries& joined = whole.summaries[i];
    joined.values = concatenate([i](const Survey& part) { return part.summaries[i].values; });
    for (const Survey& part : parts) {
      std::ranges::copy(part.summaries[i].is_given, back_inserter(joined.is_given));
    }
  }
  return whole;
}

Survey SurveyTypes::Empty() const {
  Survey survey{{}, Batch::Empty(HeldTypes(keys)), std::vector<Summaries>(summaries.size())};
  for (size_t i = 0; i < summaries.size(); ++i) {
    survey.summaries[i].values = Batch::Empty(summaries[i]);
  }
  return survey;
}

Directory::Directory(RankContext& context, const Survey& own, const SurveyTypes& types) {
  std::vector<Buffer> messages(context.comm.size());
  const Buffer encoded = Encode(own);
  for (const int rank : RanksInSameGroups(context, own.edges, types)) messages[rank] = encoded;
  std::vector<Survey> parts;
  for (int rank = 0; const Buffer& message : SendToRanks(context, messages)) {
    if (message) parts.push_back(Decode(message, types));
    if (message && rank < context.comm.rank()) first_own_ += std::ssize(parts.back().pieces);
    if (rank++ == context.comm.rank()) parts.push_back(own);
  }
  static_cast<Survey&>(*this) = Join(parts);
  LinkPieces(types);
}

void Directory::LinkPieces(const SurveyTypes& types) {
  const Column starts = StartsOf(edges, types.keys, types.group_keys);
  const int count = static_cast<int>(pieces.size());
  const auto start_of = [&](int64_t i) {
    return i == 0 || i == count ? kNewGroup : starts.as<Start>()[2 * i];
  };
  for (int i = 0; i < count; ++i) {
    Piece& piece = pieces[i];
    const Piece& before = pieces[std::max(i - 1, 0)];
    const Start start = start_of(i);
    piece.begin = i == 0 ? 0 : before.end;
    piece.end = piece.begin + piece.rows;
    piece.group.first = start == kNewGroup ? i : before.group.first;
    piece.peers.first = start != kNothingNew ? i : before.peers.first;
    piece.earlier_peers = start == kNewGroup ? 0
                                             : before.earlier_peers + before.later_peers +
                                                   (start == kNewPeers ? 1 : 0);
  }
  for (int i = count; i-- > 0;) {
    pieces[i].group.end = start_of(i + 1) == kNewGroup ? i + 1 : pieces[i + 1].group.end;
    pieces[i].peers.end = start_of(i + 1) != kNothingNew ? i + 1 : pieces[i + 1].peers.end;
  }
}

int Directory::PieceAt(int64_t position) const {
  return static_cast<int>(std::ranges::upper_bound(pieces, position, {}, &Piece::end) -
                          pieces.begin());
}

std::vector<Buffer> SendToRanks(RankContext& context, const std::vector<Buffer>& messages) {
  std::vector<Buffer> received(messages.size());
  const auto produce = [&](int64_t rank, const BlockSender& send) {
    if (!messages[rank]) return;
    ByteWriter out;
    out.Put(context.comm.rank());
    out.Append(messages[rank].view());
    send(static_cast<int>(rank), out.Finish());
  };
  ExchangeBlocks(context, std::ssize(messages), produce, [&](const Buffer& block) {
    received[Load<int>(block.data())] = block.Slice(sizeof(int), block.size() - sizeof(int));
  });
  return received;
}

}  // namespace riffle
