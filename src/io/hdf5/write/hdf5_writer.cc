#include "io/hdf5/write/hdf5_writer.h"

#include <mutex>
#include <optional>

#include <arrow/type.h>

#include "base/archive.h"
#include "comm/rank_context.h"
#include "io/drafted_format.h"
#include "io/hdf5/write/file_structures.h"
#include "io/hdf5/write/skeleton.h"

// A file is:  skeleton | references of datasets in heaps | chunks and heaps | B-trees
//
// Each rank encodes an equal share of the rows, from whichever drafts hold them. It does so in
// rounds, after each of which a prefix sum tells it where to write. Only the places of chunks go to
// the root.

namespace riffle::hdf5 {
namespace {

constexpr int64_t kRoundBytesPerThread = 8 * kMiB;

/// All threads of all ranks, or else the calling thread alone.
class Crew {
 public:
  explicit Crew(RankContext* ranks) : ranks_(ranks) {}

  bool is_root() const { return ranks_ == nullptr || ranks_->comm.is_root(); }
  int threads() const { return ranks_ != nullptr ? ranks_->threads : 1; }

  RowRange ShareOf(int64_t rows) const {
    if (ranks_ == nullptr) return {0, rows};
    const Communicator& comm = ranks_->comm;
    return {ShareBegin(rows, comm.size(), comm.rank()),
            ShareBegin(rows, comm.size(), comm.rank() + 1)};
  }

  Communicator::Sum PrefixSum(int64_t value) const {
    return ranks_ != nullptr ? ranks_->comm.PrefixSum(value) : Communicator::Sum{0, value};
  }

  /// The elements of all ranks, in order: on the root, or with `AllGather` on every rank.
  template <class T>
  std::vector<T> Collect(std::vector<T> own, decltype(&Communicator::Gather) gather) const {
    if (ranks_ == nullptr) return own;
    std::vector<T> all;
    for (const std::string& bytes : (ranks_->comm.*gather)(Archive(own))) {
      ByteReader in(bytes);
      Unarchive(in, all);
    }
    return all;
  }

  void OnEachThread(const std::function<void(int64_t)>& task) const {
    ranks_ != nullptr ? ranks_->ForEachTask(threads(), task) : task(0);
  }

 private:
  RankContext* ranks_;
};

/// A chunk of a dataset, or some rows of one that lies in heaps.
struct Piece {
  int dataset;
  RowRange rows;
};

struct EncodedPiece {
  const Piece* piece;
  FilteredChunk data;
  std::optional<Heaps> heaps;
};

struct Round {
  std::vector<EncodedPiece> pieces;
  int64_t bytes = 0;
  int64_t address = 0;
};

struct WrittenChunk {
  int64_t dataset;
  IndexEntry place;
};

void AddTo(DraftSummary& sum, const DraftSummary& part) {
  sum.rows += part.rows;
  for (size_t array = 0; array < part.arrays.size(); ++array) {
    sum.arrays[array].Add(part.arrays[array]);
  }
}

/// What all files of one output have in common.
struct Blueprint {
  SchemaPtr schema;
  std::vector<ColumnArray> arrays;
  ChunkCodec compression;
  Tuning tuning;
};

/// The second pass over the rows of one file.
class Assembly {
 public:
  Assembly(const Blueprint& blueprint, Crew crew, fs::path path, std::string name)
      : blueprint_(blueprint), crew_(crew), path_(std::move(path)), name_(std::move(name)) {}

  void Run(std::span<const Draft> own_drafts) {
    const DraftSummary all = Survey(own_drafts);
    rows_ = all.rows;
    forms_ = ChooseForms(blueprint_.arrays, all, blueprint_.tuning.batch_rows);
    Skeleton skeleton;
    if (crew_.is_root()) {
      skeleton = MakeSkeleton(*blueprint_.schema, blueprint_.arrays, forms_, rows_,
                              blueprint_.compression);
    }
    end_ = crew_.PrefixSum(std::ssize(skeleton.image)).total;
    for (const DatasetForm& form : forms_) {
      reference_addresses_.push_back(end_);
      if (form.is_in_heaps()) end_ += rows_ * RowBytes(form);
    }
    WriteShare();
    std::vector<WrittenChunk> chunks = crew_.Collect(std::move(chunks_), &Communicator::Gather);
    if (crew_.is_root()) WriteMetadata(std::move(skeleton), chunks);
    crew_.PrefixSum(0);  // No rank returns before the file exists.
  }

