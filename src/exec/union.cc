#include "exec/union.h"

#include <fmt/ranges.h>

namespace riffle {
namespace {

class UnionSource final : public Source {
 public:
  explicit UnionSource(SchemaPtr schema) : Source(std::move(schema), {}) { has_exact_rows_ = true; }

  void Append(std::unique_ptr<Source> input) {
    for (int split = 0; split < input->splits().size(); ++split) {
      splits_.push_back(input->splits()[split]);
      origins_.push_back({input.get(), split});
    }
    has_exact_rows_ &= input->has_exact_rows();
    inputs_.push_back(std::move(input));
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    origins_[split].input->Read(origins_[split].split, columns, sink);
  }

  void Release(int split) override { origins_[split].input->Release(origins_[split].split); }

 private:
  struct Origin {
    Source* input;
    int split;
  };

  std::vector<std::unique_ptr<Source>> inputs_;
  std::vector<Origin> origins_;
};

}  // namespace

Pipeline Lower(Stages& stages, const UnionNode& node, const Plan& plan) {
  constexpr size_t kMostNamed = 4;
  auto source = std::make_unique<UnionSource>(plan.schema);
  std::vector<std::string> names;
  std::vector<std::string> details;
  for (const PlanPtr& input : node.inputs) {
    Pipeline branch = Lower(stages, *input);
    source->Append(std::move(branch.source));
    if (names.size() == kMostNamed) continue;
    names.push_back(branch.name);
    std::ranges::move(branch.details, std::back_inserter(details));
  }
  if (node.inputs.size() > kMostNamed) {
    names.push_back(fmt::format("{} more", node.inputs.size() - kMostNamed));
  }
  return {std::move(source), fmt::format("union({})", fmt::join(names, "; ")), details};
}

}  // namespace riffle
