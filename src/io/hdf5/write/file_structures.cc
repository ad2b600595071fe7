#include "io/hdf5/write/file_structures.h"

#include "base/byte_size.h"
#include "base/error.h"

namespace riffle::hdf5 {
namespace {

constexpr int64_t kNoAddress = -1;

void PadTo(size_t size, ByteWriter& out) {
  const size_t missing = size - out.size();
  out.Commit(std::fill_n(out.Reserve(missing), missing, '\0'));
}

struct HeapObjectHeader {
  uint16_t index;  // 0 for the free space.
  uint16_t reference_count;
  uint32_t reserved;
  uint64_t bytes;
};

[[noreturn]] void FailAsUnforeseen(std::string_view what) {
  Fail("this libhdf5 writes {} in a form that riffle does not know", what);
}

}  // namespace

Heaps::Heaps(const Cells& cells, int element_bytes) {
  constexpr size_t kLeastBytes = 4 * kKiB;
  // A reader loads a whole collection for one cell. This also keeps the index within 16 bits.
  constexpr size_t kFullBytes = 256 * kKiB;
  const size_t count = cells.ends.size() - 1;
  references = Buffer::Allocate(count * kHeapReferenceBytes);
  char* reference = references.data();
  ByteWriter out;
  out.Reserve(cells.bytes.size() + count * (sizeof(HeapObjectHeader) + 8) + 2 * kLeastBytes);
  for (size_t cell = 0; cell < count;) {
    const size_t start = out.size();
    out.Append({"GCOL\1\0\0\0", 8});
    out.Put<uint64_t>(0);
    for (uint16_t index = 1; cell < count && out.size() - start < kFullBytes; ++cell, ++index) {
      const uint32_t bytes = cells.ends[cell + 1] - cells.ends[cell];
      out.Put(HeapObjectHeader{.index = index, .bytes = bytes});
      out.Append(cells.bytes.view().substr(cells.ends[cell], bytes));
      PadTo(CeilDiv(out.size(), 8) * 8, out);
      reference = Store<uint32_t>(reference, bytes / element_bytes);
      reference = Store<uint32_t>(Store<uint64_t>(reference, start), index);
    }
    if (const size_t used = out.size() - start; used < kLeastBytes) {
      const size_t free_bytes = std::max(kLeastBytes - used, sizeof(HeapObjectHeader));
      out.Put(HeapObjectHeader{.bytes = free_bytes});
      PadTo(start + used + free_bytes, out);
    }
    Store<uint64_t>(out.data() + start + 8, out.size() - start);
  }
  collections = out.Finish();
}

void Heaps::MoveTo(int64_t address) const {
  for (size_t at = sizeof(uint32_t); at < references.size(); at += kHeapReferenceBytes) {
    Store(references.data() + at, Load<int64_t>(references.data() + at) + address);
  }
}

int64_t AppendChunkIndex(std::span<const IndexEntry> chunks, int64_t chunk_rows, int dimensions,
                         int64_t out_address, ByteWriter& out) {
  constexpr size_t kChildren = 64;  // Twice the K that a superblock of version 0 implies.
  const size_t key_bytes = 8 + 8 * (dimensions + 1);
  const int64_t node_bytes = 24 + kChildren * 8 + (kChildren + 1) * key_bytes;
  const IndexEntry past_the_end{.first_row = chunks.back().first_row + chunk_rows};
  const auto put_key = [&](const IndexEntry& chunk) {
    const size_t start = out.size();
    out.Put(chunk.bytes);
    out.Put(chunk.skipped_filters);
    out.Put(chunk.first_row);
    PadTo(start + key_bytes, out);
  };
  // A node stands in its parent as its first chunk does, but with its own address.
  std::vector<IndexEntry> children(chunks.begin(), chunks.end());
  for (uint8_t level = 0; level == 0 || children.size() > 1; ++level) {
    std::vector<IndexEntry> nodes;
    for (size_t first = 0; first < children.size(); first += kChildren) {
      const size_t end = std::min(first + kChildren, children.size());
      const size_t start = out.size();
      const int64_t address = out_address + start;
      out.Append("TREE\1");
      out.Put(level);
      out.Put<uint16_t>(end - first);
      out.Put(first > 0 ? address - node_bytes : kNoAddress);
      out.Put(end < children.size() ? address + node_bytes : kNoAddress);
      for (size_t child = first; child < end; ++child) {
        put_key(children[child]);
        out.Put(children[child].address);
      }
      put_key(end < children.size() ? children[end] : past_the_end);
      PadTo(start + node_bytes, out);
      nodes.emplace_back(children[first]).address = address;
    }
    children = std::move(nodes);
  }
  return children[0].address;
}

void SetDataAddress(std::string& image, int64_t header, int64_t address) {
  enum MessageType : uint16_t { kLayout = 0x08, kContinuation = 0x10 };
  enum LayoutClass : uint8_t { kChunked = 2 };
  const std::string_view bytes = image;
  if (bytes[header] != 1) FailAsUnforeseen("object headers");
  std::vector<std::string_view> blocks = {
      bytes.substr(header + 16, Load<uint32_t>(&bytes[header + 8]))};
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (ByteReader messages(blocks[block]); !messages.done();) {
      const auto type = messages.Get<uint16_t>();
      const auto size = messages.Get<uint16_t>();
      ByteReader message(messages.Take(4 + size).substr(4));
      if (type == kContinuation) {
        const auto offset = message.Get<uint64_t>();
        blocks.push_back(bytes.substr(offset, message.Get<uint64_t>()));
      } else if (type == kLayout && message.Get<uint8_t>() == 3) {
        if (message.Get<LayoutClass>() == kChunked) message.Take(1);  // The dimensions.
        Store(&image[message.rest().data() - bytes.data()], address);
        return;
      }
    }
  }
  FailAsUnforeseen("the layout of a dataset");
}

void SetFileSize(std::string& image, int64_t bytes) {
  constexpr size_t kVersionOffset = 8;
  constexpr size_t kEndAddressOffset = 40;
  if (image[kVersionOffset] != 0) FailAsUnforeseen("the superblock");
  Store(&image[kEndAddressOffset], bytes);
}

}  // namespace riffle::hdf5
