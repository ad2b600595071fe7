#include "expr/aggregate/row_lists.h"

#include <numeric>

#include <arrow/type.h>

#include "columns/nested_values.h"
#include "columns/packed_value.h"
#include "columns/take.h"
#include "kernels/sort_rows.h"

namespace riffle {
namespace {

/// Most pieces are one packed number, for which a call would cost more than the copy.
void CopyExactly(char* out, const char* in, size_t bytes) {
  constexpr size_t kWord = sizeof(uint64_t);
  if (bytes >= kWord && bytes <= 2 * kWord) {
    Store(out, Load<uint64_t>(in));
    Store(out + bytes - kWord, Load<uint64_t>(in + bytes - kWord));
  } else {
    std::memcpy(out, in, bytes);
  }
}

/// Logs the packed elements as they come, and brings those of a group together at the end.
class ListAccumulator final : public Accumulator {
 public:
  explicit ListAccumulator(TypePtr element_type) : element_type_(std::move(element_type)) {}

  void Grow(int64_t groups) override { groups_ = groups; }

  void Update(const Batch& inputs, const Membership& membership) override {
    const Column elements = Packed(ElementsOf(inputs), *element_type_);
    membership.ForEach([&](uint32_t row, uint32_t group) {
      if (!inputs.columns[0].IsNull(row)) Log(elements.texts()[row], group);
    });
  }

  void Merge(const Batch& states, const Membership& membership) override {
    membership.ForEach([&](uint32_t row, uint32_t group) {
      const std::string_view list = states.columns[0].BytesAt(row);
      if (list.size() > kMarkerBytes) Log(list.substr(1, list.size() - kMarkerBytes), group);
    });
  }

  Batch States() const override {
    PoolVector<size_t> ends(groups_, kMarkerBytes);
    for (const Piece& piece : pieces_) ends[piece.group] += piece.bytes;
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
    const Buffer lists = Buffer::Allocate(log_.size() + groups_ * kMarkerBytes);
    for (size_t& end : ends) lists.data()[end++] = packed::kPresent;
    const char* in = log_.view().data();
    for (const Piece& piece : pieces_) {
      CopyExactly(lists.data() + ends[piece.group], in, piece.bytes);
      ends[piece.group] += piece.bytes;
      in += piece.bytes;
    }
    for (size_t& end : ends) lists.data()[end++] = packed::kEnd;
    return {groups_, {Column::TextFromEnds(lists, ends)}};
  }

  int64_t ByteSize() const override { return log_.capacity() + pieces_.capacity() * sizeof(Piece); }

  Batch StatesOfRows(const Batch& inputs) const override {
    PoolVector<uint32_t> kept;
    PoolVector<uint32_t> offsets(inputs.rows + 1, 0);
    for (uint32_t row = 0; row < inputs.rows; offsets[++row] = kept.size()) {
      if (!inputs.columns[0].IsNull(row)) kept.push_back(row);
    }
    const Batch rows = std::ssize(kept) == inputs.rows ? inputs : Take(inputs, kept);
    return {inputs.rows, {MakeLists(offsets, ElementsOf(rows), *element_type_)}};
  }

 private:
  static constexpr size_t kMarkerBytes = 2;

  struct Piece {
    uint32_t group;
    size_t bytes;
  };

  Column ElementsOf(const Batch& inputs) const {
    return inputs.columns.size() == 1 ? inputs.columns[0] : MakeStructs(inputs, *element_type_);
  }

  void Log(std::string_view elements, uint32_t group) {
    log_.Commit(CopyPadded(log_.Reserve(elements.size()), elements));
    if (pieces_.empty() || pieces_.back().group != group) pieces_.push_back({group, 0});
    pieces_.back().bytes += elements.size();
  }

  TypePtr element_type_;
  int64_t groups_ = 0;
  ByteWriter log_;
  PoolVector<Piece> pieces_;
};

}  // namespace

Part ListPart(Exprs inputs) {
  arrow::FieldVector members;
  for (const ExprPtr& input : inputs) {
    members.push_back(arrow::field(std::to_string(members.size()), input->type));
  }
  const TypePtr element = inputs.size() == 1 ? inputs[0]->type : arrow::struct_(members);
  return {.kind = "list",
          .inputs = std::move(inputs),
          .state_types = {arrow::list(element)},
          .make = [element] { return std::make_unique<ListAccumulator>(element); },
          .keeps_rows = true};
}

RowLists::RowLists(const Part& part, const Batch& states, const std::vector<SortKey>& order) {
  const arrow::DataType& element = *part.state_types[0]->field(0)->type();
  Lists lists = SplitLists(states.columns[0], element);
  rows = part.inputs.size() == 1 ? Batch{lists.elements.size, {lists.elements}}
                                 : Members(lists.elements, element);
  if (!order.empty() && rows.rows > 0) {
    Column groups = Column::Fixed(sizeof(uint32_t), rows.rows);
    std::ranges::copy(lists.Parents(), groups.as<uint32_t>());
    Keys keys = {KeyColumn(groups, arrow::uint32())};
    for (const SortKey& key : order) {
      keys.emplace_back(rows.columns[key.column], part.inputs[key.column]->type, key);
    }
    rows = Take(rows, SortRows(std::move(keys)));
  }
  offsets = std::move(lists.offsets);
}

}  // namespace riffle
