#include "exec/expand.h"

#include <fmt/format.h>

#include "exec/project.h"
#include "exec/transform.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

class ExpandSource final : public Transform {
 public:
  ExpandSource(std::unique_ptr<Source> rows, std::vector<Exprs> projections, SchemaPtr output)
      : Transform(std::move(rows), std::move(output)), projections_(std::move(projections)) {
    has_exact_rows_ = input().has_exact_rows();
    const int64_t copies = std::ssize(projections_);
    for (Extent& split : splits_) split = {split.rows * copies, split.bytes * copies};
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<Exprs> wanted;
    Exprs all;
    for (const Exprs& projection : projections_) {
      for (const int column : columns) all.push_back(projection[column]);
      wanted.emplace_back(all.end() - std::ssize(columns), all.end());
    }
    ReadInPlace(input(), split, ColumnsOf(all), [&](const Batch& batch) {
      for (const Exprs& projection : wanted) sink(Evaluate(projection, batch));
    });
  }

 private:
  std::vector<Exprs> projections_;
};

}  // namespace

Pipeline Lower(Stages& stages, const ExpandNode& node, const Plan& plan) {
  Pipeline pipeline = Lower(stages, *node.input);
  pipeline.source =
      std::make_unique<ExpandSource>(std::move(pipeline.source), node.projections, plan.schema);
  pipeline.name += fmt::format(" > expand x{}", node.projections.size());
  return pipeline;
}

}  // namespace riffle
