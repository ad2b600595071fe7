// Functions that compare the elements of arrays.

#include <arrow/type.h>

#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/nested/packed_kernel.h"
#include "expr/types.h"

namespace riffle {
namespace {

using packed::kEnd;
using packed::kNull;
using packed::kPresent;
using Elements = std::vector<Element>;

using Search = void (*)(const Elements& elements, std::string_view key, ByteWriter& out);

/// A function of an array and a value. Without `result`, it gives an array of the same elements.
Resolver Searching(Search search, const TypePtr& result = nullptr) {
  return [=](Request& call) {
    if (IsVoid(call.type(0))) call.Reject(0, "an array");
    const TypePtr element = WidenToHold(call, 1, RequireOrderableArray(call, 0));
    call.args[0] = CastTo(call.args[0], arrow::list(element));
    const auto write = [search, reader = ListReader(element, 0, element)](const PackedRow& row,
                                                                          ByteWriter& out) mutable {
      search(reader.Read(row), row.Key(1), out);
    };
    return call.Finish(result ? result : call.type(0), PackedKernel(write));
  };
}

void Contains(const Elements& elements, std::string_view key, ByteWriter& out) {
  const bool found = std::ranges::contains(elements, key, &Element::key);
  if (!found && std::ranges::any_of(elements, &Element::is_null)) return out.Append(kNull);
  PutBoolean(found, out);
}

void Position(const Elements& elements, std::string_view key, ByteWriter& out) {
  const auto found = std::ranges::find(elements, key, &Element::key);
  PutInteger(found == elements.end() ? 0 : found - elements.begin() + 1, sizeof(int64_t), out);
}

void Remove(const Elements& elements, std::string_view key, ByteWriter& out) {
  out.Append(kPresent);
  for (const Element& element : elements) {
    if (element.key != key) out.Append(element.value);
  }
  out.Append(kEnd);
}

Resolver Extreme(bool greatest) {
  return [greatest](Request& call) {
    const TypePtr type = RequireOrderableArray(call, 0);
    const auto write = [greatest, reader = ListReader(type, 0, type)](const PackedRow& row,
                                                                      ByteWriter& out) mutable {
      Element best{packed::Null(), {}};
      for (const Element& element : reader.Read(row)) {
        if (element.is_null()) continue;
        if (best.is_null() || (greatest ? element.key > best.key : element.key < best.key)) {
          best = element;
        }
      }
      out.Append(best.value);
    };
    return call.Finish(type, PackedKernel(write));
  };
}

Resolver Sorting(bool nulls_are_greatest) {
  return [=](Request& call) {
    const TypePtr type = RequireOrderableArray(call, 0);
    if (call.args.size() == 2) call.Coerce(1, arrow::boolean());
    const auto write = [=, reader = ListReader(type, 0, type), sorted = Elements()](
                           const PackedRow& row, ByteWriter& out) mutable {
      const bool ascending = row.size() == 1 || row.Integer(1) != 0;
      sorted = reader.Read(row);
      std::ranges::sort(sorted, [&](const Element& a, const Element& b) {
        if (nulls_are_greatest && a.is_null() != b.is_null()) return b.is_null();
        const int order = a.key.compare(b.key);
        return order == 0 ? a.value.data() < b.value.data() : (order < 0) == ascending;
      });
      out.Append(kPresent);
      for (const Element& element : sorted) out.Append(element.value);
      out.Append(kEnd);
    };
    return call.Finish(arrow::list(type), PackedKernel(write));
  };
}

enum class SetOperation { kUnion, kIntersect, kExcept, kOverlap };

/// Spark's sets of floats have one NaN but two zeros.
std::string_view KeyInSet(const Element& element, bool is_float) {
  const bool is_negative_zero =
      is_float && element.value.size() > 1 && element.value[1] == '\x7F' &&
      element.value.find_first_not_of('\xFF', 2) == std::string_view::npos;
  return is_negative_zero ? element.value : element.key;
}

/// Of one array or two.
class SetWriter {
 public:
  SetWriter(SetOperation operation, const TypePtr& type)
      : operation_(operation),
        is_float_(IsFloat(type)),
        first_(type, 0, type),
        second_(type, 1, type) {}

