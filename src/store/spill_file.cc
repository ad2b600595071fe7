#include "store/spill_file.h"

#include <algorithm>

#include "base/byte_size.h"
#include "base/bytes.h"
#include "base/checksum.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "base/hash.h"

namespace riffle {

SpillFile::Range SpillFile::Write(std::span<const std::vector<Fragment>> partitions,
                                  std::span<Link> links) {
  constexpr size_t kWriteBytes = 256 * kKiB;
  if (!is_durable_) std::call_once(created_, [&] { file_.emplace(File::Scratch(folder_)); });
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
    const int64_t begin = offset + std::ssize(pending);
    std::optional<Checksum> checksum;
    if (is_durable_) checksum.emplace();
    size_t summed = pending.size();
    const auto sum_up = [&] {
      if (checksum) checksum->Add(pending.view().substr(std::exchange(summed, 0)));
    };
    pending.Put(links[i]);
    for (Fragment record : partitions[i]) {
      record.data = nullptr;
      pending.Put(record);
    }
    for (const Fragment& fragment : partitions[i]) {
      pending.Append({fragment.data, fragment.bytes});
      if (pending.size() < kWriteBytes) continue;
      sum_up();
      flush();
    }
    sum_up();
    links[i] = {begin, std::ssize(partitions[i]), offset + std::ssize(pending) - begin,
                checksum ? checksum->value() : 0};
  }
  flush();
  if (is_durable_ && bytes > 0) {
    file_->StartSync(range.offset, range.bytes);
    FaultPoint("rows-written");
  }
  return range;
}

void SpillFile::Discard(Range range) const {
  if (!is_durable_ && range.bytes > 0) file_->Discard(range.offset, range.bytes);
}

SpillFile::Link SpillFile::Finish(std::string_view index) {
  const Link link{size_.fetch_add(std::ssize(index)), 0, std::ssize(index), HashText(index)};
  file_->WriteAt(link.offset, index);
  file_->Sync();
  return link;
}

Buffer SpillFile::ReadIndex(Link link) const {
  Buffer index = file_->ReadAt(link.offset, link.bytes);
  if (HashText(index.view()) != link.checksum) Fail("its index has a wrong checksum");
  return index;
}

void SpillFile::Verify(Link link) const {
  while (link.fragments > 0) {
    if (Checksum::Of(*file_, link.offset, link.bytes) != link.checksum) {
      Fail("the rows at byte {} have a wrong checksum", link.offset);
    }
    link = Load<Link>(file_->ReadAt(link.offset, sizeof(Link)).data());
  }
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
