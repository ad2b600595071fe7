// Reaching into arrays, maps and structs.

#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/nested/packed_kernel.h"
#include "expr/types.h"

namespace riffle {
namespace {

enum class Counting { kFromZero, kFromOneOrTheEnd };
enum class Outside { kFails, kIsNull };

ExprPtr ElementAt(Request& call, Counting counting, Outside outside) {
  const TypePtr element = RequireArray(call, 0);
  call.CoerceToInteger(1);
  call.Coerce(1, arrow::int64());
  const auto write = [=, reader = ListReader(element, 0)](const PackedRow& row,
                                                          ByteWriter& out) mutable {
    const std::vector<Element>& elements = reader.Read(row);
    const int64_t size = std::ssize(elements);
    int64_t index = row.Integer(1);
    if (counting == Counting::kFromOneOrTheEnd) {
      if (index == 0) Fail("the index 0 is invalid: the first element has the index 1");
      index += index > 0 ? -1 : size;
    }
    const bool is_inside = index >= 0 && index < size;
    if (!is_inside && outside == Outside::kFails) {
      Fail("the index {} is outside an array of {} element(s); {} gives NULL instead",
           row.Integer(1), size, counting == Counting::kFromZero ? "get" : "try_element_at");
    }
    out.Append(is_inside ? elements[index].value : packed::Null());
  };
  const bool can_fail = outside == Outside::kFails || counting == Counting::kFromOneOrTheEnd;
  return call.Finish(element, PackedKernel(write), {.can_fail = can_fail});
}

/// Packed values are prefix-free, so the entry is the one that begins with the key.
ExprPtr LookUp(Request& call, bool only_tests) {
  const TypePtr& map = call.type(0);
  const auto write = [only_tests, reader = ListReader(ElementOf(map), 0, KeyOf(map))](
                         const PackedRow& row, ByteWriter& out) mutable {
    const std::string_view key = row.Key(1);
    const std::vector<Element>& entries = reader.Read(row);
    const auto found = std::ranges::find_if(
        entries, [&](const Element& entry) { return entry.key.substr(1).starts_with(key); });
    if (only_tests) return PutBoolean(found != entries.end(), out);
    out.Append(found == entries.end() ? packed::Null() : found->value.substr(1 + key.size()));
  };
  return call.Finish(only_tests ? arrow::boolean() : ValueOf(map), PackedKernel(write));
}

ExprPtr LookUpWidened(Request& call, bool only_tests) {
  const TypePtr map = RequireMap(call, 0);
  const TypePtr key = WidenToHold(call, 1, KeyOf(map));
  if (!key->Equals(KeyOf(map))) call.args[0] = CastTo(call.args[0], MapOf(key, ValueOf(map)));
  return LookUp(call, only_tests);
}

ExprPtr Member(Request& call) {
  const bool is_array = IsArray(call.type(0));
  const TypePtr type = is_array ? ElementOf(call.type(0)) : call.type(0);
  const arrow::DataType& members = StorageOf(*type);
  const std::optional<std::string> name = call.ConstantText(1);
  if (!name) call.Reject(1, "the name of a member");
  const int index = FindColumn(arrow::Schema(members.fields()), *name, SqlName(members));
  const TypePtr member = members.field(index)->type();
  call.args[1] = TextLiteral(members.field(index)->name());
  // Later members need not be walked over.
  const TypePtr leading = arrow::struct_(
      arrow::FieldVector(members.fields().begin(), members.fields().begin() + index + 1));
  const auto compute = [=](const Inputs& in) {
    if (!is_array) return Unpacked(PackedMembers(in.Expanded(0), *leading).columns.back(), *member);
    const Lists lists = SplitPackedLists(in.Expanded(0), *type);
    return MakePackedLists(lists.offsets, PackedMembers(lists.elements, *leading).columns.back());
  };
  return call.Finish(is_array ? arrow::list(member) : member, compute, {.most_inputs = 1});
}

/// x[y] and x.y, which Spark treats alike.
ExprPtr Extract(Request& call) {
  const TypePtr type = call.type(0);
  if (IsMap(type)) {
    if (IsVoid(KeyOf(type))) return LookUpWidened(call, false);
    call.args[1] = CastTo(call.args[1], KeyOf(type));
    return LookUp(call, false);
  }
  const bool is_name = IsString(call.type(1));
  if (IsStruct(type) || (is_name && IsArray(type) && IsStruct(ElementOf(type)))) {
    return Member(call);
  }
  if (!IsArray(type)) Fail("a value of type {} has no members or elements", SqlName(*type));
  if (is_name) Fail("the elements of {} have no members", SqlName(*type));
  return ElementAt(call, Counting::kFromZero, Outside::kFails);
}

Resolver ElementOrValue(Outside outside) {
  return [outside](Request& call) {
    if (IsMap(call.type(0))) return LookUpWidened(call, false);
    if (!IsArray(call.type(0))) call.Reject(0, "an array or a map");
    return ElementAt(call, Counting::kFromOneOrTheEnd, outside);
  };
}

ExprPtr Size(Request& call) {
  if (!IsMap(call.type(0))) RequireArray(call, 0);
  const packed::Skipper skipper(*ElementOf(call.type(0)));
  return call.Finish(arrow::int32(), [skipper](const Inputs& in) {
    Column sizes = Column::Fixed(sizeof(int32_t), in.rows);
    for (int64_t row = 0; row < in.rows; ++row) {
      int32_t size = 0;
      if (!in.IsNull(row)) skipper.ForEachIn(in.columns[0].BytesAt(row), [&](auto) { ++size; });
      sizes.as<int32_t>()[row] = size;
    }
    return sizes;
  });
}

}  // namespace

Family AccessFamily() {
  return {"Arrays and maps",
          {{"[]", {2}, "", "", Extract},
           {".", {2}, "", "", Extract},
           {"get",
            {2},
            "array, index",
            "The element at an index from 0, or NULL if there is none.",
            [](Request& call) { return ElementAt(call, Counting::kFromZero, Outside::kIsNull); }},
           {"element_at",
            {2},
            "array or map, index or key",
            "The element at an index from 1, or from the end if negative; or the value of a key.",
            ElementOrValue(Outside::kFails)},
           {"try_element_at",
            {2},
            "array or map, index or key",
            "As element_at, with NULL for an index outside the array.",
            ElementOrValue(Outside::kIsNull)},
           {"map_contains_key",
            {2},
            "map, key",
            "Whether the map has the key.",
            [](Request& call) { return LookUpWidened(call, true); }},
           {"size cardinality", {1}, "array or map", "The number of elements or entries.", Size},
           {"array_size", {1}, "array", "The number of elements.", [](Request& call) {
              RequireArray(call, 0);
              return Size(call);
            }}}};
}

}  // namespace riffle
