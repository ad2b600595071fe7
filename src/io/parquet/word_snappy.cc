#include "io/parquet/word_snappy.h"

#include <bit>

#include "base/bytes.h"
#include "base/simd.h"

namespace riffle {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

char LiteralTag(size_t length) { return static_cast<char>((length - 1) << 2); }

/// Each value is a literal of its low bytes and a copy of the rest from eight bytes back. Snappy
/// copies no fewer than four bytes, so a value that shares less is all literal.
RIFFLE_SIMD char* CompressWords(const char* in, const char* end, char* out) {
  for (; in != end; in += kWord) {
    const auto value = Load<uint64_t>(in);
    const size_t shared = std::countl_zero((value ^ Load<uint64_t>(in - kWord)) | 1) / 8;
    const size_t copies = shared >> 2;
    const size_t literal = kWord - (shared & -copies);
    *out = LiteralTag(literal);
    Store(out + 1, value);
    out += 1 + literal;
    Store<uint16_t>(out, kWord << 8 | (shared & 3) << 2 | 1);
    out += 2 * copies;
  }
  return out;
}

}  // namespace

Buffer CompressNeighbouringWords(std::string_view page) {
  ByteWriter out;
  out.Reserve(page.size() + page.size() / kWord + 4 * kWord);
  out.PutVarint(page.size());
  const std::string_view lead = page.substr(0, kWord + page.size() % kWord);
  if (!lead.empty()) out.Append(LiteralTag(lead.size()));
  out.Append(lead);
  out.Commit(CompressWords(page.data() + lead.size(), page.data() + page.size(), out.Reserve(0)));
  return out.Finish();
}

}  // namespace riffle
