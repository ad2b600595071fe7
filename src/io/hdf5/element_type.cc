#include "io/hdf5/element_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include <arrow/type.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/hdf5/global_heap.h"
#include "io/hdf5/object.h"

namespace riffle::hdf5 {
namespace {

constexpr int kDeepestNesting = 64;
constexpr int64_t kMostBytesAtOnce = 2 * kGiB - 1;
constexpr int64_t kMicrosPerSecond = 1'000'000;

std::string TakeName(char* name) {
  if (name == nullptr) FailWithCause();
  const std::unique_ptr<char, decltype(&H5free_memory)> owned(name, H5free_memory);
  return AsName(name);
}

ElementType StructOf(std::vector<ElementType> members, int64_t size) {
  arrow::FieldVector fields;
  for (const ElementType& member : members) {
    if (member.offset < 0 || member.offset + member.size > size) Fail("its type is damaged");
    fields.push_back(arrow::field(member.name, member.type));
  }
  return {.kind = ElementType::kStruct,
          .type = arrow::struct_(fields),
          .size = size,
          .children = std::move(members)};
}

bool IsIeee(hid_t type, int64_t size) {
  if (size != 2 && size != 4 && size != 8) return false;
  std::array<size_t, 5> fields{};
  Checked(H5Tget_fields(type, fields.data(), &fields[1], &fields[2], &fields[3], &fields[4]));
  const size_t mantissa = size == 2 ? 10 : size == 4 ? 23 : 52;
  const size_t exponent = 8 * size - 1 - mantissa;
  return fields == std::array<size_t, 5>{exponent + mantissa, mantissa, exponent, 0, mantissa} &&
         H5Tget_ebias(type) == (size_t{1} << (exponent - 1)) - 1;
}

class Describer {
 public:
  explicit Describer(TypeContext context) : context_(context) {}

  bool has_odd_numbers() const { return has_odd_numbers_; }

  ElementType Describe(hid_t type, int depth) {
    if (depth > kDeepestNesting) Fail("its type is nested over {} levels deep", kDeepestNesting);
    const int64_t size = BytesOfValues(1, static_cast<int64_t>(H5Tget_size(type)));
    if (size == 0) FailWithCause();
    const auto base = [&] { return Describe(*Handle(H5Tget_super(type)), depth + 1); };
    switch (H5Tget_class(type)) {
      case H5T_BITFIELD:
        if (size == 1 && context_.has_bit_field_booleans) return Boolean();
        [[fallthrough]];
      case H5T_INTEGER:
      case H5T_FLOAT:
        return Number(type, size);
      case H5T_TIME:
        return Time(type, size);
      case H5T_STRING:
        return Text(type, size);
      case H5T_OPAQUE:
        return Opaque(type, size);
      case H5T_ENUM:
        return Enum(type, base());
      case H5T_VLEN:
        return Sequence(base(), size);
      case H5T_ARRAY:
        return Array(type, base());
      case H5T_COMPOUND:
        return Struct(type, size, depth);
#if H5_VERSION_GE(2, 0, 0)
      case H5T_COMPLEX:
        return Complex(base());
#endif
      default:
        Fail("it holds references, which cannot be read as values");
    }
  }

 private:
  static ElementType Boolean() {
    return {.kind = ElementType::kBoolean, .type = arrow::boolean(), .size = 1};
  }

  ElementType Number(hid_t type, int64_t size) {
    const size_t bits = H5Tget_precision(type);
    if (bits > 64) Fail("it holds numbers of {} bits, which would lose digits in 64", bits);
    const H5T_class_t kind = H5Tget_class(type);
    const H5T_order_t order = H5Tget_order(type);
    ElementType number{.type = arrow::null(), .size = size, .is_big_endian = order == H5T_ORDER_BE};
    if (!std::has_single_bit<uint64_t>(size) || bits != 8 * size || order == H5T_ORDER_VAX ||
        (kind == H5T_FLOAT && !IsIeee(type, size))) {
      has_odd_numbers_ = true;
      return number;
    }
    const bool is_signed = kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
    const auto& choices = is_signed           ? arrow::SignedIntTypes()
                          : kind != H5T_FLOAT ? arrow::UnsignedIntTypes()
                                              : arrow::FloatingPointTypes();
    const auto match = std::ranges::find(choices, size, &arrow::DataType::byte_width);
    number.type = match != choices.end() ? *match : arrow::float16();
    return number;
  }

