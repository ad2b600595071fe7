#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "columns/column_type.h"
#include "io/hdf5/library.h"

namespace riffle::hdf5 {

/// How one value is laid out in bytes, and what it is in a column. It needs no libhdf5 to use.
struct ElementType {
  enum Kind {
    kNumber,  ///< Also opaque bytes.
    kBoolean,
    kEnum,
    kTime,
    kFixedText,
    kText,
    kSequence,
    kArray,
    kStruct
  };

  /// `length` values one after another.
  static ElementType ArrayOf(ElementType element, int64_t length);

  /// Makes integers stand for times, if `dtype` is NumPy's name for such ("M8[s]", "datetime64").
  /// Otherwise returns false.
  bool CountTimeAs(std::string_view dtype, bool has_zone);

  /// Null if it has none of that name.
  const ElementType* Member(std::string_view member_name) const;

  bool is_variable() const { return kind == kText || kind == kSequence; }

  Kind kind = kNumber;
  TypePtr type;
  int64_t size = 0;
  int64_t offset = 0;  ///< In its struct.
  std::string name;    ///< In its struct.
  bool is_big_endian = false;

  /// A struct's members, a list's element, or an enum's integer.
  std::vector<ElementType> children;
  int64_t length = 0;                         ///< Of an array.
  std::map<std::string, std::string> labels;  ///< Of an enum, by the bytes of their values.
  int64_t (*to_ticks)(int64_t) = nullptr;     ///< Of a time that is not counted as `type` counts.

  H5T_str_t padding = H5T_STR_NULLPAD;
  std::string encoding;  ///< Empty if the file does not say.
  std::optional<std::string> null_text;
};

struct TypeContext {
  /// Values of variable length are places in the file's heap, and not the library's pointers.
  bool is_in_file;

  /// PyTables keeps booleans in bit fields of one byte.
  bool has_bit_field_booleans;
};

/// Nothing if it has numbers of a form that only libhdf5 can convert, such as those of 20 bits.
/// Fails on a type that no column can hold. The caller holds the Lock.
std::optional<ElementType> DescribeType(hid_t type, TypeContext context);

/// The bytes of `count` values of `size` bytes, which are to be in memory at once.
int64_t BytesOfValues(int64_t count, int64_t size);

}  // namespace riffle::hdf5
