#include "io/parquet/list_levels.h"

#include "base/error.h"
#include "io/parquet/rle.h"

namespace riffle {
namespace {

enum Definition : uint32_t { kNullList, kEmptyList, kNullElement };
constexpr int kDefinitionBits = 2;

/// Appends what `write` does, after its length.
template <class Write>
void PutSized(ByteWriter& out, const Write& write) {
  const size_t begin = out.size();
  out.Put(uint32_t{0});
  write();
  Store<uint32_t>(out.data() + begin, out.size() - begin - sizeof(uint32_t));
}

}  // namespace

PageLevels LevelsOfLists(const Lists& lists, const Column& column, bool has_optional_elements) {
  const uint32_t* offsets = lists.offsets.data();
  const int64_t rows = column.size;
  int64_t count = offsets[rows];
  for (int64_t row = 0; row < rows; ++row) count += offsets[row] == offsets[row + 1];

  const Buffer repeats = Buffer::Filled(count, 1);
  PoolVector<uint32_t> definitions(count, kNullElement + has_optional_elements);
  const Column& elements = lists.elements;
  const bool has_null_elements = static_cast<bool>(elements.validity);
  int64_t values = offsets[rows];
  char* repeat = repeats.data();
  for (int64_t row = 0, without_elements = 0; row < rows; ++row) {
    const int64_t first = offsets[row] + without_elements;
    repeat[first] = 0;
    if (offsets[row] == offsets[row + 1]) {
      definitions[first] = column.IsNull(row) ? kNullList : kEmptyList;
      ++without_elements;
    }
    for (int64_t i = offsets[row]; has_null_elements && i < offsets[row + 1]; ++i) {
      if (!elements.IsNull(i)) continue;
      if (!has_optional_elements) Fail("a list holds a NULL, which its type does not allow");
      definitions[i + without_elements] = kNullElement;
      --values;
    }
  }
  ByteWriter out;
  PutSized(out, [&] { EncodeValidity(repeats.as<uint8_t>(), count, out); });
  PutSized(out, [&] { EncodeCodes(definitions, kDefinitionBits, out); });
  return {out.Finish(), count, values};
}

}  // namespace riffle
