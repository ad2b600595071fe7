#include "columns/interval_type.h"

#include <array>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"

namespace riffle {
namespace {

constexpr std::array<std::string_view, 6> kNames = {"year", "month",  "day",
                                                    "hour", "minute", "second"};

struct DayTimeType : arrow::DurationType {
  explicit DayTimeType(IntervalUnits given) : DurationType(arrow::TimeUnit::MICRO), units(given) {}
  IntervalUnits units;
};

struct YearMonthType : arrow::MonthIntervalType {
  explicit YearMonthType(IntervalUnits given) : units(given) {}
  IntervalUnits units;
};

}  // namespace

std::optional<IntervalUnit> IntervalUnitNamed(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<IntervalUnit>(found - kNames.begin());
}

TypePtr IntervalType(IntervalUnits units) {
  const bool has_months = units.first < IntervalUnit::kDay;
  if (units.last < units.first || has_months != (units.last < IntervalUnit::kDay)) {
    Fail("there is no INTERVAL {}", NameOf(units));
  }
  if (has_months) return std::make_shared<YearMonthType>(units);
  return std::make_shared<DayTimeType>(units);
}

IntervalUnits UnitsOf(const arrow::DataType& interval) {
  if (const auto* type = dynamic_cast<const DayTimeType*>(&interval)) return type->units;
  if (const auto* type = dynamic_cast<const YearMonthType*>(&interval)) return type->units;
  return interval.id() == arrow::Type::DURATION
             ? IntervalUnits{IntervalUnit::kDay, IntervalUnit::kSecond}
             : IntervalUnits{IntervalUnit::kYear, IntervalUnit::kMonth};
}

std::string NameOf(IntervalUnits units) {
  std::string name(kNames[static_cast<int>(units.first)]);
  if (units.last != units.first) name.append(" to ").append(kNames[static_cast<int>(units.last)]);
  return arrow::internal::AsciiToUpper(name);
}

}  // namespace riffle