 private:
  DraftSummary Survey(std::span<const Draft> own_drafts) {
    DraftSummary own{.arrays = std::vector<ArraySummary>(blueprint_.arrays.size())};
    DraftSummary all = own;
    for (const Draft& draft : own_drafts) {
      const auto summary = Unarchive<DraftSummary>(draft.summary);
      AddTo(own, summary);
      drafts_.push_back({draft.path, summary.rows});
    }
    drafts_ = crew_.Collect(std::move(drafts_), &Communicator::AllGather);
    for (const DraftSummary& rank : crew_.Collect(std::vector{own}, &Communicator::AllGather)) {
      AddTo(all, rank);
    }
    return all;
  }

  int64_t RowBytes(const DatasetForm& form) const {
    return form.cell_bytes * blueprint_.arrays[form.array].cells_per_row();
  }

  /// A chunk belongs to the share that has its first row.
  std::vector<Piece> PiecesOf(RowRange share, const DraftReader& reader) const {
    std::vector<Piece> pieces;
    for (int dataset = 0; dataset < std::ssize(forms_); ++dataset) {
      const int64_t step = forms_[dataset].chunk_rows;
      if (forms_[dataset].is_in_heaps()) {
        for (const RowRange rows : reader.Pieces(share)) pieces.push_back({dataset, rows});
        continue;
      }
      for (int64_t row = CeilDiv(share.begin, step) * step; row < share.end; row += step) {
        pieces.push_back({dataset, {row, std::min(row + step, rows_)}});
      }
    }
    std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.rows.begin; });
    return pieces;
  }

  /// One thread writes the last round while the others begin on the next.
  void WriteShare() {
    const RowRange share = crew_.ShareOf(rows_);
    const DraftReader reader(drafts_, blueprint_.arrays,
                             {share.begin, share.end + blueprint_.tuning.batch_rows},
                             /*most_open=*/2 * crew_.threads() + 2);
    const std::vector<Piece> pieces = PiecesOf(share, reader);
    const int64_t round_bytes =
        crew_.threads() * std::min(kRoundBytesPerThread, blueprint_.tuning.work_bytes / 6);
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    for (Round last;;) {
      Round round;
      std::atomic<int64_t> held_bytes = 0;
      crew_.OnEachThread([&](int64_t thread) {
        if (thread == 0) Write(std::exchange(last, {}));
        while (held_bytes < round_bytes) {
          const size_t index = next++;
          if (index >= pieces.size()) break;
          const Piece& piece = pieces[index];
          EncodedPiece encoded = Encode(piece, reader);
          held_bytes += std::max<int64_t>(encoded.data.bytes.size(),
                                          piece.rows.size() * RowBytes(forms_[piece.dataset]));
          const std::lock_guard lock(mutex);
          round.bytes += std::ssize(encoded.data.bytes.view());
          round.pieces.push_back(std::move(encoded));
        }
      });
      const Communicator::Sum bytes = crew_.PrefixSum(round.bytes);
      if (bytes.total == 0) return;
      round.address = end_ + bytes.before;
      end_ += bytes.total;
      last = std::move(round);
    }
  }

  EncodedPiece Encode(const Piece& piece, const DraftReader& reader) const {
    const DatasetForm& form = forms_[piece.dataset];
    if (form.is_in_heaps()) {
      const Heaps heaps(reader.ReadVariable(form.array, piece.rows),
                        form.is_sequence ? TypeOf(*form.element).width : 1);
      return {&piece, {heaps.collections}, heaps};
    }
    const Buffer chunk = Buffer::Allocate(form.chunk_rows * RowBytes(form));
    char* out = chunk.data();
    if (blueprint_.arrays[form.array].is_text()) {
      std::memset(out, 0, chunk.size());
      for (const RowRange rows : reader.Pieces(piece.rows)) {
        const Cells cells = reader.ReadVariable(form.array, rows);
        for (size_t i = 1; i < cells.ends.size(); ++i, out += form.cell_bytes) {
          std::memcpy(out, cells.bytes.data() + cells.ends[i - 1],
                      cells.ends[i] - cells.ends[i - 1]);
        }
      }
    } else {
      std::fill(reader.ReadFixed(form.array, piece.rows, out), out + chunk.size(), '\0');
    }
    return {&piece, FilterChunk(chunk, form.shuffle_width, blueprint_.compression)};
  }

