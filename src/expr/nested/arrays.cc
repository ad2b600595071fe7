// Functions that build and rearrange arrays without comparing their elements.

#include <arrow/type.h>

#include "base/error.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/nested/packed_kernel.h"
#include "expr/types.h"

namespace riffle {
namespace {

using packed::kEnd;
using packed::kNull;
using packed::kPresent;

ExprPtr Array(Request& call) {
  const TypePtr element = call.args.empty() ? arrow::null() : call.Unify();
  const auto write = [](const PackedRow& row, ByteWriter& out) {
    out.Append(kPresent);
    for (size_t i = 0; i < row.size(); ++i) out.Append(row[i]);
    out.Append(kEnd);
  };
  return call.Finish(arrow::list(element), PackedKernel(write), {.propagates_null = false});
}

ExprPtr Concat(Request& call) {
  for (size_t i = 0; i < call.args.size(); ++i) RequireArray(call, i);
  const auto write = [](const PackedRow& row, ByteWriter& out) {
    out.Append(kPresent);
    for (size_t i = 0; i < row.size(); ++i) out.Append(ContentOfList(row[i]));
    out.Append(kEnd);
  };
  const TypePtr type = arrow::list(ElementOf(call.Unify()));
  return call.Finish(type, PackedKernel(write));
}

Resolver AddElement(bool at_end) {
  return [at_end](Request& call) {
    const TypePtr type = arrow::list(WidenToHold(call, 1, RequireArray(call, 0)));
    call.args[0] = CastTo(call.args[0], type);
    const auto write = [at_end](const PackedRow& row, ByteWriter& out) {
      if (packed::IsNull(row[0])) return out.Append(kNull);
      out.Append(kPresent);
      if (!at_end) out.Append(row[1]);
      out.Append(ContentOfList(row[0]));
      if (at_end) out.Append(row[1]);
      out.Append(kEnd);
    };
    return call.Finish(type, PackedKernel(write), {.propagates_null = false});
  };
}

ExprPtr Repeat(Request& call) {
  call.Coerce(1, arrow::int32());
  const auto write = [](const PackedRow& row, ByteWriter& out) {
    if (packed::IsNull(row[1])) return out.Append(kNull);
    CheckArrayLength(row.Integer(1), row[0].size());
    out.Append(kPresent);
    for (int64_t left = row.Integer(1); left > 0; --left) out.Append(row[0]);
    out.Append(kEnd);
  };
  return call.Finish(arrow::list(call.type(0)), PackedKernel(write),
                     {.propagates_null = false, .can_fail = true});
}

using WriteElements = void (*)(const std::vector<Element>&, const PackedRow&, ByteWriter&);

/// A function whose result has some of the elements of its first argument.
ExprPtr Rearrange(Request& call, WriteElements write_elements, KernelTraits traits = {}) {
  const TypePtr element = RequireArray(call, 0);
  const auto write = [=, reader = ListReader(element, 0)](const PackedRow& row,
                                                          ByteWriter& out) mutable {
    out.Append(kPresent);
    write_elements(reader.Read(row), row, out);
    out.Append(kEnd);
  };
  return call.Finish(arrow::list(element), PackedKernel(write), std::move(traits));
}

void WriteReversed(const std::vector<Element>& elements, const PackedRow& /*row*/,
                   ByteWriter& out) {
  for (size_t i = elements.size(); i-- > 0;) out.Append(elements[i].value);
}

void WriteCompact(const std::vector<Element>& elements, const PackedRow& /*row*/, ByteWriter& out) {
  for (const Element& element : elements) {
    if (!element.is_null()) out.Append(element.value);
  }
}

void WriteSlice(const std::vector<Element>& elements, const PackedRow& row, ByteWriter& out) {
  const int64_t start = row.Integer(1);
  const int64_t length = row.Integer(2);
  if (start == 0) Fail("the start of a slice cannot be 0: the first element has the index 1");
  if (length < 0) Fail("the length of a slice cannot be {}", length);
  const int64_t begin = start > 0 ? start - 1 : start + std::ssize(elements);
  if (begin < 0) return;
  for (int64_t i = begin; i < std::min(begin + length, std::ssize(elements)); ++i) {
    out.Append(elements[i].value);
  }
}

ExprPtr Slice(Request& call) {
  call.Coerce(1, arrow::int32());
  call.Coerce(2, arrow::int32());
  return Rearrange(call, WriteSlice, {.can_fail = true});
}

ExprPtr Flatten(Request& call) {
  const TypePtr inner = RequireArray(call, 0);
  if (!IsArray(inner)) call.Reject(0, "an array of arrays");
  const auto write = [reader = ListReader(inner, 0)](const PackedRow& row,
                                                     ByteWriter& out) mutable {
    const std::vector<Element>& lists = reader.Read(row);
    if (std::ranges::any_of(lists, &Element::is_null)) return out.Append(kNull);
    out.Append(kPresent);
    for (const Element& list : lists) out.Append(ContentOfList(list.value));
    out.Append(kEnd);
  };
  return call.Finish(arrow::list(ElementOf(inner)), PackedKernel(write));
}

ExprPtr Join(Request& call) {
  RequireArray(call, 0);
  call.args[0] = CastTo(call.args[0], arrow::list(arrow::utf8()));
  for (size_t i = 1; i < call.args.size(); ++i) call.Coerce(i, arrow::utf8());
  const auto write = [reader = ListReader(arrow::utf8(), 0)](const PackedRow& row,
                                                             ByteWriter& out) mutable {
    out.Append(kPresent);
    bool is_first = true;
    for (const Element& element : reader.Read(row)) {
      if (element.is_null() && row.size() == 2) continue;
      if (!std::exchange(is_first, false)) out.Append(ContentOfText(row[1]));
      out.Append(ContentOfText(element.is_null() ? row[2] : element.value));
    }
    packed::AppendText({}, out);
  };
  return call.Finish(arrow::utf8(), PackedKernel(write));
}

ExprPtr Zip(Request& call, const std::vector<std::string>& names) {
  arrow::FieldVector members;
  std::vector<ListReader> readers;
  for (size_t i = 0; i < call.args.size(); ++i) {
    members.push_back(arrow::field(names[i], RequireArray(call, i)));
    readers.emplace_back(members.back()->type(), i);
  }
  const auto write = [readers](const PackedRow& row, ByteWriter& out) mutable {
    size_t longest = 0;
    for (ListReader& reader : readers) longest = std::max(longest, reader.Read(row).size());
    out.Append(kPresent);
    for (size_t i = 0; i < longest; ++i) {
      out.Append(kPresent);
      for (ListReader& reader : readers) {
        const std::vector<Element>& elements = reader.Read(row);
        out.Append(i < elements.size() ? elements[i].value : packed::Null());
      }
    }
    out.Append(kEnd);
  };
  return call.Finish(arrow::list(arrow::struct_(members)), PackedKernel(write));
}

}  // namespace

Family ArrayFamily() {
  return {
      "Arrays and maps",
      {{"array", {0, kAnyNumber}, "value...", "An array of the values.", Array},
       {"array_concat", {1, kAnyNumber}, "", "", Concat},
       {"array_reverse", {1}, "", "", [](Request& call) { return Rearrange(call, WriteReversed); }},
       {"array_append", {2}, "array, value", "Adds an element at the end.", AddElement(true)},
       {"array_prepend", {2}, "array, value", "Adds an element at the start.", AddElement(false)},
       {"array_compact",
        {1},
        "array",
        "The array without its NULLs.",
        [](Request& call) { return Rearrange(call, WriteCompact); }},
       {"array_repeat", {2}, "value, count", "An array that repeats a value.", Repeat},
       {"array_join",
        {2, 3},
        "array, separator [, for_null]",
        "The elements as one text; NULLs are left out unless replaced.",
        Join},
       {"arrays_zip",
        {0, kAnyNumber},
        "array...",
        "A struct for each position, with the element of each array.",
        [](Request& call) { return Zip(call, NumberedNames("", 0, call.args.size())); }},
       {"named_arrays_zip",
        {0, kAnyNumber},
        "",
        "",
        [](Request& call) { return Zip(call, TakeNames(call)); }},
       {"flatten", {1}, "array", "The elements of an array's arrays, one after another.", Flatten},
       {"sequence",
        {2, 3},
        "first, last [, step]",
        "Whole numbers, dates or timestamps from the first to the last.",
        ResolveSequence},
       {"slice",
        {3},
        "array, start, length",
        "The elements from an index from 1, or from the end if negative.",
        Slice}}};
}

}  // namespace riffle
