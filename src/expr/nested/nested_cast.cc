// A nested value is cast by taking it apart, casting the parts and putting them together.

#include <arrow/type.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/nested_values.h"
#include "expr/evaluate.h"
#include "expr/families.h"
#include "expr/nested/nested_types.h"
#include "expr/types.h"

namespace riffle {
namespace {

bool AreAlike(const TypePtr& a, const TypePtr& b) {
  if (IsStruct(a) && IsStruct(b)) return StorageOf(*a).num_fields() == StorageOf(*b).num_fields();
  return (IsArray(a) && IsArray(b)) || (IsMap(a) && IsMap(b));
}

/// Whether every value of one type has the bytes that it would have as the other.
bool PackAlike(const TypePtr& from, const TypePtr& to) {
  if (IsVoid(from) || from->Equals(to) || (IsString(from) && IsString(to))) return true;
  return AreAlike(from, to) &&
         std::ranges::equal(
             StorageOf(*from).fields(), StorageOf(*to).fields(),
             [](const auto& a, const auto& b) { return PackAlike(a->type(), b->type()); });
}

/// A nested column as a batch of its parts: members, elements, or keys and values.
struct Parts {
  static std::vector<TypePtr> TypesIn(const TypePtr& type) {
    const arrow::FieldVector& fields = StorageOf(IsMap(type) ? *ElementOf(type) : *type).fields();
    std::vector<TypePtr> types(fields.size());
    std::ranges::transform(fields, types.begin(), &arrow::Field::type);
    return types;
  }

  Parts(const Column& column, const TypePtr& type) {
    if (IsStruct(type)) {
      offsets = FirstRows(column.size + 1);
      values = Members(column, *type);
      return;
    }
    Lists lists = SplitLists(column, *ElementOf(type));
    offsets = std::move(lists.offsets);
    values = IsMap(type) ? Members(lists.elements, *ElementOf(type))
                         : Batch{lists.elements.size, {lists.elements}};
  }

  Column Join(const TypePtr& type) const {
    if (IsStruct(type)) return MakeStructs(values, *type);
    const TypePtr& element = ElementOf(type);
    return MakeLists(offsets, IsMap(type) ? MakeStructs(values, *element) : values.columns[0],
                     *element);
  }

  /// The values must be text.
  Column Spell(const TypePtr& type) const {
    const std::string_view brackets = IsArray(type) ? "[]" : "{}";
    const std::string_view between_parts = IsMap(type) ? " -> " : ", ";
    ByteWriter out;
    PoolVector<size_t> ends(offsets.size() - 1);
    for (size_t row = 0; row < ends.size(); ++row) {
      out.Append(brackets[0]);
      for (uint32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
        if (i > offsets[row]) out.Append(", ");
        for (const Column& part : values.columns) {
          if (&part != values.columns.data()) out.Append(between_parts);
          out.Append(part.IsNull(i) ? "null" : part.BytesAt(i));
        }
      }
      out.Append(brackets[1]);
      ends[row] = out.size();
    }
    return Column::TextFromEnds(out.Finish(), ends);
  }

  PoolVector<uint32_t> offsets;
  Batch values;
};

}  // namespace

ExprPtr CastNested(const ExprPtr& value, const TypePtr& type, CastMode mode) {
  const TypePtr from = value->type;
  const bool to_text = IsString(type);
  if (!to_text && !AreAlike(from, type)) {
    Fail("{} cannot be cast to {}", SqlName(*from), SqlName(*type));
  }
  if (PackAlike(from, type)) return Relabel("cast", value, type);

  const std::vector<TypePtr> from_parts = Parts::TypesIn(from);
  const std::vector<TypePtr> to_parts =
      to_text ? std::vector(from_parts.size(), arrow::utf8()) : Parts::TypesIn(type);
  Exprs casts(from_parts.size());
  for (int i = 0; i < std::ssize(casts); ++i) {
    const bool is_key = i == 0 && IsMap(type);  // Which must not become NULL.
    casts[i] = CastTo(ColumnRef(i, from_parts[i]), to_parts[i], is_key ? CastMode::kAnsi : mode);
  }
  Kernel kernel;
  kernel.compute = [=](const Inputs& in) {
    Parts parts(in.Expanded(0), from);
    parts.values = Evaluate(casts, parts.values);
    return to_text ? parts.Spell(from) : parts.Join(type);
  };
  kernel.traits.can_fail = std::ranges::any_of(casts, [](const ExprPtr& e) { return CanFail(*e); });
  return MakeCall("cast", type, {value}, std::move(kernel),
                  SqlName(*type) + (mode == CastMode::kTry ? " or NULL" : ""));
}

}  // namespace riffle
