#include "io/input_watch.h"

#include "base/error.h"
#include "comm/rank_context.h"
#include "io/input_stamps.h"

namespace riffle {

Owner WatchInputs(RankContext& context, const std::vector<std::string>& paths) {
  using Stamp = InputStamps::Stamp;
  std::vector<Stamp> stamps(paths.size());
  context.ForEachTask(std::ssize(paths), [&](int64_t i) { stamps[i] = Stamp::Of(paths[i]); });
  Owner reading = std::make_shared<bool>();
  context.stage_checks.emplace_back(
      [&context, stamps = std::move(stamps), reader = std::weak_ptr(reading)]() mutable {
        context.ForEachTask(std::ssize(stamps), [&](int64_t i) {
          const Stamp now = Stamp::Of(stamps[i].path);
          if (now.bytes < 0 || now == stamps[i]) return;
          Fail("could not read {}: it changed while the job was running", now.path);
        });
        if (reader.expired()) stamps.clear();
      });
  return reading;
}

}  // namespace riffle
