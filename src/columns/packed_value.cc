#include "columns/packed_value.h"

#include <array>

#include <arrow/type.h>

namespace riffle::packed {

std::string_view Null() {
  static constexpr std::array<char, 1 + pool::kPaddingBytes> kPadded{kNull};
  return {kPadded.data(), 1};
}

void AppendText(std::string_view text, ByteWriter& out) {
  for (size_t zero = 0; (zero = text.find('\0')) != std::string_view::npos;) {
    out.Append(text.substr(0, zero + 1));
    out.Append('\1');
    text.remove_prefix(zero + 1);
  }
  out.Append(text);
  out.Put(uint16_t{0});
}

const char* ReadText(const char* in, ByteWriter& out) {
  for (bool more = true; more;) {
    const size_t length = std::strlen(in);
    more = in[length + 1] != 0;
    out.Append({in, length + (more ? 1 : 0)});
    in += length + 2;
  }
  return in;
}

Skipper::Skipper(const arrow::DataType& type) : width_(TypeOf(type).width) {
  const arrow::DataType& storage = StorageOf(type);
  const ColumnType::Kind kind = TypeOf(type).kind;
  if (kind == ColumnType::kText) form_ = kText;
  if (kind == ColumnType::kNested) form_ = storage.id() == arrow::Type::STRUCT ? kStruct : kList;
  children_.reserve(storage.num_fields());
  for (const auto& child : storage.fields()) children_.emplace_back(*child->type());
}

const char* Skipper::AfterVariable(const char* in) const {
  if (form_ == kText) {
    do {
      in += std::strlen(in) + 2;
    } while (in[-1] != 0);
    return in;
  }
  if (form_ == kStruct) {
    for (const Skipper& member : children_) in = member.After(in);
    return in;
  }
  while (*in != kEnd) in = children_[0].After(in);
  return in + 1;
}

}  // namespace riffle::packed
