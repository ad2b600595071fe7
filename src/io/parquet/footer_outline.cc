#include "io/parquet/footer_outline.h"

#include "base/bytes.h"
#include "base/error.h"

namespace riffle {
namespace {

// Thrift's compact protocol. Its own reader copies each string that it skips.
enum WireType {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

// Field numbers, from parquet.thrift.
enum FileField { kSchema = 2, kRowGroups = 4, kKeyValues = 5 };
enum RowGroupField { kChunks = 1, kRows = 3 };
enum ChunkField { kChunkMetadata = 3 };
enum MetadataField { kEncodings = 2, kValues = 5, kUncompressedBytes = 6 };

constexpr int kDeltaByteArray = 7;
constexpr int kDeepest = 64;

int64_t ReadInteger(ByteReader& in) {
  const uint64_t zigzag = in.GetVarint();
  return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
}

void Skip(ByteReader& in, int type, int depth = 0);

/// Calls read(id, type) at each field, and skips it unless that reads it and returns true.
template <class Read>
void ReadStruct(ByteReader& in, const Read& read, int depth = 0) {
  for (int id = 0;;) {
    const auto header = in.Get<uint8_t>();
    const int type = header & 15;
    if (type == kStop) return;
    id = static_cast<int16_t>(header < 16 ? ReadInteger(in) : id + (header >> 4));
    if (type > kFalse && !read(id, type)) Skip(in, type, depth + 1);
  }
}

/// Calls read(type) at each element.
template <class Read>
void ReadList(ByteReader& in, const Read& read) {
  const auto header = in.Get<uint8_t>();
  for (uint64_t left = header >> 4 == 15 ? in.GetVarint() : header >> 4; left > 0; --left) {
    read(header & 15);
  }
}

/// Takes at least one byte, so that no count can keep it going for long.
void Skip(ByteReader& in, int type, int depth) {
  if (depth > kDeepest) Fail("it is nested too deeply");
  if (type >= kTrue && type <= kByte) {
    in.Take(1);
  } else if (type >= kI16 && type <= kI64) {
    in.GetVarint();
  } else if (type == kDouble || type == kUuid) {
    in.Take(type == kDouble ? 8 : 16);
  } else if (type == kBinary) {
    in.Take(in.GetVarint());
  } else if (type == kList || type == kSet) {
    ReadList(in, [&](int element) { Skip(in, element, depth + 1); });
  } else if (type == kMap) {
    uint64_t left = in.GetVarint();
    for (const int types = left > 0 ? in.Get<uint8_t>() : 0; left > 0; --left) {
      Skip(in, types >> 4, depth + 1);
      Skip(in, types & 15, depth + 1);
    }
  } else if (type == kStruct) {
    ReadStruct(in, [](int /*id*/, int /*type*/) { return false; }, depth);
  } else {
    Fail("it has a value of no known type");
  }
}

FooterOutline::Chunk ReadChunk(ByteReader& in) {
  FooterOutline::Chunk chunk;
  const auto read_size = [&](int id, int type) {
    if (id == kEncodings && type == kList) {
      ReadList(in, [&](int /*element*/) {
        chunk.shares_prefixes |= ReadInteger(in) == kDeltaByteArray;
      });
      return true;
    }
    if (type != kI64 || (id != kValues && id != kUncompressedBytes)) return false;
    (id == kValues ? chunk.values : chunk.uncompressed_bytes) = ReadInteger(in);
    return true;
  };
  ReadStruct(in, [&](int id, int type) {
    if (id != kChunkMetadata || type != kStruct) return false;
    ReadStruct(in, read_size);
    return true;
  });
  return chunk;
}

FooterOutline::RowGroup ReadRowGroup(ByteReader& in) {
  FooterOutline::RowGroup group{.rows = -1};
  ReadStruct(in, [&](int id, int type) {
    if (id == kChunks && type == kList) {
      ReadList(in, [&](int /*element*/) { group.chunks.push_back(ReadChunk(in)); });
    } else if (id == kRows && type == kI64) {
      group.rows = ReadInteger(in);
    } else {
      return false;
    }
    return true;
  });
  if (group.rows < 0) Fail("a row group has no count of its rows");
  return group;
}

}  // namespace

FooterOutline FooterOutline::Of(std::string_view footer) {
  FooterOutline outline;
  ByteReader in(footer);
  bool has_row_groups = false;
  ReadStruct(in, [&](int id, int type) {
    if (id == kRowGroups && type == kList) {
      has_row_groups = true;
      ReadList(in, [&](int /*element*/) { outline.row_groups.push_back(ReadRowGroup(in)); });
    } else if (id == kSchema || id == kKeyValues) {
      const char* begin = in.rest().data();
      Skip(in, type);
      outline.schema.append(begin, in.rest().data());
    } else {
      return false;
    }
    return true;
  });
  if (!has_row_groups) Fail("it lists no row groups");
  return outline;
}

}  // namespace riffle