  void Write(Round round) {
    if (round.pieces.empty()) return;
    std::ranges::sort(round.pieces, {}, &EncodedPiece::piece);
    File file = File::OpenToWrite(path_, name_);
    file.LockRange(round.address, round.bytes);
    for (const auto& [piece, data, heaps] : round.pieces) {
      file.WriteAt(round.address, data.bytes.view());
      if (heaps) {
        heaps->MoveTo(round.address);
        const int64_t address = reference_addresses_[piece->dataset] +
                                piece->rows.begin * RowBytes(forms_[piece->dataset]);
        file.LockRange(address, std::ssize(heaps->references.view()));
        file.WriteAt(address, heaps->references.view());
      } else {
        const bool is_skipped = !data.is_compressed && blueprint_.compression != ChunkCodec::kNone;
        chunks_.push_back({piece->dataset,
                           {piece->rows.begin, round.address,
                            static_cast<uint32_t>(data.bytes.size()), is_skipped ? ~0U : 0}});
      }
      round.address += std::ssize(data.bytes.view());
    }
    file.Close();
  }

  void WriteMetadata(Skeleton skeleton, std::span<const WrittenChunk> chunks) const {
    std::vector<std::vector<IndexEntry>> places(forms_.size());
    for (const WrittenChunk& chunk : chunks) places[chunk.dataset].push_back(chunk.place);
    ByteWriter trees;
    for (size_t dataset = 0; dataset < forms_.size() && rows_ > 0; ++dataset) {
      const DatasetForm& form = forms_[dataset];
      const int dimensions = 1 + static_cast<int>(blueprint_.arrays[form.array].grid.size());
      SetDataAddress(skeleton.image, skeleton.headers[dataset],
                     form.is_in_heaps() ? reference_addresses_[dataset]
                                        : AppendChunkIndex(places[dataset], form.chunk_rows,
                                                           dimensions, end_, trees));
    }
    SetFileSize(skeleton.image, end_ + std::ssize(trees.view()));
    File file = File::OpenToWrite(path_, name_);
    file.LockRange(0, end_ + std::ssize(trees.view()));
    file.WriteAt(end_, trees.view());
    file.WriteAt(0, skeleton.image);
    file.Close();
  }

  const Blueprint& blueprint_;
  Crew crew_;
  fs::path path_;
  std::string name_;
  std::vector<DraftFile> drafts_;  // Of all ranks.
  int64_t rows_ = 0;
  std::vector<DatasetForm> forms_;
  std::vector<int64_t> reference_addresses_;
  int64_t end_ = 0;                   // Of what has a place in the file.
  std::vector<WrittenChunk> chunks_;  // This rank's, in the order of their rows.
};

class Hdf5Format final : public DraftedFormat {
 public:
  explicit Hdf5Format(const FormatOptions& options)
      : blueprint_{options.schema, ColumnArraysOf(*options.schema),
                   ChunkCodecNamed(options.compression), options.tuning} {}

  std::unique_ptr<SegmentEncoder> NewSegment(OutputStream& out) const override {
    return DraftWriter(blueprint_.schema, blueprint_.arrays, out);
  }

  void Assemble(RankContext* ranks, std::span<const Draft> drafts, const fs::path& path,
                const std::string& name) const override {
    Assembly(blueprint_, Crew(ranks), path, name).Run(drafts);
  }

 private:
  Blueprint blueprint_;
};

}  // namespace
}  // namespace riffle::hdf5

namespace riffle {

std::unique_ptr<OutputFormat> Hdf5Writer(const FormatOptions& options) {
  return std::make_unique<hdf5::Hdf5Format>(options);
}

}  // namespace riffle