  /// As PyTables writes them: seconds since 1970, followed by microseconds if there is room.
  static ElementType Time(hid_t type, int64_t size) {
    if (size != 4 && size != 8) Fail("it holds times of {} bytes", size);
    const auto from_seconds = +[](int64_t seconds) { return seconds * kMicrosPerSecond; };
    const auto from_pair =
        +[](int64_t pair) { return (pair >> 32) * kMicrosPerSecond + static_cast<int32_t>(pair); };
    return {.kind = ElementType::kTime,
            .type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"),
            .size = size,
            .is_big_endian = H5Tget_order(type) == H5T_ORDER_BE,
            .to_ticks = size == 4 ? from_seconds : from_pair};
  }

  ElementType Text(hid_t type, int64_t size) const {
    const bool is_variable = Checked(H5Tis_variable_str(type)) > 0;
    return {.kind = is_variable ? ElementType::kText : ElementType::kFixedText,
            .type = arrow::utf8(),
            .size = is_variable && context_.is_in_file ? GlobalHeap::kPlaceBytes : size,
            .padding = H5Tget_strpad(type),
            .encoding = H5Tget_cset(type) == H5T_CSET_UTF8 ? "UTF-8" : ""};
  }

  /// h5py tags NumPy's times as in "NUMPY:<M8[ns]".
  static ElementType Opaque(hid_t type, int64_t size) {
    constexpr std::string_view kPrefix = "NUMPY:";
    const std::string tag = TakeName(H5Tget_tag(type));
    if (tag.starts_with(kPrefix) && tag.size() > kPrefix.size() && size == 8) {
      ElementType time{.size = size, .is_big_endian = tag[kPrefix.size()] == '>'};
      if (time.CountTimeAs(tag.substr(kPrefix.size() + 1), /*has_zone=*/false)) return time;
    }
    return {.type = arrow::fixed_size_binary(static_cast<int>(size)), .size = size};
  }

  static ElementType Enum(hid_t type, const ElementType& integer) {
    if (integer.size != H5Tget_size(type)) Fail("its type is damaged");
    std::map<std::string, std::string> labels;
    for (int i = 0; i < Checked(H5Tget_nmembers(type)); ++i) {
      std::string value(integer.size, '\0');
      Checked(H5Tget_member_value(type, i, value.data()));
      labels[value] = TakeName(H5Tget_member_name(type, i));
    }
    if (labels == decltype(labels){{std::string(1, '\0'), "FALSE"}, {"\1", "TRUE"}}) {
      return Boolean();
    }
    return {.kind = ElementType::kEnum,
            .type = arrow::utf8(),
            .size = integer.size,
            .children = {integer},
            .labels = std::move(labels)};
  }

  ElementType Sequence(const ElementType& element, int64_t size) const {
    return {.kind = ElementType::kSequence,
            .type = arrow::list(element.type),
            .size = context_.is_in_file ? GlobalHeap::kPlaceBytes : size,
            .children = {element}};
  }

  static ElementType Array(hid_t type, ElementType element) {
    std::array<hsize_t, H5S_MAX_RANK> shape{};
    for (int rank = Checked(H5Tget_array_dims2(type, shape.data())); rank > 0; --rank) {
      element = ElementType::ArrayOf(std::move(element), static_cast<int64_t>(shape[rank - 1]));
    }
    return element;
  }

