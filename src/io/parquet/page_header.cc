#include "io/parquet/page_header.h"

#include <libdeflate.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include "base/error.h"

namespace riffle {
namespace {

namespace thrift = apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;
using Protocol = thrift::TCompactProtocolT<TMemoryBuffer>;

// Field numbers, from parquet.thrift.
enum HeaderField {
  kType = 1,
  kUncompressed,
  kStored,
  kChecksum,
  kData,
  kIndex,
  kDictionary,
  kDataV2
};
enum DataField { kValues = 1, kEncoding, kDefinitionEncoding, kRepetitionEncoding };
enum DataV2Field { kV2Encoding = 4, kDefinitionBytes, kRepetitionBytes, kIsCompressed };

/// Calls `visit(id, value)` for each integer or boolean field, and `enter(id)` at each struct,
/// which is skipped unless that reads it and returns true.
template <class Visit, class Enter>
void ReadStruct(Protocol& in, Visit visit, Enter enter) {
  std::string name;
  thrift::TType type = thrift::T_STOP;
  int16_t id = 0;
  in.readStructBegin(name);
  for (in.readFieldBegin(name, type, id); type != thrift::T_STOP;
       in.readFieldBegin(name, type, id)) {
    if (type == thrift::T_I32) {
      int32_t number = 0;
      in.readI32(number);
      visit(id, number);
    } else if (type == thrift::T_BOOL) {
      bool flag = false;
      in.readBool(flag);
      visit(id, flag);
    } else if (type != thrift::T_STRUCT || !enter(id)) {
      in.skip(type);
    }
  }
  in.readStructEnd();
}

PageHeader ReadHeader(Protocol& in) {
  PageHeader header;
  const auto visit = [&](int id, int32_t value) {
    if (id == kType) header.type = value;
    if (id == kUncompressed) header.uncompressed_bytes = value;
    if (id == kStored) header.stored_bytes = value;
    if (id == kChecksum) header.checksum = value;
  };
  ReadStruct(in, visit, [&](int kind) {
    if (kind != kData && kind != kDictionary && kind != kDataV2) return false;
    const auto visit_page = [&](int id, int32_t value) {
      if (id == kValues) header.values = value;
      if (id == (kind == kDataV2 ? +kV2Encoding : +kEncoding)) header.encoding = value;
      if (kind == kData && id == kDefinitionEncoding) header.level_encoding = value;
      if (kind == kDataV2 && id == kDefinitionBytes) header.definition_bytes = value;
      if (kind == kDataV2 && id == kRepetitionBytes) header.repetition_bytes = value;
      if (kind == kDataV2 && id == kIsCompressed) header.is_compressed = value != 0;
    };
    ReadStruct(in, visit_page, [](int /*statistics*/) { return false; });
    return true;
  });
  return header;
}

}  // namespace

std::optional<PageHeader> PageHeader::Parse(std::string_view bytes, size_t& header_bytes) {
  const auto memory = std::make_shared<TMemoryBuffer>(
      reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), bytes.size());
  constexpr int32_t kLongestList = 1 << 16;  // Thrift's own check of a length can overflow.
  Protocol in(memory, /*string_limit=*/0, kLongestList);
  PageHeader header;
  try {
    header = ReadHeader(in);
  } catch (const apache::thrift::transport::TTransportException&) {
    return std::nullopt;
  } catch (const apache::thrift::TException&) {
    Fail("a page header is damaged");
  }
  const int64_t level_bytes = int64_t{header.definition_bytes} + header.repetition_bytes;
  if (std::min({header.values, header.definition_bytes, header.repetition_bytes}) < 0 ||
      level_bytes > std::min(header.stored_bytes, header.uncompressed_bytes)) {
    Fail("a page header is damaged");
  }
  header_bytes = bytes.size() - memory->available_read();
  return header;
}

std::string PageHeader::Serialize() const {
  const auto memory = std::make_shared<TMemoryBuffer>();
  Protocol out(memory);
  const auto put = [&](int16_t id, int32_t value) {
    out.writeFieldBegin("", thrift::T_I32, id);
    out.writeI32(value);
  };
  const bool is_data = type == parquet::PageType::DATA_PAGE;
  out.writeStructBegin("");
  put(kType, type);
  put(kUncompressed, uncompressed_bytes);
  put(kStored, stored_bytes);
  if (checksum) put(kChecksum, *checksum);
  out.writeFieldBegin("", thrift::T_STRUCT, is_data ? kData : kDictionary);
  out.writeStructBegin("");
  put(kValues, values);
  put(kEncoding, encoding);
  if (is_data) {
    put(kDefinitionEncoding, level_encoding);
    put(kRepetitionEncoding, level_encoding);
  }
  for (int open_structs = 2; open_structs > 0; --open_structs) {
    out.writeFieldStop();
    out.writeStructEnd();
  }
  return memory->getBufferAsString();
}

uint32_t PageChecksum(std::string_view stored) {
  return libdeflate_crc32(0, stored.data(), stored.size());
}

}  // namespace riffle
