#include <bit>

#include <arrow/type.h>

#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

template <class Combine>
Resolver Bitwise(Combine combine) {
  return [combine](Request& call) {
    call.Unify();
    for (size_t i = 0; i < call.args.size(); ++i) call.CoerceToInteger(i);
    return call.Finish(
        call.type(0), RowKernel([combine](Int128 a, Int128 b) -> Int128 { return combine(a, b); }));
  };
}

/// As in Java, narrow numbers become INT, and the count wraps around.
template <class Shift>
Resolver Shifting(Shift shift) {
  return [shift](Request& call) {
    if (!IsInteger(call.type(0)) || SparkType(call.type(0))->byte_width() < 8) {
      return RowWise([shift](int32_t x, int32_t count) -> int32_t { return shift(x, count & 31); })(
          call);
    }
    return RowWise([shift](int64_t x, int32_t count) -> int64_t { return shift(x, count & 63); })(
        call);
  };
}

ExprPtr ResolveBitCount(Request& call) {
  if (call.type(0)->id() != arrow::Type::BOOL) call.CoerceToInteger(0);
  return call.Finish(arrow::int32(),
                     RowKernel([](Int128 x) { return std::popcount(static_cast<uint64_t>(x)); }));
}

}  // namespace

Family BitFamily() {
  // clang-format off
  return {"Bits", {
    {"&", {2}, "a, b", "", Bitwise(std::bit_and())},
    {"|", {2}, "a, b", "", Bitwise(std::bit_or())},
    {"^", {2}, "a, b", "", Bitwise(std::bit_xor())},
    {"~", {1}, "n", "",
     [](Request& call) {
       const ExprPtr ones = WholeLiteral(-1, call.CoerceToInteger(0));
       return Call("^", {call.args[0], ones});
     }},
    {"shiftleft", {2}, "n, count", "`n << count`.",
     Shifting([](auto x, int count) { return x << count; })},
    {"shiftright", {2}, "n, count", "`n >> count`, which keeps the sign.",
     Shifting([](auto x, int count) { return x >> count; })},
    {"shiftrightunsigned", {2}, "n, count", "`n >>> count`, which fills with zeros.",
     Shifting(
         []<class T>(T x, int count) { return static_cast<std::make_unsigned_t<T>>(x) >> count; })},
    {"bit_count", {1}, "n", "The number of bits that are set in `n` as a BIGINT.", ResolveBitCount},
  }};
  // clang-format on
}

}  // namespace riffle
