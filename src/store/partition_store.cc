#include "store/partition_store.h"

#include <algorithm>
#include <bit>

#include "columns/take.h"

namespace riffle {
namespace {

constexpr int kMostShelves = 16;
constexpr int64_t kSmallestSlabBytes = 16 * kKiB;
constexpr int64_t kLargestSlabBytes = 2 * kMiB;  // One huge page.

/// How much of each partition to collect before writing ahead of need.
constexpr int64_t kSegmentBytes = 64 * kKiB;

/// A fragment's entry in a vector, which may be half empty.
constexpr int64_t kIndexBytesPerFragment = 2 * sizeof(Fragment);

}  // namespace

PartitionStore::PartitionStore(RankContext& context, const arrow::Schema& schema,
                               uint32_t first_partition, uint32_t partition_count,
                               int64_t own_bytes)
    : PartitionStore(context, TypesOf(schema), first_partition, partition_count, own_bytes,
                     std::nullopt) {}

PartitionStore::PartitionStore(RankContext& context, std::vector<ColumnType> types,
                               uint32_t first_partition, uint32_t partition_count,
                               int64_t own_bytes, std::optional<File> durable)
    : context_(context),
      types_(std::move(types)),
      first_partition_(first_partition),
      own_bytes_(own_bytes),
      partitions_per_shelf_(std::max<int>(1, CeilDiv(partition_count, kMostShelves))),
      shelves_(CeilDiv(partition_count, partitions_per_shelf_)),
      in_memory_(partition_count),
      written_fragments_(partition_count),
      written_(partition_count),
      on_disk_(partition_count),
      extents_(partition_count),
      file_(durable ? SpillFile(std::move(*durable)) : SpillFile(context.scratch)),
      reservation_(context.budget),
      interned_(types_.size()),
      has_plain_text_(types_.size()) {
  // Half-empty slabs then waste at most an eighth of the memory.
  const uint64_t share = (own_bytes + context.budget.free_bytes()) / (4 * kMostShelves);
  slab_bytes_ = std::clamp<int64_t>(std::bit_floor(share), kSmallestSlabBytes, kLargestSlabBytes);
}

PartitionStore::~PartitionStore() {
  for (const Shelf& shelf : shelves_) context_.budget.AddSpilled(-shelf.forgotten_bytes);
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
    int64_t bytes = 0;
    for (; next != block.fragments.end() && next->partition < end; ++next) {
      const uint32_t partition = next->partition - first_partition_;
      Fragment& kept = in_memory_[partition].emplace_back(*next);
      // Rows without columns have no bytes, but a null address would say that they are spilled.
      kept.data = Allocate(shelf, std::max<uint64_t>(kept.bytes, 1));
      if (recodes) Recode(*next, types_, new_codes);
      std::memcpy(kept.data, next->data, kept.bytes);
      extents_[partition] += {kept.rows, static_cast<int64_t>(kept.bytes)};
      bytes += kept.bytes;
    }
    Hold(shelf, (next - first) * kIndexBytesPerFragment);
    shelf.unwritten_bytes += bytes;
  }
  while (!FitsBudget()) SpillLargestShelf();
  if (!file_.is_durable()) return;
  const int64_t enough = std::max(kMiB, kSegmentBytes * partitions_per_shelf_);
  for (int index = 0; index < std::ssize(shelves_); ++index) {
    if (shelves_[index].unwritten_bytes < enough) continue;
    const std::unique_lock only_writer(shelves_[index].spilling, std::try_to_lock);
    if (only_writer) WriteShelf(index, /*forgets=*/false);
  }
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
  const std::lock_guard only_writer(largest->spilling);
  if (largest->held_bytes == 0) return context_.comm.ThrowIfStopped();
  WriteShelf(static_cast<int>(largest - shelves_.begin()), /*forgets=*/true);
}

