#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/checksum.h"
#include "exec/stages.h"
#include "io/staged_output.h"

namespace riffle {

struct WrittenFile {
  static void Fields(auto& self, auto visit) {
    visit(self.path, self.folder, self.bytes, self.checksum);
  }

  std::string path;
  std::string folder;  ///< Below the output's.
  int64_t bytes = 0;
  uint64_t checksum = 0;
};

/// What a run of one rank's splits was written to.
struct WrittenLane {
  static void Fields(auto& self, auto visit) {
    visit(self.first_split, self.end_split, self.files, self.header_bytes, self.summary);
  }

  int first_split = 0;
  int end_split = 0;
  std::vector<WrittenFile> files;
  // Of a segment of one file.
  int64_t header_bytes = 0;
  std::string summary;
};

/// Lets the last stage of a checkpointed job stop early, and go on in a later run.
class WriteProgress {
 public:
  /// Collective. Finds what earlier runs wrote of the same splits.
  WriteProgress(Stages& stages, const Plan& plan, const Pipeline& pipeline, StagedOutput& staged,
                std::string_view label);

  /// This rank's, in order.
  const std::vector<WrittenLane>& earlier() const { return earlier_; }

  /// Thread-safe.
  void Add(WrittenLane lane);

  /// Waits until this run's files are on the disk.
  void Sync() const;

  /// Collective. Unless all splits are written, saves the lanes and throws StoppedEarly.
  void StopIfUnfinished();

 private:
  RankContext& context_;
  SavedStages& saved_;
  StagedOutput& staged_;
  fs::path folder_;
  uint64_t layout_;
  int64_t splits_;
  std::vector<WrittenLane> earlier_;
  std::mutex mutex_;
  std::vector<WrittenLane> added_;
};

/// A file of output that is written from start to end.
class LaneFile {
 public:
  enum Care {
    kNone,
    kChecksum,         ///< A later run may take it over.
    kChecksumAndSync,  ///< It is also sure to be synced, so the disk may as well begin.
  };

  LaneFile(const fs::path& path, const std::string& name, Care care);

  void Append(std::string_view bytes);
  WrittenFile Close();

 private:
  fs::path path_;
  File file_;
  Care care_;
  Checksum checksum_;
  int64_t bytes_ = 0;
  int64_t syncing_bytes_ = 0;
};

}  // namespace riffle
