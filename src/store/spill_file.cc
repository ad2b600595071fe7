#include "store/spill_file.h"

#include <algorithm>

#include "base/byte_size.h"
#include "base/bytes.h"

namespace riffle {

SpillFile::Range SpillFile::Write(std::span<const std::vector<Fragment>> partitions,
                                  std::span<Link> links) {
  constexpr size_t kWriteBytes = 256 * kKiB;
  std::call_once(created_, [&] { file_.emplace(File::Scratch(folder_)); });
  int64_t bytes = 0;
  for (const std::vector<Fragment>& fragments : partitions) {
    if (!fragments.empty()) bytes += sizeof(Link);
    for (const Fragment& fragment : fragments) bytes += sizeof(Fragment) + fragment.bytes;
  }
  const Range range{size_.fetch_add(bytes), bytes};

  ByteWriter pending;
  pending.Reserve(2 * kWriteBytes);
  int64_t offset = range.offset;
  const auto flush = [&] {
    file_->WriteAt(std::exchange(offset, offset + pending.size()), pending.view());
    pending.Clear();
  };
  for (size_t i = 0; i < partitions.size(); ++i) {
    if (partitions[i].empty()) continue;
    pending.Put(std::exchange(links[i], {offset + std::ssize(pending), std::ssize(partitions[i])}));
    for (Fragment record : partitions[i]) {
      record.data = nullptr;
      pending.Put(record);
    }
    for (const Fragment& fragment : partitions[i]) {
      pending.Append({fragment.data, fragment.bytes});
      if (pending.size() >= kWriteBytes) flush();
    }
  }
  flush();
  return range;
}

void SpillFile::List(Link link, std::vector<Located>& out) const {
  while (link.fragments > 0) {
    const Buffer index =
        file_->ReadAt(link.offset, sizeof(Link) + link.fragments * sizeof(Fragment));
    int64_t offset = link.offset + index.size();
    ByteReader in(index.view());
    link = in.Get<Link>();
    while (!in.done()) {
      const auto fragment = in.Get<Fragment>();
      out.push_back({fragment, std::exchange(offset, offset + fragment.bytes)});
    }
  }
}

Buffer SpillFile::Fetch(std::span<Located> fragments) const {
  std::vector<Located*> missing;
  size_t bytes = 0;
  for (Located& located : fragments) {
    if (located.fragment.data != nullptr) continue;
    missing.push_back(&located);
    bytes += located.fragment.bytes;
  }
  std::ranges::sort(missing, {}, &Located::offset);

  Buffer memory = Buffer::Allocate(bytes);
  char* out = memory.data();
  for (size_t i = 0; i < missing.size();) {
    const int64_t begin = missing[i]->offset;
    int64_t length = 0;
    for (; i < missing.size() && missing[i]->offset == begin + length; ++i) {
      missing[i]->fragment.data = out + length;
      length += missing[i]->fragment.bytes;
    }
    file_->ReadAt(begin, std::exchange(out, out + length), length);
  }
  return memory;
}

}  // namespace riffle
