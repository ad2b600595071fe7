#include <numeric>
#include <optional>

#include <fmt/format.h>
#include <unistd.h>

#include "base/fault_point.h"
#include "comm/early_stop.h"
#include "comm/terminal.h"
#include "exec/lanes.h"
#include "exec/write.h"
#include "io/checkpoint.h"
#include "io/drafted_format.h"
#include "io/text/table_layout.h"

namespace riffle {
namespace {

constexpr int64_t kCopyBytes = 512 * kKiB;
constexpr size_t kHeldBytes = kMiB;

/// One file's worth of segments, of which this rank has encoded some.
struct Segments {
  /// Collective. Finds where each goes, and builds the footer on the root.
  void Place(Communicator& comm, const OutputFormat& format);

  std::vector<Segment> own;  // Until they are placed, with offsets within themselves.
  std::vector<int64_t> sizes;
  std::vector<int64_t> offsets;
  int64_t total_bytes = 0;
  std::string footer;
};

void Segments::Place(Communicator& comm, const OutputFormat& format) {
  const Communicator::Sum bytes = comm.PrefixSum(std::reduce(sizes.begin(), sizes.end()));
  total_bytes = bytes.total;
  std::exclusive_scan(sizes.begin(), sizes.end(), std::back_inserter(offsets), bytes.before);
  ByteWriter summaries;
  for (size_t i = 0; i < own.size(); ++i) {
    summaries.Put(offsets[i] + own[i].offset);
    summaries.PutString(own[i].summary);
  }
  std::vector<Segment> all;
  for (const std::string& gathered : comm.Gather(summaries.view())) {
    for (ByteReader in(gathered); !in.done();) {
      all.push_back({in.Get<int64_t>(), std::string(in.GetString())});
    }
  }
  if (comm.is_root()) footer = format.Footer(all);
}

/// The root has a first segment, for the header, even if it has no lane.
Segments SegmentsFor(const Communicator& comm, const Lanes& lanes) {
  const int64_t count = std::max<int64_t>(lanes.size(), comm.is_root() ? 1 : 0);
  return {std::vector<Segment>(count), std::vector<int64_t>(count)};
}

WrittenLane EncodeLane(RankContext& context, const Lanes& lanes, int64_t lane,
                       const OutputFormat& format, ByteSink sink, Segments& segments) {
  SegmentWriter writer(context, format, std::move(sink), context.comm.is_root() && lane == 0);
  WrittenLane written;
  if (lane < lanes.size()) {
    written = lanes.Read(lane, [&](Batch batch) { writer.Add(std::move(batch)); });
  }
  segments.own[lane] = writer.Finish();
  segments.sizes[lane] = writer.size();
  return written;
}

/// With `discards`, gives the file's disk space back as it goes.
void Drain(const File& file, int64_t bytes, bool discards, const ByteSink& sink) {
  constexpr int64_t kDiscardBytes = 64 * kCopyBytes;
  for (int64_t done = 0; done < bytes; done += kCopyBytes) {
    if (discards && done > 0 && done % kDiscardBytes == 0) {
      file.Discard(done - kDiscardBytes, kDiscardBytes);
    }
    sink(file.ReadAt(done, std::min(kCopyBytes, bytes - done)).view());
  }
}

/// Copies the segments at `paths` to their places in the staged file, and adds its footer.
void JoinSegments(RankContext& context, const Lanes& lanes, Segments& segments,
                  std::span<const fs::path> paths, const Destination& destination,
                  const StagedOutput& staged, bool will_sync) {
  segments.Place(context.comm, *destination.encoder);
  if (context.comm.is_root()) {
    File file = File::OpenToWrite(staged.path(), destination.path);
    file.WriteAt(segments.total_bytes, segments.footer);
    file.Close();
  }
  context.comm.Barrier();
  context.ForEachTask(std::ssize(paths), [&](int64_t lane) {
    if (segments.sizes[lane] == 0 || paths[lane] == staged.path()) return;
    File file = File::OpenToWrite(staged.path(), destination.path);
    int64_t offset = segments.offsets[lane];
    file.LockRange(offset, segments.sizes[lane]);
    Drain(File::OpenToWrite(paths[lane], destination.path), segments.sizes[lane],
          /*discards=*/lanes.earlier(lane) == nullptr, [&](std::string_view bytes) {
            context.comm.ThrowIfStopped();
            file.WriteAt(offset, bytes);
            if (will_sync) file.StartSync(offset, std::ssize(bytes));
            offset += std::ssize(bytes);
          });
    file.Close();
  });
}

/// Standard output. A statement can start again until it has printed, so the first rows wait.
class Printer {
 public:
  explicit Printer(RankContext& context) : context_(context) {}

  void Write(std::string_view bytes) {
    if (!has_begun_ && held_.size() + bytes.size() <= kHeldBytes) {
      held_ += bytes;
      return;
    }
    Flush();
    file_.Append(bytes);
  }