  ElementType Struct(hid_t type, int64_t size, int depth) {
    std::vector<ElementType> members;
    std::vector<int64_t> growths;
    for (int i = 0; i < Checked(H5Tget_nmembers(type)); ++i) {
      const Handle member_type(H5Tget_member_type(type, i));
      std::string name = TakeName(H5Tget_member_name(type, i));
      try {
        members.push_back(Describe(*member_type, depth + 1));
      } catch (const Error& error) {
        Fail("member \"{}\": {}", name, error.what());
      }
      members[i].name = std::move(name);
      members[i].offset = static_cast<int64_t>(H5Tget_member_offset(type, i));
      growths.push_back(members[i].size - static_cast<int64_t>(H5Tget_size(*member_type)));
    }
    // The library tells the layout in memory, for which it has moved up all that follows a value
    // of variable length.
    std::vector<int> order(members.size());
    std::ranges::iota(order, 0);
    std::ranges::sort(order, {}, [&](int i) { return members[i].offset; });
    int64_t growth = 0;
    for (const int i : order) {
      members[i].offset += growth;
      growth += growths[i];
    }
    return StructOf(std::move(members), size + growth);
  }

  /// With the members that h5py gives the complex numbers that it writes.
  static ElementType Complex(const ElementType& part) {
    std::vector<ElementType> parts(2, part);
    parts[0].name = "r";
    parts[1].name = "i";
    parts[1].offset = part.size;
    return StructOf(std::move(parts), 2 * part.size);
  }

  TypeContext context_;
  bool has_odd_numbers_ = false;
};

}  // namespace

ElementType ElementType::ArrayOf(ElementType element, int64_t length) {
  ElementType array{.kind = kArray, .length = length};
  BytesOfValues(length, 1);
  array.size = BytesOfValues(length, element.size);
  array.type = arrow::fixed_size_list(element.type, static_cast<int>(length));
  array.children.push_back(std::move(element));
  return array;
}

bool ElementType::CountTimeAs(std::string_view dtype, bool has_zone) {
  static const std::map<std::string_view, arrow::TimeUnit::type> kUnits = {
      {"s", arrow::TimeUnit::SECOND},
      {"ms", arrow::TimeUnit::MILLI},
      {"us", arrow::TimeUnit::MICRO},
      {"ns", arrow::TimeUnit::NANO}};
  const size_t bracket = dtype.find('[');
  const std::string_view family = dtype.substr(0, bracket);
  const bool is_instant = family == "datetime64" || family == "M8";
  if (!is_instant && family != "timedelta64" && family != "m8") return false;
  std::string_view unit = bracket == std::string_view::npos ? "ns" : dtype.substr(bracket + 1);
  unit = unit.substr(0, unit.find_first_of(",]"));
  const bool is_date = is_instant && unit == "D";
  if (kind != kNumber || size != 8 || (!is_date && !kUnits.contains(unit))) {
    Fail("it holds times of the type {}; only days, s, ms, us and ns can be read", dtype);
  }
  kind = kTime;
  type = is_date      ? arrow::date32()
         : is_instant ? arrow::timestamp(kUnits.at(unit), has_zone ? "UTC" : "")
                      : arrow::duration(kUnits.at(unit));
  return true;
}

const ElementType* ElementType::Member(std::string_view member_name) const {
  const auto found = std::ranges::find(children, member_name, &ElementType::name);
  return kind == kStruct && found != children.end() ? &*found : nullptr;
}

std::optional<ElementType> DescribeType(hid_t type, TypeContext context) {
  Describer describer(context);
  ElementType described = describer.Describe(type, 0);
  if (describer.has_odd_numbers()) return std::nullopt;
  return described;
}

int64_t BytesOfValues(int64_t count, int64_t size) {
  if (count < 0 || size < 0 || __int128{count} * size > kMostBytesAtOnce) {
    Fail("it has a row or chunk of 2GB or more");
  }
  return count * size;
}

}  // namespace riffle::hdf5
