#include "columns/typed_values.h"

#include <numeric>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/interval_type.h"
#include "columns/nested_values.h"
#include "columns/take.h"

namespace riffle {
namespace {

bool IsStruct(const arrow::DataType& type) { return type.id() == arrow::Type::STRUCT; }

Column Repeated(const Column& column, int64_t rows) {
  if (column.size == rows) return column;
  return Take(column, PoolVector<uint32_t>(rows, 0));
}

}  // namespace

TypePtr ArrowTypeOf(const detail::TypeInfo& type, bool keeps_lengths) {
  using detail::TypeId;
  if (type.id == TypeId::kArray) {
    const TypePtr element = ArrowTypeOf(*type.children, keeps_lengths);
    const bool is_fixed = keeps_lengths && type.size > 0;
    return is_fixed ? arrow::fixed_size_list(element, type.size) : arrow::list(element);
  }
  if (type.id == TypeId::kStruct) {
    arrow::FieldVector members;
    for (const detail::TypeInfo& member : std::span(type.children, type.size)) {
      members.push_back(arrow::field(std::string(member.name), ArrowTypeOf(member, keeps_lengths)));
    }
    return arrow::struct_(members);
  }
  static const std::array<TypePtr, static_cast<size_t>(TypeId::kArray)> kFlatTypes = {
      arrow::boolean(),
      arrow::int8(),
      arrow::int16(),
      arrow::int32(),
      arrow::int64(),
      arrow::uint8(),
      arrow::uint16(),
      arrow::uint32(),
      arrow::uint64(),
      arrow::float32(),
      arrow::float64(),
      arrow::date32(),
      arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"),
      arrow::timestamp(arrow::TimeUnit::MICRO),
      IntervalType({IntervalUnit::kDay, IntervalUnit::kSecond}),
      arrow::utf8(),
      arrow::binary()};
  return kFlatTypes.at(static_cast<size_t>(type.id));
}

void ColumnViews::Add(const Column& column, const arrow::DataType& type, int64_t rows) {
  views_.push_back(ViewOf(column, type, rows));
}

detail::ColumnView ColumnViews::ViewOf(Column column, const arrow::DataType& type, int64_t rows) {
  const detail::ColumnView* children = nullptr;
  if (IsStruct(type)) {
    const Batch members = Members(column, type);
    std::vector<detail::ColumnView>& views = children_.emplace_back();
    for (int i = 0; i < type.num_fields(); ++i) {
      views.push_back(ViewOf(members.columns[i], *type.field(i)->type(), rows));
    }
    children = views.data();
  } else if (TypeOf(type).kind == ColumnType::kNested) {
    const arrow::DataType& element = *type.field(0)->type();
    const Lists lists = SplitLists(column, element);
    const detail::ColumnView elements = ViewOf(lists.elements, element, lists.elements.size);
    children = children_.emplace_back(1, elements).data();
    Column runs = Column::Fixed(sizeof(detail::Run), column.size);
    for (int64_t row = 0; row < column.size; ++row) {
      runs.as<detail::Run>()[row] = {lists.offsets[row], lists.offsets[row + 1]};
    }
    runs.validity = column.validity;
    column = std::move(runs);
  }
  const Column& kept = kept_.emplace_back(Decoded(Repeated(column, rows)));
  return {kept.values.data(), kept.valid(), children};
}

Buffer ColumnBuilder::Bytes::Written() const {
  return buffer_ ? buffer_.Slice(0, size()) : Buffer::Allocate(0);
}

void ColumnBuilder::Bytes::Grow(size_t bytes) {
  constexpr size_t kLeastBytes = 1024;
  const size_t used = size();
  const Buffer larger = Buffer::Allocate(std::max({used + bytes, 2 * used, kLeastBytes}));
  std::copy_n(buffer_.data(), used, larger.data());
  buffer_ = larger;
  begin_ = buffer_.data();
  next_ = begin_ + used;
  end_ = begin_ + buffer_.size();
}

ColumnBuilder::ColumnBuilder(TypePtr type) : type_(std::move(type)) {
  for (const auto& field : type_->fields()) {
    children_.push_back(std::make_unique<ColumnBuilder>(field->type()));
    child_sinks_.push_back(children_.back()->sink());
  }
  sink_.children = child_sinks_.data();
}

Column ColumnBuilder::Finish(int64_t rows) {
  const ColumnType held = TypeOf(*type_);
  const Buffer values = values_.Written();
  Buffer validity = valid_.Written();
  if (!validity.view().contains('\0')) validity = {};
  if (!held.is_variable()) {
    return {.width = held.width, .size = rows, .values = values, .validity = validity};
  }
  if (IsStruct(*type_)) {
    Batch members{rows};
    for (const auto& child : children_) members.columns.push_back(child->Finish(rows));
    return MakeStructs(members, *type_, validity);
  }
  const std::span<size_t> ends(values.as<size_t>(), rows);
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  if (held.kind == ColumnType::kText) {
    Column text = Column::TextFromEnds(text_.Written(), ends);
    text.validity = validity;
    return text;
  }
  const size_t elements = ends.empty() ? 0 : ends.back();
  if (elements > INT32_MAX) Fail("a batch of arrays has over {} elements", INT32_MAX);
  PoolVector<uint32_t> offsets(rows + 1, 0);
  std::ranges::copy(ends, offsets.begin() + 1);
  return MakeLists(offsets, children_[0]->Finish(elements), *type_->field(0)->type(), validity);
}

}  // namespace riffle
