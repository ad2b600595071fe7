#include "io/text/json_column.h"

#include "io/text/json_shredder.h"

namespace riffle {

ParsedJson ParseJson(const Column& texts, const TypePtr& type, const ValueOptions& options) {
  // The shredder finds a value's row by its address, so the texts must lie in order.
  ByteWriter bytes;
  PoolVector<size_t> ends(texts.size);
  for (int64_t row = 0; row < texts.size; ++row) {
    bytes.Append(texts.IsNull(row) ? "null" : texts.BytesAt(row));
    ends[row] = bytes.size();
  }
  const Column copy = Column::TextFromEnds(bytes.Finish(), ends);
  std::vector<BadRecord> bad;
  ParsedJson parsed{JsonShredder(type, options)
                        .Shred({copy.texts(), ends.size()}, copy.text_owner, bad)
                        .columns[0]};
  parsed.malformed.resize(bad.size());
  std::ranges::transform(bad, parsed.malformed.begin(), &BadRecord::row);
  std::ranges::sort(parsed.malformed);
  parsed.malformed.erase(std::ranges::unique(parsed.malformed).begin(), parsed.malformed.end());
  return parsed;
}

}  // namespace riffle
