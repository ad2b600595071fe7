#include "expr/nested/packed_kernel.h"

#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_codec.h"
#include "columns/nested_values.h"
#include "columns/take.h"
#include "columns/value_text.h"
#include "expr/decimal.h"
#include "expr/nested/nested_types.h"

namespace riffle {
namespace {

Column PackedKeys(const Column& values, const TypePtr& type) {
  if (!HoldsFloats(*type)) return Packed(values, *type);
  const ColumnType held = TypeOf(*type);
  if (held.kind == ColumnType::kNested) return Packed(WithCanonicalFloats(values, type), *type);
  Column canonical = values;
  canonical.values = Buffer::CopyOf(values.values.view());
  WithUnsigned(held.width, [&]<class Bits>(Bits) {
    for (Bits& bits : std::span(canonical.as<Bits>(), values.size)) bits = CanonicalFloat(bits);
  });
  return Packed(canonical, *type);
}

}  // namespace

std::string_view PackedRow::operator[](size_t i) const {
  std::optional<Column>& column = values_[i];
  if (!column) column = Packed(in_.columns[i], *in_.call.args[i]->type);
  return column->texts()[RowIn(*column)];
}

std::string_view PackedRow::Key(size_t i) const {
  std::optional<Column>& column = keys_[i];
  if (!column) column = PackedKeys(in_.columns[i], in_.call.args[i]->type);
  return column->texts()[RowIn(*column)];
}

int64_t PackedRow::Integer(size_t i) const {
  return static_cast<int64_t>(IntegerAt(in_.columns[i], RowIn(in_.columns[i])));
}

Compute PackedKernel(WritePacked write) {
  return [write = std::move(write)](const Inputs& in) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it has scratch space.
    const WritePacked own = write;
    PackedRow args(in);
    ByteWriter out;
    PoolVector<size_t> ends(in.rows);
    for (int64_t row = 0; row < in.rows; ++row) {
      args.MoveTo(row);
      if (in.IsNull(row)) {
        out.Append(packed::kNull);
      } else {
        own(args, out);
      }
      ends[row] = out.size();
    }
    return Unpacked(Column::TextFromEnds(out.Finish(), ends), *in.call.type);
  };
}

void PutBoolean(bool value, ByteWriter& out) {
  out.Append(packed::kPresent);
  out.Put(value);
}

void PutInteger(int64_t value, int width, ByteWriter& out) {
  char* place = out.Reserve(1 + width);
  *place++ = packed::kPresent;
  packed::Reorder<true>({ColumnType::kSigned, width}, reinterpret_cast<char*>(&value), place);
  out.Commit(place + width);
}

void CheckArrayLength(__int128_t length, size_t element_bytes) {
  if (length * static_cast<int64_t>(element_bytes) > INT32_MAX) {
    Fail("an array of {} such elements would be larger than the limit of 2GB", length);
  }
}

ListReader::ListReader(const TypePtr& element_type, size_t argument, const TypePtr& compared)
    : skipper_(*element_type),
      argument_(argument),
      has_other_keys_(compared && HoldsFloats(*compared)) {}

const std::vector<Element>& ListReader::Read(const PackedRow& row) {
  const std::string_view list = row[argument_];
  if (std::exchange(last_list_, list.data()) == list.data()) return elements_;
  const char* keys = has_other_keys_ ? row.Key(argument_).data() : list.data();
  elements_.clear();
  skipper_.ForEachIn(list, [&](std::string_view value) {
    elements_.push_back({value, {keys + (value.data() - list.data()), value.size()}});
  });
  return elements_;
}

void ElementSet::Clear() {
  few_.clear();
  if (!many_.empty()) many_ = decltype(many_)();
}

bool ElementSet::Contains(std::string_view key) const {
  return std::ranges::contains(few_, key) || (!many_.empty() && many_.contains(key));
}

bool ElementSet::Add(std::string_view key) {
  constexpr size_t kFew = 12;
  if (std::ranges::contains(few_, key)) return false;
  if (few_.size() == kFew) return many_.insert(key).second;
  few_.push_back(key);
  return true;
}

void CheckMapKeys(const Column& maps, const TypePtr& type) {
  const TypePtr& key_type = KeyOf(type);
  const Lists entries = SplitPackedLists(maps, *ElementOf(type));
  const Column values =
      Unpacked(PackedMembers(entries.elements, *ElementOf(type)).columns[0], *key_type);
  if (values.validity) Fail("the key of a map cannot be NULL");
  const Column keys = PackedKeys(values, key_type);
  ElementSet seen;
  for (int64_t row = 0; row < maps.size; ++row) {
    seen.Clear();
    for (uint32_t i = entries.offsets[row]; i < entries.offsets[row + 1]; ++i) {
      if (seen.Add(keys.texts()[i])) continue;
      Fail("a map cannot have the key {} twice",
           Printable(ToText(values.Slice(i, 1), key_type).BytesAt(0)));
    }
  }
}

}  // namespace riffle
