#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "columns/source.h"
#include "columns/text_dictionary.h"
#include "comm/rank_context.h"
#include "store/saved_rows.h"
#include "store/spill_file.h"

namespace riffle {

/// The rows of a range of partitions, in memory while the budget allows and on disk beyond that.
/// It is filled by Add, then sealed, then read; each of these steps is thread-safe in itself.
/// A partition's rows come back in the order of their positions, however they arrived.
class PartitionStore {
 public:
  /// `own_bytes` is memory of the caller's, which the store uses before it asks the budget.
  PartitionStore(RankContext& context, const arrow::Schema& schema, uint32_t first_partition,
                 uint32_t partition_count, int64_t own_bytes);

  /// With a `durable` file, rows are written to it as they arrive, and spilling only forgets them.
  PartitionStore(RankContext& context, std::vector<ColumnType> types, uint32_t first_partition,
                 uint32_t partition_count, int64_t own_bytes, std::optional<File> durable);
  ~PartitionStore();

  /// Copies the fragments of an encoded block, which it spoils.
  void Add(const Buffer& encoded);

  /// Spills until the store holds no more than `bytes` in memory.
  void ShrinkTo(int64_t bytes);

  void Seal();

  /// Completes the durable file of a sealed store, and returns where its index is.
  SpillFile::Link Save();

  /// Adds to a sealed store those rows of an earlier run that are in its partitions.
  void Adopt(std::shared_ptr<const SavedRows> saved);

  /// The number of the first partition among those of all ranks.
  uint32_t first_partition() const { return first_partition_; }

  // From here on, partitions are counted from the first one in this store.
  int size() const { return static_cast<int>(extents_.size()); }

  /// The bytes are those that reading a partition takes: as it is stored, and once decoded.
  const std::vector<Extent>& extents() const { return extents_; }

  /// Streams a partition in batches of about `most_bytes`, or whole if that is its size.
  void Read(int partition, std::span<const int> columns, int64_t most_bytes,
            const BatchSink& sink) const;

  /// The partition will not be read again.
  void Release(int partition);

  /// Keeps `lease` for as long as the store lives.
  void Attach(Owner lease) { lease_ = std::move(lease); }

 private:
  /// Neighbouring partitions, which share slabs of memory and are spilled and freed together.
  struct Shelf {
    std::mutex mutex;
    std::mutex spilling;
    std::shared_ptr<std::vector<Buffer>> slabs = std::make_shared<std::vector<Buffer>>();
    char* free_space = nullptr;
    size_t free_bytes = 0;
    std::atomic<int64_t> held_bytes = 0;
    std::atomic<int64_t> unwritten_bytes = 0;
    int64_t written_ahead_bytes = 0;
    std::atomic<int64_t> forgotten_bytes = 0;  // The memory that spilling it has freed.
    std::vector<SpillFile::Range> spills;
    int released_partitions = 0;
  };

  bool Intern(const Dictionaries& dictionaries, std::vector<PoolVector<uint32_t>>& new_codes);
  void AddAsText(const Buffer& encoded, const Block& block);
  char* Allocate(Shelf& shelf, size_t bytes);
  void Hold(Shelf& shelf, int64_t bytes);
  bool FitsBudget();
  void SpillLargestShelf();
  void WriteShelf(int index, bool forgets);
  Batch ReadWindow(std::span<SpillFile::Located> window, int partition,
                   std::span<const int> columns) const;
  int PartitionsOn(int shelf) const;

  RankContext& context_;
  const std::vector<ColumnType> types_;
  const uint32_t first_partition_;
  const int64_t own_bytes_;
  const int partitions_per_shelf_;
  size_t slab_bytes_;

  std::deque<Shelf> shelves_;
  // One element for each partition, guarded by its shelf.
  std::vector<std::vector<Fragment>> in_memory_;
  std::vector<size_t> written_fragments_;  // How many of those in memory are in the file too.
  std::vector<SpillFile::Link> written_;   // All that is in the file.
  std::vector<SpillFile::Link> on_disk_;   // What is only there.
  std::vector<Extent> extents_;
  SpillFile file_;

  std::mutex mutex_;  // Guards the reservation and what follows it.
  Reservation reservation_;
  std::vector<TextDictionary> interned_;
  std::vector<bool> has_plain_text_;

  std::atomic<int64_t> held_bytes_ = 0;
  Dictionaries dictionaries_;
  int64_t decoding_bytes_per_row_ = 0;
  std::vector<std::shared_ptr<const SavedRows>> adopted_;
  Owner lease_;
};

}  // namespace riffle
