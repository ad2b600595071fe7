#include "exec/drain.h"

#include <arrow/type.h>

namespace riffle {

void Drain(Stages& stages, const Pipeline& last, const std::string& sink,
           const std::function<void(int split, Batch batch)>& take) {
  RankContext& context = stages.context();
  const std::vector<int> columns = FirstIndices(last.source->schema()->num_fields());
  stages.End(last, sink, [&] {
    context.ForEachTask(last.source->splits().size(), [&](int64_t split) {
      last.source->Read(split, columns, [&](Batch batch) {
        context.comm.ThrowIfStopped();
        context.counters[kRowsIn] += batch.rows;
        context.counters[kRowsOut] += batch.rows;
        take(split, std::move(batch));
      });
      last.source->Release(split);
    });
  });
}

}  // namespace riffle
