#include "io/parquet/text_deltas.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/error.h"
#include "io/parquet/delta.h"

namespace riffle {
namespace {

/// After a sort or a join, the text lies all over a partition.
void PrefetchAfter(Texts texts, size_t i) {
  constexpr size_t kAhead = 16;
  const std::string_view ahead = texts[std::min(i + kAhead, texts.size() - 1)];
  __builtin_prefetch(ahead.data());
  __builtin_prefetch(ahead.data() + ahead.size());
}

size_t Sum(Rows lengths) { return std::ranges::fold_left(lengths, size_t{0}, std::plus()); }

}  // namespace

PoolVector<uint32_t> SharedPrefixLengths(Texts texts) {
  PoolVector<uint32_t> lengths(texts.size());
  std::string_view before = EmptyText();
  for (size_t i = 0; i < texts.size(); before = texts[i++]) {
    PrefetchAfter(texts, i);
    size_t shared = 0;
    for (size_t at = 0; at == shared && at < kLongestSharedPrefix; at += sizeof(uint64_t)) {
      const uint64_t difference =
          Load<uint64_t>(before.data() + at) ^ Load<uint64_t>(texts[i].data() + at);
      shared += std::countr_zero(difference) / 8;
    }
    lengths[i] = std::min({shared, before.size(), texts[i].size()});
  }
  return lengths;
}

void EncodeLengthsThenText(Texts texts, ByteWriter& out) {
  PoolVector<uint32_t> lengths(texts.size());
  std::ranges::transform(texts, lengths.begin(), &std::string_view::size);
  EncodeDeltas<uint32_t>(lengths, out);
  char* end = out.Reserve(Sum(lengths));
  for (size_t i = 0; i < texts.size(); ++i) {
    PrefetchAfter(texts, i);
    end = CopyPadded(end, texts[i]);
  }
  out.Commit(end);
}

void EncodePrefixesThenText(Texts texts, ByteWriter& out) {
  const PoolVector<uint32_t> prefixes = SharedPrefixLengths(texts);
  EncodeDeltas<uint32_t>(prefixes, out);
  PoolVector<std::string_view> rests(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    rests[i] = {texts[i].data() + prefixes[i], texts[i].size() - prefixes[i]};
  }
  EncodeLengthsThenText(rests, out);
}

Column DecodeLengthsThenText(const Buffer& encoded, int64_t count, bool are_all) {
  ByteReader in(encoded.view());
  PoolVector<uint32_t> lengths(count);
  DecodeDeltas(in, std::span(lengths), are_all);
  Column column = Column::Text(count, encoded.owner());
  for (int64_t i = 0; i < count; ++i) column.texts()[i] = in.Take(lengths[i]);
  return column;
}

Column DecodePrefixesThenText(const Buffer& encoded, int64_t count, bool are_all) {
  ByteReader in(encoded.view());
  PoolVector<uint32_t> prefixes(count);
  DecodeDeltas(in, std::span(prefixes), are_all);
  Column column = DecodeLengthsThenText(Buffer(in.rest().data(), in.rest().size(), encoded.owner()),
                                        count, are_all);
  std::string_view* texts = column.texts();
  size_t bytes = 0;
  for (size_t i = 0, length = 0; i < prefixes.size(); ++i, bytes += length) {
    if (prefixes[i] > length) Fail("a value shares more than the one before it has");
    length = prefixes[i] + texts[i].size();
    // A repeated value is not copied, so that a page of one long value stays small.
    if (texts[i].empty()) bytes -= length;
  }
  const Buffer whole = Buffer::Allocate(bytes);
  char* out = whole.data();
  const char* before = out;
  for (int64_t i = 0; i < count; before = texts[i++].data()) {
    if (texts[i].empty()) {
      texts[i] = {before, prefixes[i]};
      continue;
    }
    char* begin = out;
    std::memmove(begin, before, prefixes[i]);
    out = CopyPadded(begin + prefixes[i], texts[i]);
    texts[i] = {begin, out};
  }
  column.text_owner = whole.owner();
  return column;
}

}  // namespace riffle
