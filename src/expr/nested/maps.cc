#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "expr/lambda.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/nested/packed_kernel.h"

namespace riffle {
namespace {

using packed::kEnd;
using packed::kNull;
using packed::kPresent;

ExprPtr FinishMap(const Request& call, const TypePtr& type, WritePacked write,
                  bool propagates_null = true) {
  const auto compute = [build = PackedKernel(std::move(write))](const Inputs& in) {
    Column maps = build(in);
    CheckMapKeys(maps, in.call.type);
    return maps;
  };
  return call.Finish(type, compute, {.propagates_null = propagates_null, .can_fail = true});
}

void PutEntry(std::string_view key, std::string_view value, ByteWriter& out) {
  out.Append(kPresent);
  out.Append(key);
  out.Append(value);
}

ExprPtr Map(Request& call) {
  if (call.args.size() % 2 != 0) Fail("map takes pairs of a key and a value");
  const auto unify_from = [&](size_t first) {
    std::vector<int> indices;
    for (size_t i = first; i < call.args.size(); i += 2) indices.push_back(static_cast<int>(i));
    return indices.empty() ? arrow::null() : call.Unify(indices);
  };
  const auto write = [](const PackedRow& row, ByteWriter& out) {
    out.Append(kPresent);
    for (size_t i = 0; i < row.size(); i += 2) PutEntry(row.Key(i), row[i + 1], out);
    out.Append(kEnd);
  };
  const TypePtr key = unify_from(0);
  return FinishMap(call, MapOf(key, unify_from(1)), write, false);
}

ExprPtr Concat(Request& call) {
  for (size_t i = 0; i < call.args.size(); ++i) RequireMap(call, i);
  const TypePtr type = call.args.empty() ? MapOf(arrow::utf8(), arrow::utf8()) : call.Unify();
  return FinishMap(call, type, [](const PackedRow& row, ByteWriter& out) {
    out.Append(kPresent);
    for (size_t i = 0; i < row.size(); ++i) out.Append(ContentOfList(row[i]));
    out.Append(kEnd);
  });
}

ExprPtr FromArrays(Request& call) {
  const TypePtr key = RequireArray(call, 0);
  const TypePtr value = RequireArray(call, 1);
  const auto write = [key_reader = ListReader(key, 0), value_reader = ListReader(value, 1)](
                         const PackedRow& row, ByteWriter& out) mutable {
    const std::vector<Element>& keys = key_reader.Read(row);
    const std::vector<Element>& values = value_reader.Read(row);
    if (keys.size() != values.size()) {
      Fail("map_from_arrays has {} key(s) but {} value(s)", keys.size(), values.size());
    }
    out.Append(kPresent);
    for (size_t i = 0; i < keys.size(); ++i) PutEntry(keys[i].value, values[i].value, out);
    out.Append(kEnd);
  };
  return FinishMap(call, MapOf(key, value), write);
}

ExprPtr FromEntries(Request& call) {
  const TypePtr entry = RequireArray(call, 0);
  if (!IsStruct(entry) || entry->num_fields() != 2) {
    call.Reject(0, "an array of two-member structs");
  }
  const auto write = [reader = ListReader(entry, 0)](const PackedRow& row,
                                                     ByteWriter& out) mutable {
    out.Append(std::ranges::any_of(reader.Read(row), &Element::is_null) ? packed::Null() : row[0]);
  };
  return FinishMap(call, MapOf(entry->field(0)->type(), entry->field(1)->type()), write);
}

ExprPtr FromText(Request& call) {
  if (call.args.size() < 2) call.args.push_back(TextLiteral(","));
  if (call.args.size() < 3) call.args.push_back(TextLiteral(":"));
  for (size_t i = 0; i < call.args.size(); ++i) call.Coerce(i, arrow::utf8());
  const Lambda split_entry{1, [&](const Exprs& entry) {
                             return Call("split", {entry[0], call.args[2], IntLiteral(2)});
                           }};
  call.args = {
      CallWithLambdas("transform", {Call("split", {call.args[0], call.args[1]})}, {split_entry})};
  const auto write = [reader = ListReader(arrow::list(arrow::utf8()), 0),
                      texts = packed::Skipper(*arrow::utf8())](const PackedRow& row,
                                                               ByteWriter& out) mutable {
    const std::vector<Element>& entries = reader.Read(row);
    if (std::ranges::any_of(entries, &Element::is_null)) return out.Append(kNull);
    out.Append(kPresent);
    for (const Element& entry : entries) {
      const std::string_view parts = ContentOfList(entry.value);
      const std::string_view key = texts.At(parts.data());
      PutEntry(key, key.size() < parts.size() ? parts.substr(key.size()) : packed::Null(), out);
    }
    out.Append(kEnd);
  };
  return FinishMap(call, MapOf(arrow::utf8(), arrow::utf8()), write);
}

ExprPtr Entries(Request& call) {
  const TypePtr map = RequireMap(call, 0);
  const TypePtr entry =
      arrow::struct_({arrow::field("key", KeyOf(map)), arrow::field("value", ValueOf(map))});
  return Relabel("map_entries", call.args[0], arrow::list(entry));
}

Resolver OfEntries(const char* member) {
  return [member](Request& call) { return Call(".", {Entries(call), TextLiteral(member)}); };
}

}  // namespace

Family MapFamily() {
  return {
      "Arrays and maps",
      {{"map", {0, kAnyNumber}, "key, value...", "A map of the pairs.", Map},
       {"map_concat", {0, kAnyNumber}, "map...", "The entries of all the maps.", Concat},
       {"map_entries", {1}, "map", "The entries, as structs of key and value.", Entries},
       {"map_keys", {1}, "map", "An array of the keys.", OfEntries("key")},
       {"map_values", {1}, "map", "An array of the values.", OfEntries("value")},
       {"map_from_arrays", {2}, "keys, values", "A map of two equally long arrays.", FromArrays},
       {"map_from_entries", {1}, "array", "A map of structs of key and value.", FromEntries},
       {"str_to_map",
        {1, 3},
        "text [, between_entries [, after_key]]",
        "Splits text into a map at two regular expressions, by default a comma and a colon.",
        FromText}}};
}

}  // namespace riffle
