#include "report/bar_chart.h"

#include <cmath>
#include <span>

#include "base/byte_size.h"
#include "report/spread.h"
#include "report/wording.h"

namespace riffle::report {
namespace {

constexpr int64_t kMostBars = 128;
constexpr int64_t kMostSeparateBars = 32;
constexpr int64_t kMostNumberedBars = 12;

/// A budget so many times the peak would flatten the bars, and is only named.
constexpr double kFarBudget = 8;

// The drawing is stretched to its box, so its units are only for precision.
constexpr int64_t kSlot = 10;
constexpr double kHeight = 200;

}  // namespace

Html BarChart::Draw() const {
  const Spread spread(values);
  if (spread.most == 0) return {};
  const int64_t count = items > 0 ? items : std::ssize(values);
  const double mean = (total > 0 ? total : spread.total) / static_cast<double>(count);
  const bool has_mean = shows_skew && count > 1;
  const double marked_from = has_mean ? Spread::kSkewed * mean : budget > 0 ? budget : INFINITY;
  // With the mean halfway up unless something is far above it, even shares look calm.
  const double level = has_mean ? mean : budget < kFarBudget * spread.most ? budget : 0;
  const double top = std::max(spread.most, has_mean ? 2 * level : level);
  const int64_t per_bar = CeilDiv(std::ssize(values), kMostBars);
  const int64_t bars = CeilDiv(std::ssize(values), per_bar);
  const auto name_of = [&](int64_t first_value, int64_t value_count) {
    const int64_t first = first_number + first_value * items_per_value;
    const int64_t last = std::min(first + value_count * items_per_value, first_number + count) - 1;
    return last <= first ? fmt::format("{} {}", item, first)
                         : fmt::format("{}s {}–{}", item, first, last);
  };

  Html shapes;
  Html plain;
  Html marked;
  for (int64_t bar = 0; bar < bars; ++bar) {
    const auto rest = std::span(values).subspan(bar * per_bar);
    const double value = std::ranges::max(rest.first(std::min(per_bar, std::ssize(rest))));
    if (value == 0) continue;
    const double height = std::max(2.0, std::round(value / top * kHeight));
    const bool is_marked = value >= marked_from;
    if (bars <= kMostSeparateBars) {
      shapes.Add(R"(<path class="{}" d="M{} 200v-{}h8v{}z"><title>{}: {}</title></path>)",
                 is_marked ? "marked" : "bar", bar * kSlot + 1, height, height, name_of(bar, 1),
                 format(value));
    } else {
      (is_marked ? marked : plain).Add("M{} 200v-{}h10v{}", bar * kSlot, height, height);
    }
  }
  if (!plain.empty()) shapes.Add(R"(<path class="bar" d="{}"/>)", plain);
  if (!marked.empty()) shapes.Add(R"(<path class="marked thin" d="{}"/>)", marked);
  if (level > 0) {
    shapes.Add(R"(<path class="level" d="M0 {:.1f}h{}"/>)", kHeight * (1 - level / top),
               bars * kSlot);
  }

  Html note = Html::Of("{}<b>{}</b>", count > 1 ? "most: " : "", format(spread.most));
  if (count > 1) note.Add(" in {}", name_of(static_cast<int64_t>(spread.largest), 1));
  if (has_mean) {
    note.Add(R"( · <span class="{}">{}× mean</span>)", spread.most >= marked_from ? "bad" : "",
             Ratio(spread.most / mean));
  } else if (budget > 0) {
    note.Add(R"( · <span class="{}">{} of {}</span>)", spread.most > budget ? "bad" : "",
             Percent(spread.most / budget), format(budget));
  }
  const bool numbers_all = count == bars && bars <= kMostNumberedBars;
  Html axis;
  for (int64_t bar = 0; numbers_all && bar < bars; ++bar) {
    axis.Add("<span>{}</span>", first_number + bar);
  }
  if (!numbers_all) {
    axis.Add("<span>{}</span><span>{}</span>", first_number, first_number + count - 1);
  }
  // A few bars would otherwise be as wide as the chart.
  return Html::Of(
      R"(<figure class="bars"><figcaption>{0} <span>by {1}</span></figcaption>)"
      R"(<div style="max-width:{2}em"><svg viewBox="0 0 {3} 200" preserveAspectRatio="none" )"
      R"(role="img" aria-label="{0} by {1}">{4}</svg><div class="ends{5}">{6}</div></div>)"
      "<p>{7}</p></figure>",
      title, item, 6 * bars, bars * kSlot, shapes, numbers_all ? " each" : "", axis, note);
}

}  // namespace riffle::report
