#include "store/saved_rows.h"

#include "base/bytes.h"
#include "columns/text_dictionary.h"

namespace riffle {

std::string RowIndex::Encode() const {
  ByteWriter out;
  out.Put(first_partition);
  out.PutArray(links);
  out.PutArray(extents);
  out.Put(decoding_bytes_per_row);
  for (const auto& dictionary : dictionaries) {
    const int64_t entries = dictionary ? dictionary->size : 0;
    out.Put(entries);
    for (int64_t code = 0; code < entries; ++code) out.PutString(dictionary->BytesAt(code));
  }
  return std::string(out.view());
}

RowIndex RowIndex::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  RowIndex index{.first_partition = in.Get<uint32_t>(),
                 .links = in.GetArray<SpillFile::Link>(),
                 .extents = in.GetArray<Extent>(),
                 .decoding_bytes_per_row = in.Get<int64_t>()};
  while (!in.done()) {
    TextDictionary dictionary;
    for (auto entries = in.Get<int64_t>(); entries > 0; --entries) dictionary.Add(in.GetString());
    index.dictionaries.push_back(dictionary.size() > 0 ? dictionary.ToColumn() : nullptr);
  }
  return index;
}

}  // namespace riffle
