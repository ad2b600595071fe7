#include "launch/supervised_rank.h"

#include <unistd.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/record_file.h"
#include "comm/launcher.h"
#include "launch/numa.h"
#include "launch/signals.h"

namespace riffle {

SupervisedRank::SupervisedRank() {
  HandleEndingSignals(/*stops_early=*/true);
  BindToNumaDomain(heartbeat_.emplace(std::getenv(launcher::kSupervisorVariable)).ranks());
}

std::vector<std::string> SupervisedRank::TakeOverCommand(int ranks) const {
  if (ranks != heartbeat_->ranks()) {
    Fail("{} ranks were started, but MPI joined {}: the launcher does not fit riffle's MPI library",
         heartbeat_->ranks(), ranks);
  }
  const fs::path path = std::getenv(launcher::kWordsVariable);
  const std::optional<std::string> words = ReadRecord(path);
  if (!words) {
    Fail("the checkpoint folder {} is not on a file system that all ranks share",
         path.parent_path().parent_path().native());
  }
  if (const char* copy = std::getenv(launcher::kStandardInputVariable)) {
    dup2(File::OpenToRead(copy).descriptor(), STDIN_FILENO);
  }
  return Unarchive<std::vector<std::string>>(*words);
}

}  // namespace riffle
