#include "store/partition_store.h"

#include <algorithm>
#include <bit>

#include "columns/take.h"

namespace riffle {
namespace {

constexpr int kMostShelves = 16;
constexpr int64_t kSmallestSlabBytes = 16 * kKiB;
constexpr int64_t kLargestSlabBytes = 2 * kMiB;  // One huge page.

/// A fragment's entry in a vector, which may be half empty.
constexpr int64_t kIndexBytesPerFragment = 2 * sizeof(Fragment);

}  // namespace

PartitionStore::PartitionStore(RankContext& context, const arrow::Schema& schema,
                               uint32_t first_partition, uint32_t partition_count,
                               int64_t own_bytes)
    : context_(context),
      types_(TypesOf(schema)),
      first_partition_(first_partition),
      own_bytes_(own_bytes),
      partitions_per_shelf_(std::max<int>(1, CeilDiv(partition_count, kMostShelves))),
      shelves_(CeilDiv(partition_count, partitions_per_shelf_)),
      in_memory_(partition_count),
      on_disk_(partition_count),
      extents_(partition_count),
      file_(context.scratch),
      reservation_(context.budget),
      interned_(types_.size()),
      has_plain_text_(types_.size()) {
  // Half-empty slabs then waste at most an eighth of the memory.
  const uint64_t share = (own_bytes + context.budget.free_bytes()) / (4 * kMostShelves);
  slab_bytes_ = std::clamp<int64_t>(std::bit_floor(share), kSmallestSlabBytes, kLargestSlabBytes);
}

void PartitionStore::Add(const Buffer& encoded) {
  const Block block = Block::Parse(encoded, types_.size());
  std::vector<PoolVector<uint32_t>> new_codes(types_.size());
  if (!Intern(block.dictionaries, new_codes)) return AddAsText(encoded, block);
  const bool recodes =
      std::ranges::any_of(new_codes, [](const auto& codes) { return !codes.empty(); });

  for (auto next = block.fragments.begin(); next != block.fragments.end();) {
    const uint32_t index = (next->partition - first_partition_) / partitions_per_shelf_;
    const uint32_t end = first_partition_ + (index + 1) * partitions_per_shelf_;
    Shelf& shelf = shelves_[index];
    const std::lock_guard lock(shelf.mutex);
    const auto first = next;
    for (; next != block.fragments.end() && next->partition < end; ++next) {
      const uint32_t partition = next->partition - first_partition_;
      Fragment& kept = in_memory_[partition].emplace_back(*next);
      kept.data = Allocate(shelf, kept.bytes);
      if (recodes) Recode(*next, types_, new_codes);
      std::memcpy(kept.data, next->data, kept.bytes);
      extents_[partition] += {kept.rows, static_cast<int64_t>(kept.bytes)};
    }
    Hold(shelf, (next - first) * kIndexBytesPerFragment);
  }
  while (!FitsBudget()) SpillLargestShelf();
}

/// Gives the block's dictionary entries their codes in the store; false if there is no room.
bool PartitionStore::Intern(const Dictionaries& dictionaries,
                            std::vector<PoolVector<uint32_t>>& new_codes) {
  const std::lock_guard lock(mutex_);
  for (size_t column = 0; column < types_.size(); ++column) {
    if (!dictionaries[column]) {
      has_plain_text_[column] = true;
      continue;
    }
    TextDictionary& interned = interned_[column];
    const auto is_full = [&] {
      return interned.size() > kMostStoredCodes ||
             interned.text_bytes() + 32 * interned.size() > context_.tuning.dictionary_bytes;
    };
    if (is_full()) return false;
    new_codes[column] = interned.AddAll(*dictionaries[column]);
    if (is_full()) return false;
    if (new_codes[column] == FirstRows(new_codes[column].size())) new_codes[column].clear();
  }
  return true;
}

void PartitionStore::AddAsText(const Buffer& encoded, const Block& block) {
  Batch batch = Block::Decode(encoded, types_);
  std::ranges::transform(batch.columns, batch.columns.begin(), Decoded);
  Grouping grouping{FirstRows(batch.rows), {}};
  for (uint32_t begin = 0; const Fragment& fragment : block.fragments) {
    grouping.groups.push_back({fragment.partition, begin, fragment.rows});
    begin += fragment.rows;
  }
  Add(Block::Encode(batch, grouping, block.fragments[0].position));
}

char* PartitionStore::Allocate(Shelf& shelf, size_t bytes) {
  if (bytes > shelf.free_bytes) {
    // Slabs grow with the shelf, so that a small job touches little memory.
    const size_t slab_bytes = std::clamp<size_t>(std::bit_ceil<uint64_t>(4 * shelf.held_bytes),
                                                 kSmallestSlabBytes, slab_bytes_) -
                              pool::kPaddingBytes;
    const bool is_large = bytes > slab_bytes / 4;
    const Buffer& slab = shelf.slabs->emplace_back(Buffer::Allocate(is_large ? bytes : slab_bytes));
    Hold(shelf, slab.size());
    if (is_large) return slab.data();
    shelf.free_space = slab.data();
    shelf.free_bytes = slab.size();
  }
  shelf.free_bytes -= bytes;
  return std::exchange(shelf.free_space, shelf.free_space + bytes);
}

void PartitionStore::Hold(Shelf& shelf, int64_t bytes) {
  shelf.held_bytes += bytes;
  held_bytes_ += bytes;
}

bool PartitionStore::FitsBudget() {
  const std::lock_guard lock(mutex_);
  return reservation_.TryResize(std::max<int64_t>(0, held_bytes_ - own_bytes_));
}

void PartitionStore::ShrinkTo(int64_t bytes) {
  while (held_bytes_ > bytes) SpillLargestShelf();
  FitsBudget();
}

int PartitionStore::PartitionsOn(int shelf) const {
  return std::min(partitions_per_shelf_, size() - shelf * partitions_per_shelf_);
}

void PartitionStore::SpillLargestShelf() {
  const auto largest =
      std::ranges::max_element(shelves_, {}, [](const Shelf& s) { return s.held_bytes.load(); });
  Shelf& shelf = *largest;
  const int index = static_cast<int>(largest - shelves_.begin());
  const int first = index * partitions_per_shelf_;
  const std::lock_guard only_spiller(shelf.spilling);

  // Other threads go on filling the shelf while its old contents are written.
  std::vector<std::vector<Fragment>> partitions(PartitionsOn(index));
  auto slabs = std::make_shared<std::vector<Buffer>>();
  int64_t bytes = 0;
  {
    const std::lock_guard lock(shelf.mutex);
    std::swap_ranges(partitions.begin(), partitions.end(), in_memory_.begin() + first);
    slabs.swap(shelf.slabs);
    shelf.free_bytes = 0;
    bytes = shelf.held_bytes.exchange(0);
  }
  if (bytes == 0) return context_.comm.ThrowIfStopped();
  for (auto& fragments : partitions) std::ranges::sort(fragments, {}, &Fragment::position);
  shelf.spills.push_back(file_.Write(partitions, std::span(on_disk_).subspan(first)));
  context_.counters[kBytesSpilled] += shelf.spills.back().bytes;
  held_bytes_ -= bytes;
}

void PartitionStore::Seal() {
  for (size_t column = 0; column < types_.size(); ++column) {
    dictionaries_.push_back(interned_[column].size() > 0 ? interned_[column].ToColumn() : nullptr);
    const bool is_coded = types_[column].is_variable() && !has_plain_text_[column];
    decoding_bytes_per_row_ += is_coded ? sizeof(uint32_t) : types_[column].width;
  }
  interned_.clear();
  for (Extent& extent : extents_) extent.bytes += extent.rows * decoding_bytes_per_row_;
}

void PartitionStore::Read(int partition, std::span<const int> columns, int64_t most_bytes,
                          const BatchSink& sink) const {
  std::vector<SpillFile::Located> all;
  for (const Fragment& fragment : in_memory_[partition]) all.push_back({fragment});
  file_.List(on_disk_[partition], all);
  std::ranges::sort(all, {}, [](const auto& located) { return located.fragment.position; });

  const Owner slabs = shelves_[partition / partitions_per_shelf_].slabs;
  for (size_t begin = 0, end = 0; begin < all.size(); begin = end) {
    context_.comm.ThrowIfStopped();
    for (int64_t bytes = 0; end < all.size() && bytes < most_bytes; ++end) {
      bytes += all[end].fragment.bytes + all[end].fragment.rows * decoding_bytes_per_row_;
    }
    const auto window = std::span(all).subspan(begin, end - begin);
    Owner owner = std::make_shared<std::pair<Owner, Buffer>>(slabs, file_.Fetch(window));
    std::vector<Fragment> fragments;
    for (const SpillFile::Located& located : window) fragments.push_back(located.fragment);
    Batch batch = DecodeFragments(fragments, types_, columns, dictionaries_, owner);
    owner.reset();  // Unless text refers to them, the fetched bytes can go now.
    sink(std::move(batch));
  }
}

void PartitionStore::Release(int partition) {
  in_memory_[partition] = std::vector<Fragment>();
  const int index = partition / partitions_per_shelf_;
  Shelf& shelf = shelves_[index];
  const std::lock_guard lock(shelf.mutex);
  if (++shelf.released_partitions < PartitionsOn(index)) return;
  shelf.slabs.reset();
  for (const SpillFile::Range& range : shelf.spills) file_.Discard(range);
  held_bytes_ -= shelf.held_bytes.exchange(0);
  FitsBudget();
}

}  // namespace riffle
