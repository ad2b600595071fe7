#pragma once

#include <algorithm>

#include "base/hash.h"

// The rules by which the TPC-H specification ties values to one another. Rows count from 0; a line
// has the number order * 8 + its place in the order. Money is in cents.

namespace riffle::tpch {

constexpr int kLineBits = 3;
constexpr int kSuppliersPerPart = 4;
constexpr int64_t kLinesAtScale1 = 6'000'000;

// In days since 1970.
constexpr int32_t kStartDate = 8035;    // 1992-01-01
constexpr int32_t kCurrentDate = 9298;  // 1995-06-17
constexpr int32_t kEndDate = 10591;     // 1998-12-31

class Values {
 public:
  /// The scale is given by about how many lines there are.
  Values(int64_t lines, uint64_t seed) : lines_(lines), seed_(Mix(seed)) {}

  /// How many there are of what has `usual` at scale 1.
  int64_t Scaled(int64_t usual) const {
    const auto count = static_cast<int64_t>(__int128{usual} * lines_ / kLinesAtScale1);
    return lines_ == 0 ? 0 : std::max<int64_t>(count, 1);
  }
  int64_t suppliers() const { return suppliers_; }
  int64_t parts() const { return parts_; }
  int64_t customers() const { return customers_; }

  /// Uniform from `least` to `greatest`. Each `stream`, a short name, is independent of the others.
  int64_t Draw(std::string_view stream, int64_t row, int64_t least, int64_t greatest) const {
    uint64_t name = 0;
    for (const char letter : stream) name = name * 131 + letter;
    return least + ScaleTo(RandomWord(name, seed_ + row), greatest - least + 1);
  }

  static int64_t RetailPrice(int64_t part_key) {
    return 90000 + part_key / 10 % 20001 + 100 * (part_key % 1000);
  }

  int64_t SupplierOfPart(int64_t part_key, int64_t which) const {
    const int64_t step = suppliers_ / kSuppliersPerPart + (part_key - 1) / suppliers_;
    return (part_key + which * step) % suppliers_ + 1;
  }

  /// Only the first 8 of every 32 keys are used.
  static int64_t OrderKey(int64_t order) { return (order + 1) / 8 * 32 + (order + 1) % 8; }

  /// A customer whose key divides by three has no orders.
  int64_t CustomerOf(int64_t order) const {
    const int64_t buyer = Draw("buyer", order, 0, customers_ - customers_ / 3 - 1);
    return buyer + buyer / 2 + 1;
  }

  int64_t OrderDate(int64_t order) const { return Draw("date", order, kStartDate, kEndDate - 151); }
  int64_t LinesOf(int64_t order) const { return Draw("lines", order, 1, 7); }

  int64_t PartOf(int64_t line) const { return Draw("part", line, 1, parts_); }
  int64_t Quantity(int64_t line) const { return Draw("count", line, 1, 50); }
  int64_t Price(int64_t line) const { return Quantity(line) * RetailPrice(PartOf(line)); }
  int64_t Discount(int64_t line) const { return Draw("less", line, 0, 10); }
  int64_t Tax(int64_t line) const { return Draw("tax", line, 0, 8); }
  int64_t ShipDate(int64_t line) const {
    return OrderDate(line >> kLineBits) + Draw("ship", line, 1, 121);
  }
  int64_t ReceiptDate(int64_t line) const { return ShipDate(line) + Draw("receipt", line, 1, 30); }
  bool IsOpen(int64_t line) const { return ShipDate(line) > kCurrentDate; }

  template <class Term>
  int64_t SumOverLines(int64_t order, const Term& term) const {
    int64_t sum = 0;
    for (int64_t i = LinesOf(order) - 1; i >= 0; --i) sum += term(order << kLineBits | i);
    return sum;
  }

 private:
  int64_t lines_;
  uint64_t seed_;
  int64_t suppliers_ = Scaled(10'000);
  int64_t parts_ = Scaled(200'000);
  int64_t customers_ = Scaled(150'000);
};

}  // namespace riffle::tpch