  void Flush() {
    if (std::exchange(has_begun_, true)) return;
    context_.has_printed = true;
    if (context_.checkpoint != nullptr) context_.checkpoint->NotePrinting();
    file_.Append(std::exchange(held_, {}));
    FaultPoint("printing");
  }

 private:
  RankContext& context_;
  File file_ = File::StandardOutput();
  std::string held_;
  bool has_begun_ = false;
};

}  // namespace

void WriteOneFile(RankContext& context, Source& source, const Destination& destination,
                  const StagedOutput& staged, WriteProgress* progress) {
  const Lanes lanes(context, source, context.threads, progress);
  Segments segments = SegmentsFor(context.comm, lanes);
  std::vector<fs::path> paths(segments.own.size());
  const DraftedFormat* drafted = AsDrafted(*destination.encoder);
  context.ForEachTask(std::ssize(paths), [&](int64_t lane) {
    if (const WrittenLane* earlier = lane < lanes.size() ? lanes.earlier(lane) : nullptr) {
      paths[lane] = earlier->files[0].path;
      segments.own[lane] = {earlier->header_bytes, earlier->summary};
      segments.sizes[lane] = earlier->files[0].bytes;
      return;
    }
    const bool is_first = context.comm.is_root() && lane == 0 && drafted == nullptr;
    paths[lane] = is_first ? staged.path()
                           : staged.work_folder() / fmt::format("{}-{}", context.comm.rank(), lane);
    const LaneFile::Care care = is_first ? LaneFile::kChecksumAndSync : LaneFile::kChecksum;
    LaneFile file(paths[lane], destination.path, progress != nullptr ? care : LaneFile::kNone);
    WrittenLane written = EncodeLane(
        context, lanes, lane, *destination.encoder,
        [&](std::string_view bytes) { file.Append(bytes); }, segments);
    written.files = {file.Close()};
    written.header_bytes = segments.own[lane].offset;
    written.summary = segments.own[lane].summary;
    if (progress != nullptr) progress->Add(std::move(written));
  });
  if (progress != nullptr) progress->StopIfUnfinished();

  if (drafted != nullptr) {
    std::vector<Draft> drafts(paths.size());
    for (size_t lane = 0; lane < paths.size(); ++lane) {
      drafts[lane] = {paths[lane], segments.own[lane].summary};
    }
    drafted->Assemble(&context, drafts, staged.path(), destination.path);
  } else {
    JoinSegments(context, lanes, segments, paths, destination, staged, progress != nullptr);
  }
  if (progress != nullptr) File::OpenToRead(staged.path()).Sync();
}

void WriteStandardOutput(RankContext& context, Source& source, const Destination& destination) {
  Communicator& comm = context.comm;
  Printer printer(context);
  OutputStream out([&](std::string_view bytes) { printer.Write(bytes); });
  std::optional<TableLayout> layout;
  if (destination.format->name == "table") {
    layout.emplace(destination.format_options, terminal::Columns(STDOUT_FILENO).value_or(0), out);
  }
  const ByteSink print = [&](std::string_view bytes) {
    layout ? layout->Write(bytes) : out.Write(bytes);
  };

  const Lanes lanes(context, source, context.threads, nullptr);
  Segments segments = SegmentsFor(comm, lanes);
  std::vector<std::optional<File>> files(segments.own.size());
  context.ForEachTask(std::ssize(files), [&](int64_t lane) {
    const bool streams = comm.is_root() && lane == 0 && context.checkpoint == nullptr;
    if (!streams) files[lane].emplace(File::Scratch(context.scratch));
    const ByteSink to_file = [&](std::string_view bytes) { files[lane]->Append(bytes); };
    EncodeLane(context, lanes, lane, *destination.encoder, streams ? print : to_file, segments);
  });
  segments.Place(comm, *destination.encoder);
  for (const auto& check : context.stage_checks) check();

  int64_t pieces = 0;
  for (size_t lane = 0; lane < files.size(); ++lane) {
    if (files[lane]) pieces += CeilDiv(segments.sizes[lane], kCopyBytes);
  }
  const auto [before, total] = comm.PrefixSum(pieces);
  const early_stop::Scope prints_all(early_stop::Response::kWait);
  const ByteSink relay = [&](std::string_view own) {
    std::ranges::for_each(comm.Gather(own), print);
  };
  for (int64_t piece = 0; piece < before; ++piece) relay("");
  for (size_t lane = 0; lane < files.size(); ++lane) {
    if (files[lane]) Drain(*files[lane], segments.sizes[lane], /*discards=*/true, relay);
  }
  for (int64_t piece = before + pieces; piece < total; ++piece) relay("");

  if (comm.is_root()) {
    print(segments.footer);
    if (layout) layout->Finish();
    out.Flush();
    printer.Flush();
    if (context.checkpoint != nullptr) context.checkpoint->NoteDone();
  }
  comm.Barrier();
}

}  // namespace riffle
