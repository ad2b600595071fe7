#pragma once

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "columns/column_type.h"
#include "columns/ordered_bits.h"

// The parts of the encoding that nested_codec.h describes.

namespace riffle::packed {

enum Marker : char { kEnd, kNull, kPresent };

inline bool IsNull(std::string_view value) { return value[0] == kNull; }

/// A packed NULL that may be read past its end.
std::string_view Null();

/// Turns a fixed-width value into its packed form or back.
template <bool kPacking>
void Reorder(ColumnType type, const char* in, char* out, bool canonical_floats = false) {
  if (type.kind == ColumnType::kFixedBytes) {
    std::memcpy(out, in, type.width);
  } else if (type.width > 8) {
    std::reverse_copy(in, in + type.width, out);
    out[kPacking ? 0 : type.width - 1] ^= '\x80';
  } else {
    WithUnsigned(type.width, [&]<class Bits>(Bits) {
      const auto swapped = [](Bits bits) -> Bits {
        return std::byteswap<uint64_t>(bits) >> (64 - 8 * sizeof(Bits));
      };
      Bits bits = kPacking ? Load<Bits>(in) : swapped(Load<Bits>(in));
      if (canonical_floats && type.kind == ColumnType::kFloat) bits = CanonicalFloat(bits);
      if (type.kind == ColumnType::kSigned) bits ^= kSignBit<Bits>;
      if (type.kind == ColumnType::kFloat) {
        bits = kPacking ? OrderedFloat(bits) : FloatFromOrdered(bits);
      }
      Store(out, kPacking ? swapped(bits) : bits);
    });
  }
}

/// Writes what follows the marker of a text value.
void AppendText(std::string_view text, ByteWriter& out);

/// Reads what AppendText wrote, and returns the position after it.
const char* ReadText(const char* in, ByteWriter& out);

/// Finds where the packed values of one type end.
class Skipper {
 public:
  explicit Skipper(const arrow::DataType& type);

  const char* After(const char* value) const {
    if (*value++ == kNull) return value;
    return form_ == kFixed ? value + width_ : AfterVariable(value);
  }

  std::string_view At(const char* value) const { return {value, After(value)}; }

  /// Calls `visit` with each packed element of a list of this type's values, which is not NULL.
  template <class Visit>
  void ForEachIn(std::string_view list, Visit&& visit) const {
    for (const char* next = list.data() + 1; *next != kEnd;) {
      const std::string_view element = At(next);
      next += element.size();
      visit(element);
    }
  }

 private:
  enum Form { kFixed, kText, kList, kStruct };

  const char* AfterVariable(const char* in) const;

  Form form_ = kFixed;
  int width_;
  std::vector<Skipper> children_;
};

}  // namespace riffle::packed