  void operator()(const PackedRow& row, ByteWriter& out) {
    written_.Clear();
    in_second_.Clear();
    if (operation_ != SetOperation::kUnion) {
      for (const Element& element : second_.Read(row)) in_second_.Add(KeyInSet(element, is_float_));
    }
    if (operation_ == SetOperation::kOverlap) return WriteOverlap(row, out);
    out.Append(kPresent);
    WriteNew(first_.Read(row), out);
    if (operation_ == SetOperation::kUnion && row.size() == 2) WriteNew(second_.Read(row), out);
    out.Append(kEnd);
  }

 private:
  void WriteNew(const Elements& elements, ByteWriter& out) {
    for (const Element& element : elements) {
      const std::string_view key = KeyInSet(element, is_float_);
      const bool is_wanted = in_second_.Contains(key) == (operation_ == SetOperation::kIntersect);
      if (is_wanted && written_.Add(key)) out.Append(element.value);
    }
  }

  void WriteOverlap(const PackedRow& row, ByteWriter& out) {
    const Elements& elements = first_.Read(row);
    bool has_null = in_second_.Contains(packed::Null());
    for (const Element& element : elements) {
      has_null = has_null || element.is_null();
      if (!element.is_null() && in_second_.Contains(KeyInSet(element, is_float_))) {
        return PutBoolean(true, out);
      }
    }
    if (has_null && !elements.empty() && !second_.Read(row).empty()) return out.Append(kNull);
    PutBoolean(false, out);
  }

  SetOperation operation_;
  bool is_float_;
  ListReader first_;
  ListReader second_;
  ElementSet written_;
  ElementSet in_second_;
};

Resolver OnSets(SetOperation operation) {
  return [operation](Request& call) {
    for (size_t i = 0; i < call.args.size(); ++i) RequireOrderableArray(call, i);
    const TypePtr element = ElementOf(call.Unify());
    const bool is_test = operation == SetOperation::kOverlap;
    return call.Finish(is_test ? arrow::boolean() : arrow::list(element),
                       PackedKernel(SetWriter(operation, element)));
  };
}

}  // namespace

Family ArraySearchFamily() {
  return {
      "Arrays and maps",
      {{"array_contains",
        {2},
        "array, value",
        "Whether an element equals the value; NULL if none does but one is NULL.",
        Searching(Contains, arrow::boolean())},
       {"array_position",
        {2},
        "array, value",
        "The index, from 1, of the first element that equals the value, or 0.",
        Searching(Position, arrow::int64())},
       {"array_remove", {2}, "array, value", "The array without that value.", Searching(Remove)},
       {"array_max", {1}, "array", "The greatest element.", Extreme(true)},
       {"array_min", {1}, "array", "The least element.", Extreme(false)},
       {"sort_array",
        {1, 2},
        "array [, ascending]",
        "Sorts the elements, with NULL as the least.",
        Sorting(false)},
       {"array_sort",
        {1},
        "array [, (a, b) -> order]",
        "Sorts the elements with NULLs last, or by a comparator that gives -1, 0 or 1.",
        Sorting(true)},
       {"array_distinct", {1}, "array", "Each element once.", OnSets(SetOperation::kUnion)},
       {"array_union",
        {2},
        "a, b",
        "The elements of either array, each once.",
        OnSets(SetOperation::kUnion)},
       {"array_intersect",
        {2},
        "a, b",
        "The elements of both arrays, each once.",
        OnSets(SetOperation::kIntersect)},
       {"array_except",
        {2},
        "a, b",
        "The elements of a that b lacks, each once.",
        OnSets(SetOperation::kExcept)},
       {"arrays_overlap",
        {2},
        "a, b",
        "Whether the arrays share an element; NULL if a NULL leaves that open.",
        OnSets(SetOperation::kOverlap)}}};
}

}  // namespace riffle
