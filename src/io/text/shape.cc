#include "io/text/shape.h"

#include <arrow/type.h>

#include "base/error.h"
#include "io/text/text_options.h"
#include "io/text/value_parser.h"

namespace riffle {

void Shape::Observe(std::span<const std::string_view> texts, uint32_t allowed,
                    const ValueOptions& options) {
  int64_t bytes = 0;
  for (const std::string_view text : texts) bytes += text.size();
  text_bytes += bytes;
  if (bytes == 0) return;
  Narrow(allowed);
  for (uint32_t untried = readings; untried != 0; untried &= untried - 1) {
    const auto reading = static_cast<Reading>(untried & -untried);
    if (!AllRead(texts, reading, options)) {
      readings &= ~reading;
    } else if (reading == kInt) {
      untried &= ~(kBigInt | kWholeDecimal | kDouble | kCommaDouble);
    }
  }
}

size_t Shape::PlaceOf(std::string_view name, size_t hint) {
  if (hint < names.size() && names[hint] == name) return hint;
  if (const auto found = places.find(name); found != places.end()) return found->second;
  if (members.size() == kMostMembers) {
    Fail("it has more than {} columns or keys; to read keys as data, pass --schema with a MAP",
         kMostMembers);
  }
  names.emplace_back(name);
  members.emplace_back();
  return places[names.back()] = members.size() - 1;
}

const Shape* Shape::Find(std::string_view name) const {
  const auto found = places.find(name);
  return found == places.end() ? nullptr : &members[found->second];
}

void Shape::Merge(const Shape& other) {
  readings &= other.readings;
  is_seen |= other.is_seen;
  text_bytes += other.text_bytes;
  for (size_t i = 0; i < other.members.size(); ++i) {
    const size_t place = PlaceOf(other.names[i], i);
    members[place].Merge(other.members[i]);
  }
}

void Shape::Write(ByteWriter& out) const {
  out.Put(readings);
  out.Put(is_seen);
  out.Put(text_bytes);
  out.Put(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    out.PutString(names[i]);
    members[i].Write(out);
  }
}

Shape Shape::Read(ByteReader& in) {
  Shape shape{in.Get<uint32_t>(), in.Get<bool>(), in.Get<int64_t>()};
  for (auto left = in.Get<size_t>(); left > 0; --left) {
    const size_t place = shape.PlaceOf(in.GetString());
    shape.members[place] = Read(in);
  }
  return shape;
}

void Shape::Settle(const ValueOptions& options) {
  if (options.date_format && (readings & kDate) != 0) readings = kDate;
  if (options.timestamp_format && (readings & kTimestamp) != 0) readings = kTimestamp;
  if (members.empty()) readings &= ~kStruct;  // No file format stores a struct of nothing.
  for (Shape& member : members) member.Settle(options);
}

Reading Shape::reading() const {
  const uint32_t left = is_seen ? readings & ~kGroupedDigits : 0;
  return static_cast<Reading>(left & -left);
}

TypePtr Shape::type() const {
  switch (reading()) {
    case kBoolean:
      return arrow::boolean();
    case kInt:
      return arrow::int32();
    case kBigInt:
      return arrow::int64();
    case kWholeDecimal:
      return arrow::decimal128(38, 0);
    case kDouble:
    case kCommaDouble:
      return arrow::float64();
    case kDate:
      return arrow::date32();
    case kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case kList:
      return arrow::list(members[0].type());
    case kStruct: {
      arrow::FieldVector fields(members.size());
      for (size_t i = 0; i < fields.size(); ++i) {
        fields[i] = arrow::field(names[i], members[i].type());
      }
      return arrow::struct_(fields);
    }
    default:
      return arrow::utf8();
  }
}

}  // namespace riffle
