#pragma once

#include "columns/source.h"

namespace riffle {

/// A source that makes each of its splits from the same split of another, as that is read.
class Transform : public Source {
 public:
  Transform(std::unique_ptr<Source> input, SchemaPtr output)
      : Source(std::move(output), input->splits()), input_(std::move(input)) {}

  void Release(int split) final { input_->Release(split); }

 protected:
  const Source& input() const { return *input_; }

 private:
  std::unique_ptr<Source> input_;
};

}  // namespace riffle
