#include "exec/expand.h"

#include <fmt/format.h>

#include "exec/project.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

class ExpandSource final : public Source {
 public:
  ExpandSource(std::unique_ptr<Source> input, std::vector<Exprs> projections, SchemaPtr output)
      : Source(std::move(output), input->splits()),
        input_(std::move(input)),
        projections_(std::move(projections)) {
    has_exact_rows_ = input_->has_exact_rows();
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
    ReadInPlace(*input_, split, ColumnsOf(all), [&](const Batch& batch) {
      for (const Exprs& projection : wanted) sink(Evaluate(projection, batch));
    });
  }

  void Release(int split) override { input_->Release(split); }

 private:
  std::unique_ptr<Source> input_;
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
