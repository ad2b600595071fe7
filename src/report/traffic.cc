#include <algorithm>
#include <cmath>

#include "report/charts.h"
#include "report/wording.h"

namespace riffle::report {
namespace {

constexpr int kShades = 12;
constexpr size_t kMostLabelledGroups = 4;
constexpr size_t kMostSeparateGroups = 12;

Traffic TrafficOf(const JobProfile& job) {
  Traffic all;
  for (const Stage& stage : job.stages) {
    if (all.bytes.empty()) {
      all = stage.traffic;
    } else if (stage.traffic.bytes.size() == all.bytes.size()) {
      for (size_t from = 0; from < all.bytes.size(); ++from) {
        std::ranges::transform(all.bytes[from], stage.traffic.bytes[from], all.bytes[from].begin(),
                               std::plus());
      }
    }
  }
  return all;
}

}  // namespace

Html DrawTraffic(const JobProfile& job) {
  Traffic traffic = TrafficOf(job);
  const size_t groups = traffic.bytes.size();
  const size_t size = traffic.ranks_per_group;
  // The last group may be smaller, so cells show what one rank sent to one other.
  const auto members = [&](size_t group) {
    return std::clamp<double>(static_cast<double>(job.ranks) - group * size, 1, size);
  };
  double most = 0;
  for (size_t from = 0; from < groups; ++from) {
    for (size_t to = 0; to < groups; ++to) {
      traffic.bytes[from][to] /=
          std::max(1.0, members(from) * (members(to) - (from == to ? 1 : 0)));
      most = std::max(most, traffic.bytes[from][to]);
    }
  }
  if (most == 0) return {};

  Html cells;
  std::array<Html, kShades + 1> shades;
  for (size_t from = 0; from < groups; ++from) {
    for (size_t to = 0; to < groups; ++to) {
      const double bytes = traffic.bytes[from][to];
      if (bytes == 0) continue;
      const int shade = static_cast<int>(std::ceil(bytes / most * kShades - 0.01));
      if (groups > kMostSeparateGroups) {
        shades[std::max(shade, 1)].Add("M{} {}h10v10h-10", 10 * to, 10 * from);
        continue;
      }
      cells.Add(R"(<rect x="{}.2" y="{}.2" width="9.6" height="9.6" rx=".4" opacity="{:.2f}">)"
                "<title>rank {} to rank {}: {}</title></rect>",
                10 * to, 10 * from, 0.1 + 0.9 * bytes / most, from * size, to * size, Bytes(bytes));
      if (groups > kMostLabelledGroups) continue;
      cells.Add(R"(<text x="{}" y="{}" font-size="{:.2f}" >{}</text>)", 10 * to + 5, 10 * from + 5,
                0.52 * groups, Bytes(bytes));
    }
  }
  for (int shade = 1; shade <= kShades; ++shade) {
    if (shades[shade].empty()) continue;
    cells.Add(R"(<path opacity="{:.2f}" d="{}"/>)", 1.0 * shade / kShades, shades[shade]);
  }
  const size_t last = std::max<size_t>(job.ranks, 1) - 1;
  return Html::Of(
      R"(<figure class="matrix"><figcaption>From rank to rank</figcaption><div class="grid">)"
      R"(<div class="ends down"><span>from 0</span><span>{0}</span></div>)"
      R"(<svg viewBox="0 0 {1} {1}" role="img" aria-label="Traffic between ranks">{2}</svg><span></span>)"
      R"(<div class="ends"><span>to 0</span><span>{0}</span></div></div>)"
      R"(<p>0 <i class="scale"></i> <b>{3}</b>{4}</p></figure>)",
      last, 10 * groups, cells, Bytes(most),
      size > 1 ? fmt::format(" for a pair, averaged over groups of {}", size) : "");
}

}  // namespace riffle::report
