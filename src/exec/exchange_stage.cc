#include "exec/exchange_stage.h"

namespace riffle {

struct ExchangeStage::State {
  Stages& stages;
  Decisions decisions;
  std::unique_ptr<PartitionStore> store;
  std::unique_ptr<Source> explained;
};

ExchangeStage::ExchangeStage(Stages& stages, const Plan& /*plan*/, std::string_view /*label*/)
    : state_(std::make_unique<State>(stages)) {}

ExchangeStage::~ExchangeStage() = default;

bool ExchangeStage::restored() const { return false; }
std::optional<Decisions> ExchangeStage::unfinished() const { return std::nullopt; }

void ExchangeStage::Run(Pipeline input, const std::string& sink,
                        const std::function<Routing(const Source& input)>& decide) {
  state_->explained = std::make_unique<Placeholder>(input.source->schema(), *input.source);
  state_->stages.End(input, sink, [&] {
    const Routing routing = decide(*input.source);
    state_->decisions = routing.decisions;
    state_->store = Exchange(state_->stages.context(), *input.source, routing.decisions.partitions,
                             routing.route);
    state_->store->Seal();
  });
}

const Decisions& ExchangeStage::decisions() const { return state_->decisions; }
std::unique_ptr<PartitionStore> ExchangeStage::TakeStore() { return std::move(state_->store); }

std::unique_ptr<Source> ExchangeStage::Explained(SchemaPtr schema) const {
  return std::make_unique<Placeholder>(std::move(schema), *state_->explained);
}

}  // namespace riffle
