#include <bit>
#include <cmath>

#include <arrow/type.h>

#include "base/bytes.h"
#include "base/error.h"
#include "expr/aggregate/aggregate_function.h"

// HyperLogLog, with Spark's hash and registers. A sketch is a byte for each register or, while that
// is shorter, a list of marks: (register << 8 | value) in four bytes.

namespace riffle {
namespace {

using Mark = uint32_t;
constexpr int kFewestIndexBits = 4;
constexpr int kMostIndexBits = 22;

void ApplyMark(Mark mark, std::string& registers) {
  registers[mark >> 8] = std::max(registers[mark >> 8], static_cast<char>(mark));
}

void Apply(std::string_view sketch, std::string& registers) {
  if (sketch.size() == registers.size()) {
    for (size_t i = 0; i < sketch.size(); ++i) registers[i] = std::max(registers[i], sketch[i]);
    return;
  }
  for (size_t i = 0; i < sketch.size(); i += sizeof(Mark)) {
    ApplyMark(Load<Mark>(&sketch[i]), registers);
  }
}

class SketchAccumulator final : public Accumulator {
 public:
  explicit SketchAccumulator(int index_bits) : index_bits_(index_bits) {}

  void Grow(int64_t groups) override { sketches_.resize(groups); }

  void Merge(const Batch& states, const Membership& membership) override {
    const size_t registers = size_t{1} << index_bits_;
    membership.ForEach([&](uint32_t row, uint32_t group) {
      if (states.columns[0].IsNull(row)) return;
      const std::string_view more = states.columns[0].BytesAt(row);
      std::string& sketch = sketches_[group];
      if (sketch.size() == registers) return Apply(more, sketch);
      sketch_bytes_ -= sketch.size();
      if (sketch.size() + more.size() < registers) {
        sketch += more;
      } else {
        const std::string marks = std::exchange(sketch, std::string(registers, 0));
        Apply(marks, sketch);
        Apply(more, sketch);
      }
      sketch_bytes_ += sketch.size();
    });
  }

  Batch States() const override {
    ByteWriter bytes;
    PoolVector<size_t> ends;
    for (const std::string& sketch : sketches_) {
      bytes.Append(sketch);
      ends.push_back(bytes.size());
    }
    return {std::ssize(ends), {Column::TextFromEnds(bytes.Finish(), ends)}};
  }

  int64_t ByteSize() const override {
    return sketches_.capacity() * sizeof(std::string) + 2 * sketch_bytes_;
  }

  Batch StatesOfRows(const Batch& inputs) const override {
    const Buffer marks = Buffer::Allocate(inputs.rows * sizeof(Mark));
    Column sketches = Column::Text(inputs.rows, marks.owner());
    sketches.validity = inputs.columns[0].validity;
    for (int64_t row = 0; row < inputs.rows; ++row) {
      const uint64_t hash = inputs.columns[0].as<uint64_t>()[row];
      const int zeros = std::min(std::countl_zero(hash << index_bits_), 64 - index_bits_);
      marks.as<Mark>()[row] = hash >> (64 - index_bits_) << 8 | (zeros + 1);
      sketches.texts()[row] = {marks.data() + row * sizeof(Mark), sizeof(Mark)};
    }
    return {inputs.rows, {sketches}};
  }

 private:
  int index_bits_;
  std::vector<std::string> sketches_;
  int64_t sketch_bytes_ = 0;
};

/// What empty registers count for in Ertl's estimator, which needs no table of biases.
double Sigma(double empty_share) {
  double sum = empty_share;
  for (double power = empty_share, factor = 1, before = -1; sum != before; factor *= 2) {
    power *= power;
    before = std::exchange(sum, sum + power * factor);
  }
  return sum;
}

int64_t Estimate(const std::string& registers) {
  const double m = registers.size();
  double empty = 0;
  double sum = 0;
  for (const char value : registers) {
    empty += value == 0 ? 1 : 0;
    sum += 1.0 / static_cast<double>(uint64_t{1} << value);
  }
  const double alpha = m == 16   ? 0.673
                       : m == 32 ? 0.697
                       : m == 64 ? 0.709
                                 : 0.7213 / (1 + 1.079 / m);
  const double raw = alpha * m * m / sum;
  if (empty > 0 && raw <= 2.5 * m) return std::llround(m * std::log(m / empty));
  if (raw >= 5 * m) return std::llround(raw);
  return std::llround(alpha * m * m / (sum - empty + m * Sigma(empty / m)));
}

double IndexBitsFor(const Exprs& args) {
  const double deviation = args.size() == 2 ? *args[1]->value.as<double>() : 0.05;
  return std::ceil(2 * std::log(1.106 / deviation) / std::log(2.0));
}

void CheckDeviation(Request& request, AggregateCall& /*call*/) {
  if (request.args.size() == 1) return;
  request.Coerce(1, arrow::float64());
  ConstantArgument(request, 1, arrow::float64());
  const double bits = IndexBitsFor(request.args);
  if (std::isnan(bits) || bits < kFewestIndexBits || bits > kMostIndexBits) {
    Fail("the relative deviation of {} must be from 0.00055 to 0.39", request.name);
  }
}

Recipe CountDistinct(const AggregateCall& call) {
  const int bits = static_cast<int>(IndexBitsFor(call.args));
  const Part part{fmt::format("sketch {}", bits),
                  {UnlessNull(Call("xxhash64", {call.args[0]}), {call.args[0]})},
                  {arrow::binary()},
                  [bits] { return std::make_unique<SketchAccumulator>(bits); }};
  return {arrow::int64(), {part}, [bits](const Batch& states) {
            std::string registers;
            return Tabulate(states.rows, [&](int64_t row) {
              registers.assign(size_t{1} << bits, 0);
              if (!states.columns[0].IsNull(row)) Apply(states.columns[0].BytesAt(row), registers);
              return std::optional(Estimate(registers));
            });
          }};
}

}  // namespace

AggregateFamily SketchAggregates() {
  return {{"approx_count_distinct",
           {1, 2},
           "value [, deviation]",
           "An estimate of the number of distinct values, with a relative deviation of 0.05.",
           CheckDeviation,
           CountDistinct,
           AggregateFunction::kIgnoresRepeats}};
}

}  // namespace riffle
