#include <cerrno>

#include <arrow/type.h>
#include <sys/stat.h>

#include "base/error.h"
#include "exec/key_folders.h"
#include "exec/lanes.h"
#include "exec/write.h"
#include "io/bucket_names.h"
#include "io/drafted_format.h"
#include "io/table_folder.h"

namespace riffle {
namespace {

class PartWriter {
 public:
  PartWriter(RankContext& context, const OutputFormat& format, const fs::path& path,
             const fs::path& name, LaneFile::Care care)
      : format_(format),
        drafted_(AsDrafted(format)),
        path_(path),
        name_(name),
        care_(care),
        file_(drafted_ != nullptr ? path.native() + ".draft" : path.native(), name,
              drafted_ != nullptr ? LaneFile::kNone : care),
        segment_(
            context, format, [this](std::string_view bytes) { file_.Append(bytes); },
            /*with_header=*/true) {}

  void Add(Batch batch) { segment_.Add(std::move(batch)); }

  WrittenFile Finish() {
    const Segment segment = segment_.Finish();
    file_.Append(format_.Footer({&segment, 1}));
    const WrittenFile written = file_.Close();
    return drafted_ != nullptr ? Assemble({written.path, segment.summary}) : written;
  }

 private:
  WrittenFile Assemble(const Draft& draft) const {
    drafted_->Assemble(nullptr, {&draft, 1}, path_, name_);
    fs::remove(draft.path);
    if (care_ == LaneFile::kNone) return {.path = path_};
    const File file = File::OpenToRead(path_);
    return {.path = path_, .bytes = file.Size(), .checksum = Checksum::Of(file, 0, file.Size())};
  }

  const OutputFormat& format_;
  const DraftedFormat* drafted_;
  fs::path path_;
  std::string name_;
  LaneFile::Care care_;
  LaneFile file_;
  SegmentWriter segment_;
};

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
                 const StagedOutput& staged, WriteProgress* progress) {
  const int64_t rounds =
      CeilDiv(source.extent().bytes + 1, context.threads * context.tuning.part_bytes);
  const Lanes lanes(context, source,
                    destination.has_fixed_parts ? source.splits().size() : rounds * context.threads,
                    progress);
  std::atomic<bool> wrote = false;
  // A bucket passes for a last folder until it becomes a part of the name.
  std::vector<int> keys = destination.folder_columns;
  const int last_column = source.schema()->num_fields() - 1;
  if (destination.has_buckets) keys.push_back(last_column);
  const auto make_place = [&](fs::path folder, int64_t number) {
    std::string ending = destination.part_tag;
    if (destination.has_buckets) {
      const std::string bucket = folder.filename();
      ending += BucketSuffix(bucket.empty() ? 0 : std::stoi(bucket.substr(bucket.find('=') + 1)));
      folder = folder.parent_path();
    }
    MakeFolders(staged.path(), folder, destination.path);
    wrote = true;
    return folder / PartName(number, lanes.total(), ending + destination.part_extension);
  };
  const auto open = [&](const OutputFormat& format, const fs::path& folder, int64_t number) {
    const fs::path name = make_place(folder, number);
    return std::make_unique<PartWriter>(
        context, format, staged.path() / name, destination.path / name,
        progress != nullptr ? LaneFile::kChecksumAndSync : LaneFile::kNone);
  };
  context.ForEachTask(lanes.size(), [&](int64_t lane) {
    if (const WrittenLane* earlier = lanes.earlier(lane)) {
      for (const WrittenFile& file : earlier->files) {
        LinkOrCopy(file.path, staged.path() / make_place(file.folder, lanes.number(lane)));
      }
      return;
    }
    std::unique_ptr<PartWriter> part;
    fs::path part_folder;
    std::vector<WrittenFile> files;
    const auto finish_part = [&] {
      WrittenFile file = std::exchange(part, nullptr)->Finish();
      file.folder = part_folder;
      if (progress != nullptr) files.push_back(std::move(file));
    };
    if (destination.has_fixed_parts && destination.folder_columns.empty()) {
      part = open(*destination.encoder, "", lanes.number(lane));
    }
    const auto write_run = [&](const fs::path& folder, const Batch& run) {
      if (part && folder != part_folder) finish_part();
      if (!part) part = open(*destination.encoder, part_folder = folder, lanes.number(lane));
      part->Add(run.Select(destination.stored_columns));
    };
    WrittenLane written = lanes.Read(lane, [&](const Batch& batch) {
      ForEachKeyFolder(batch, *source.schema(), keys, write_run);
    });
    if (part) finish_part();
    written.files = std::move(files);
    if (progress != nullptr) progress->Add(std::move(written));
  });
  if (progress != nullptr) {
    progress->StopIfUnfinished();
    progress->Sync();
  }

  // An empty result keeps all its columns.
  if (!destination.keeps_empty_result || context.comm.Any(wrote) || staged.joins_rows() ||
      !context.comm.is_root()) {
    return;
  }
  const SchemaPtr schema =
      destination.has_buckets ? Check(source.schema()->RemoveField(last_column)) : source.schema();
  const WrittenFile empty = open(*destination.NewEncoder(schema), "", 0)->Finish();
  if (progress != nullptr) File::OpenToRead(empty.path).Sync();
}

}  // namespace riffle
