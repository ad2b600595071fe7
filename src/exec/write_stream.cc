#include <optional>

#include "exec/lanes.h"
#include "exec/write.h"
#include "io/text/text_formats.h"

namespace riffle {
namespace {

constexpr int64_t kCopyBytes = 512 * kKiB;
constexpr size_t kHeldBytes = kMiB;

/// One file's worth of segments: the first went straight to its place, the others are waiting.
struct Segments {
  struct Waiting {
    File file;
    int64_t offset;  // Within this rank's bytes.
    int64_t bytes;
  };

  std::vector<Waiting> waiting;
  Communicator::Sum bytes;
  std::string footer;  // On the root.
};

/// Encodes all lanes. The root's first gets the header and goes to `first`; any other gets a file.
Segments EncodeLanes(RankContext& context, Source& source, const OutputFormat& format,
                     const ByteSink& first, const std::function<File(int64_t number)>& open) {
  Communicator& comm = context.comm;
  const Lanes lanes(context, source, context.threads);
  const int64_t count = std::max<int64_t>(lanes.size(), comm.is_root() ? 1 : 0);
  std::vector<std::optional<File>> files(count);
  std::vector<Segment> segments(count);
  std::vector<int64_t> sizes(count);
  context.ForEachTask(count, [&](int64_t lane) {
    const bool is_first = comm.is_root() && lane == 0;
    if (!is_first) files[lane].emplace(open(lanes.number(lane)));
    const ByteSink to_file = [&](std::string_view bytes) { files[lane]->Append(bytes); };
    SegmentWriter writer(context, format, is_first ? first : to_file, is_first);
    if (lane < lanes.size()) lanes.Read(lane, [&](Batch batch) { writer.Add(std::move(batch)); });
    segments[lane] = writer.Finish();
    sizes[lane] = writer.size();
  });

  Segments result;
  int64_t offset = 0;
  for (int64_t lane = 0; lane < count; offset += sizes[lane++]) {
    segments[lane].offset += offset;
    if (files[lane]) result.waiting.push_back({std::move(*files[lane]), offset, sizes[lane]});
  }
  result.bytes = comm.PrefixSum(offset);
  ByteWriter summaries;
  for (const Segment& segment : segments) {
    summaries.Put(result.bytes.before + segment.offset);
    summaries.PutString(segment.summary);
  }
  segments.clear();
  for (const std::string& gathered : comm.Gather(summaries.view())) {
    for (ByteReader in(gathered); !in.done();) {
      segments.push_back({in.Get<int64_t>(), std::string(in.GetString())});
    }
  }
  if (comm.is_root()) result.footer = format.Footer(segments);
  return result;
}

void Drain(const Segments::Waiting& segment, const ByteSink& sink) {
  constexpr int64_t kDiscardBytes = 64 * kCopyBytes;
  for (int64_t done = 0; done < segment.bytes; done += kCopyBytes) {
    if (done > 0 && done % kDiscardBytes == 0) {
      segment.file.Discard(done - kDiscardBytes, kDiscardBytes);
    }
    sink(segment.file.ReadAt(done, std::min(kCopyBytes, segment.bytes - done)).view());
  }
}

}  // namespace

void WriteOneFile(RankContext& context, Source& source, const Destination& destination,
                  const StagedOutput& staged) {
  std::optional<File> start;
  if (context.comm.is_root()) start.emplace(File::OpenToWrite(staged.path(), destination.path));
  const Segments segments = EncodeLanes(
      context, source, *destination.encoder, [&](std::string_view bytes) { start->Append(bytes); },
      [&](int64_t number) {
        return File::OpenToWrite(staged.work_folder() / std::to_string(number), destination.path);
      });
  if (start) {
    start->WriteAt(segments.bytes.total, segments.footer);
    start->Close();
  }
  context.comm.Barrier();
  context.ForEachTask(segments.waiting.size(), [&](int64_t index) {
    const Segments::Waiting& segment = segments.waiting[index];
    if (segment.bytes == 0) return;
    File file = File::OpenToWrite(staged.path(), destination.path);
    int64_t offset = segments.bytes.before + segment.offset;
    file.LockRange(offset, segment.bytes);
    Drain(segment, [&](std::string_view bytes) {
      context.comm.ThrowIfStopped();
      file.WriteAt(std::exchange(offset, offset + bytes.size()), bytes);
    });
    file.Close();
  });
}

void WriteStandardOutput(RankContext& context, Source& source, const Destination& destination) {
  Communicator& comm = context.comm;
  const File standard_output = File::StandardOutput();
  // A statement can start again until it has printed, so its first rows are held back.
  std::string held;
  OutputStream out([&](std::string_view bytes) {
    if (!context.has_printed && held.size() + bytes.size() <= kHeldBytes) {
      held += bytes;
      return;
    }
    context.has_printed = true;
    standard_output.Append(std::exchange(held, {}));
    standard_output.Append(bytes);
  });
  std::optional<TableLayout> layout;
  if (destination.format->name == "table") layout.emplace(*source.schema(), out);
  const ByteSink print = [&](std::string_view bytes) {
    layout ? layout->Write(bytes) : out.Write(bytes);
  };

  const Segments segments =
      EncodeLanes(context, source, *destination.encoder, print,
                  [&](int64_t /*number*/) { return File::Scratch(context.scratch); });
  int64_t pieces = 0;
  for (const Segments::Waiting& segment : segments.waiting) {
    pieces += CeilDiv(segment.bytes, kCopyBytes);
  }
  const auto [before, total] = comm.PrefixSum(pieces);
  const ByteSink relay = [&](std::string_view own) {
    std::ranges::for_each(comm.Gather(own), print);
  };
  for (int64_t piece = 0; piece < before; ++piece) relay("");
  for (const Segments::Waiting& segment : segments.waiting) Drain(segment, relay);
  for (int64_t piece = before + pieces; piece < total; ++piece) relay("");

  for (const auto& check : context.stage_checks) check();
  if (!comm.is_root()) return;
  print(segments.footer);
  if (layout) layout->Finish();
  out.Flush();
  context.has_printed = true;
  standard_output.Append(held);
}

}  // namespace riffle
