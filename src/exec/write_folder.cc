#include <optional>

#include "base/error.h"
#include "exec/lanes.h"
#include "exec/write.h"

namespace riffle {
namespace {

class PartWriter {
 public:
  PartWriter(RankContext& context, const OutputFormat& format, const fs::path& path,
             const fs::path& name)
      : format_(format),
        file_(File::OpenToWrite(path, name)),
        segment_(
            context, format, [this](std::string_view bytes) { file_.Append(bytes); },
            /*with_header=*/true) {}

  void Add(Batch batch) { segment_.Add(std::move(batch)); }

  void Finish() {
    const Segment segment = segment_.Finish();
    file_.Append(format_.Footer({&segment, 1}));
    file_.Close();
  }

 private:
  const OutputFormat& format_;
  File file_;
  SegmentWriter segment_;
};

/// All numbers have the same width, so that names sort as the parts do.
std::string PartName(int64_t number, int64_t parts, const Format& format) {
  const size_t digits = std::max<size_t>(5, fmt::formatted_size("{}", parts - 1));
  return fmt::format("part-{:0{}}{}", number, digits, format.extensions[0]);
}

}  // namespace

void WriteFolder(RankContext& context, Source& source, const Destination& destination,
                 const StagedOutput& staged) {
  const int64_t rounds =
      CeilDiv(source.extent().bytes + 1, context.threads * context.tuning.part_bytes);
  const Lanes lanes(context, source, rounds * context.threads);
  std::atomic<bool> wrote = false;
  const auto open = [&](std::optional<PartWriter>& part, int64_t number) {
    const std::string name = PartName(number, lanes.total(), *destination.format);
    part.emplace(context, *destination.encoder, staged.path() / name,
                 fs::path(destination.path) / name);
    wrote = true;
  };
  context.ForEachTask(lanes.size(), [&](int64_t lane) {
    std::optional<PartWriter> part;
    lanes.Read(lane, [&](Batch batch) {
      if (!part) open(part, lanes.number(lane));
      part->Add(std::move(batch));
    });
    if (part) part->Finish();
  });
  // An empty result keeps its columns.
  if (context.comm.Any(wrote) || !context.comm.is_root()) return;
  std::optional<PartWriter> empty;
  open(empty, 0);
  empty->Finish();
}

}  // namespace riffle