/// Writes what the file lacks of a shelf, whose `spilling` the caller holds.
void PartitionStore::WriteShelf(int index, bool forgets) {
  Shelf& shelf = shelves_[index];
  const int first = index * partitions_per_shelf_;

  // Other threads go on filling the shelf while its old contents are written.
  std::vector<std::vector<Fragment>> partitions(PartitionsOn(index));
  auto slabs = std::make_shared<std::vector<Buffer>>();
  int64_t freed_bytes = 0;
  {
    const std::lock_guard lock(shelf.mutex);
    for (size_t i = 0; i < partitions.size(); ++i) {
      std::vector<Fragment>& held = in_memory_[first + i];
      size_t& written = written_fragments_[first + i];
      partitions[i].assign(held.begin() + written, held.end());
      if (forgets) held = std::vector<Fragment>();
      written = held.size();
    }
    shelf.unwritten_bytes = 0;
    if (forgets) {
      slabs.swap(shelf.slabs);
      shelf.free_bytes = 0;
      freed_bytes = shelf.held_bytes.exchange(0);
    }
  }
  for (auto& fragments : partitions) std::ranges::sort(fragments, {}, &Fragment::position);
  shelf.spills.push_back(file_.Write(partitions, std::span(written_).subspan(first)));
  const int64_t bytes = shelf.spills.back().bytes;
  if (file_.is_durable()) context_.counters[kBytesSaved] += bytes;
  if (!forgets) {
    shelf.written_ahead_bytes += bytes;
    return;
  }
  std::copy_n(written_.begin() + first, partitions.size(), on_disk_.begin() + first);
  context_.counters[kBytesSpilled] += std::exchange(shelf.written_ahead_bytes, 0) + bytes;
  held_bytes_ -= freed_bytes;
  shelf.forgotten_bytes += freed_bytes;
  FitsBudget();
  context_.budget.AddSpilled(freed_bytes);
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

SpillFile::Link PartitionStore::Save() {
  context_.ForEachTask(std::ssize(shelves_), [&](int64_t index) {
    const std::lock_guard only_writer(shelves_[index].spilling);
    WriteShelf(static_cast<int>(index), /*forgets=*/false);
  });
  const RowIndex index{first_partition_, written_, extents_, dictionaries_,
                       decoding_bytes_per_row_};
  return file_.Finish(index.Encode());
}

void PartitionStore::Adopt(std::shared_ptr<const SavedRows> saved) {
  const RowIndex& index = saved->index;
  for (int partition = 0; partition < size(); ++partition) {
    const uint32_t number = first_partition_ + partition;
    if (index.Has(number)) extents_[partition] += index.extents[number - index.first_partition];
  }
  decoding_bytes_per_row_ = std::max(decoding_bytes_per_row_, index.decoding_bytes_per_row);
  adopted_.push_back(std::move(saved));
}

void PartitionStore::Read(int partition, std::span<const int> columns, int64_t most_bytes,
                          const BatchSink& sink) const {
  std::vector<SpillFile::Located> all;
  for (const Fragment& fragment : in_memory_[partition]) all.push_back({fragment});
  file_.List(on_disk_[partition], all);
  for (int origin = 0; origin < std::ssize(adopted_); ++origin) {
    const size_t before = all.size();
    adopted_[origin]->file.List(adopted_[origin]->index.LinkOf(first_partition_ + partition), all);
    for (SpillFile::Located& located : std::span(all).subspan(before)) located.origin = origin;
  }
  std::ranges::sort(all, {}, [](const auto& located) { return located.fragment.position; });

  for (size_t begin = 0, end = 0; begin < all.size(); begin = end) {
    context_.comm.ThrowIfStopped();
    for (int64_t bytes = 0; end < all.size() && bytes < most_bytes; ++end) {
      bytes += all[end].fragment.bytes + all[end].fragment.rows * decoding_bytes_per_row_;
    }
    sink(ReadWindow(std::span(all).subspan(begin, end - begin), partition, columns));
  }
}

/// Each file has its own dictionaries, so each run of fragments from one file is decoded alone.
Batch PartitionStore::ReadWindow(std::span<SpillFile::Located> window, int partition,
                                 std::span<const int> columns) const {
  const Owner slabs = shelves_[partition / partitions_per_shelf_].slabs;
  std::vector<Batch> runs;
  while (!window.empty()) {
    const int origin = window.front().origin;
    const auto end = std::ranges::find_if(
        window, [&](const SpillFile::Located& located) { return located.origin != origin; });
    const std::span run(window.begin(), end);
    window = window.subspan(run.size());
    const SpillFile& file = origin < 0 ? file_ : adopted_[origin]->file;
    const Owner owner = std::make_shared<std::pair<Owner, Buffer>>(slabs, file.Fetch(run));
    std::vector<Fragment> fragments;
    for (const SpillFile::Located& located : run) fragments.push_back(located.fragment);
    runs.push_back(
        DecodeFragments(fragments, types_, columns,
                        origin < 0 ? dictionaries_ : adopted_[origin]->index.dictionaries, owner));
  }
  return runs.size() == 1 ? std::move(runs[0]) : Concatenate(runs);
}

void PartitionStore::Release(int partition) {
  in_memory_[partition] = std::vector<Fragment>();
  written_fragments_[partition] = 0;
  const int index = partition / partitions_per_shelf_;
  Shelf& shelf = shelves_[index];
  const std::lock_guard lock(shelf.mutex);
  if (++shelf.released_partitions < PartitionsOn(index)) return;
  shelf.slabs.reset();
  for (const SpillFile::Range& range : shelf.spills) file_.Discard(range);
  held_bytes_ -= shelf.held_bytes.exchange(0);
  context_.budget.AddSpilled(-shelf.forgotten_bytes.exchange(0));
  FitsBudget();
}

}  // namespace riffle
