#include <cerrno>

#include <sys/stat.h>

#include "base/error.h"
#include "exec/key_folders.h"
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

/// Never creates `root`, which an interrupt may just have removed.
void MakeFolders(fs::path root, const fs::path& below, const fs::path& name) {
  for (const fs::path& step : below) {
    root /= step;
    if (mkdir(root.c_str(), 0777) != 0 && errno != EEXIST) {
      FailWithErrno("create", (name / below).native());
    }
  }
}

}  // namespace

void WriteFolder(RankContext& context, Source& source, const Destination& destination,
                 const StagedOutput& staged) {
  const int64_t rounds =
      CeilDiv(source.extent().bytes + 1, context.threads * context.tuning.part_bytes);
  const Lanes lanes(
      context, source,
      destination.has_fixed_parts ? source.splits().size() : rounds * context.threads);
  std::atomic<bool> wrote = false;
  const auto open = [&](const OutputFormat& format, const fs::path& folder, int64_t number) {
    const fs::path name = folder / PartName(number, lanes.total(), *destination.format);
    MakeFolders(staged.path(), folder, destination.path);
    wrote = true;
    return std::make_unique<PartWriter>(context, format, staged.path() / name,
                                        destination.path / name);
  };
  context.ForEachTask(lanes.size(), [&](int64_t lane) {
    std::unique_ptr<PartWriter> part;
    fs::path part_folder;
    if (destination.has_fixed_parts && destination.folder_columns.empty()) {
      part = open(*destination.encoder, "", lanes.number(lane));
    }
    const auto write_run = [&](const fs::path& folder, const Batch& run) {
      if (part && folder != part_folder) std::exchange(part, nullptr)->Finish();
      if (!part) part = open(*destination.encoder, part_folder = folder, lanes.number(lane));
      part->Add(run.Select(destination.stored_columns));
    };
    lanes.Read(lane, [&](const Batch& batch) {
      ForEachKeyFolder(batch, *source.schema(), destination.folder_columns, write_run);
    });
    if (part) part->Finish();
  });

  // An empty result keeps all its columns.
  if (context.comm.Any(wrote) || !context.comm.is_root()) return;
  FormatOptions options = destination.format_options;
  options.schema = source.schema();
  open(*destination.format->writer(options), "", 0)->Finish();
}

}  // namespace riffle
