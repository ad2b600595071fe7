#include "exec/join/hot_keys.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "columns/take.h"
#include "columns/value_text.h"
#include "kernels/key_table.h"
#include "shuffle/exchange.h"
#include "shuffle/sample.h"

namespace riffle {
namespace {

/// A key is hot from this share of one thread's work.
constexpr double kHotShare = 1.0 / 32;
constexpr int64_t kSamplesPerWorker = 2048;
constexpr int64_t kLeastSamples = 32 * kKiB;

struct Candidate {
  double Work(const PreparedJoin& join) const {
    const bool has_pairs = join.rules.pairs || join.condition;
    return rows[kLeft] + rows[kRight] + (has_pairs ? rows[kLeft] * rows[kRight] : 0);
  }

  uint32_t sample_row;
  BySide<double> rows{};
};

Sample SampleKeys(RankContext& context, const PreparedJoin& join, Side side, const Source& source,
                  int64_t workers) {
  const auto by_hash = [&](const Sample& glance) {
    std::vector<uint8_t> bins;
    for (const uint64_t hash : join.KeysIn(join.InKeyTypes(side, glance.values)).Hashes()) {
      bins.push_back(ScaleTo(hash, kSampleBins));
    }
    return bins;
  };
  Sample sample =
      SampleTable(context, source, join.KeyColumns(side),
                  std::clamp(kSamplesPerWorker * workers, kLeastSamples, kMostSamples), by_hash);
  sample.values = join.InKeyTypes(side, sample.values);
  return sample;
}

std::vector<ColumnType> KeyTypes(const JoinSpec& spec) {
  std::vector<ColumnType> types;
  types.reserve(spec.keys.size());
  for (const JoinSpec::Key& key : spec.keys) types.push_back(TypeOf(*key.type));
  return types;
}

/// The keys of a joined sample, whose first `left_rows` rows are the left's, most work first.
std::vector<Candidate> ChooseHot(const PreparedJoin& join, const Sample& sample, int64_t left_rows,
                                 int64_t workers) {
  const EqualityKeys keys = join.KeysIn(sample.values);
  const KeyTable table(keys);
  double total_work = 0;
  for (const double weight : sample.weights) total_work += weight;

  std::vector<Candidate> candidates;
  const PoolVector<Match> matches = table.Find(keys);
  for (uint32_t row = 0; row < matches.size(); ++row) {
    if (matches[row].count < 2) continue;
    const Rows equal = table.rows().subspan(matches[row].begin, matches[row].count);
    if (equal[0] != row) continue;
    Candidate& candidate = candidates.emplace_back(row);
    for (const uint32_t other : equal) {
      // Any key is seen once by chance, which proves no more than one row.
      double& rows = candidate.rows[other < left_rows ? kLeft : kRight];
      rows += rows == 0 ? 1 : sample.weights[other];
    }
    total_work += candidate.Work(join) - candidate.rows[kLeft] - candidate.rows[kRight];
  }
  std::erase_if(candidates, [&](const Candidate& key) {
    return key.Work(join) < total_work / workers * kHotShare;
  });
  std::ranges::stable_sort(candidates, std::greater(),
                           [&](const Candidate& key) { return key.Work(join); });
  return candidates;
}

std::string Describe(const JoinSpec& spec, const Batch& values, const std::vector<Candidate>& hot) {
  constexpr size_t kMostNamed = 10;
  constexpr size_t kLongestValue = 40;
  const auto count = [](double rows) {
    return rows > 1 ? fmt::format("about {:.0f}", rows) : "few";
  };
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(hot.size(), kMostNamed); ++i) {
    std::vector<std::string> parts;
    for (const JoinSpec::Key& key : spec.keys) {
      const Column text = ToText(values.columns[parts.size()].Slice(i, 1), key.type);
      parts.emplace_back(text.IsNull(0) ? "NULL" : text.BytesAt(0).substr(0, kLongestValue));
    }
    names.push_back(fmt::format("{} ({} left and {} right rows)", fmt::join(parts, "/"),
                                count(hot[i].rows[kLeft]), count(hot[i].rows[kRight])));
  }
  if (hot.size() > kMostNamed) names.push_back(fmt::format("and {} more", hot.size() - kMostNamed));
  return hot.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

HotKeys HotKeys::Find(RankContext& context, const PreparedJoin& join,
                      const BySide<const Source*>& sources) {
  const uint32_t workers = context.comm.size() * context.most_threads;
  const auto spread_side = [&](double left, double right) {
    return right > left && !CopiesOneRow(join) ? kRight : kLeft;
  };
  if (join.keys.empty()) {
    const Side side = spread_side(BuiltBytes(TotalExtent(context, *sources[kLeft])),
                                  BuiltBytes(TotalExtent(context, *sources[kRight])));
    return {{1, {}}, {side}, workers, "all rows, as there is no key"};
  }
  const BySide<Sample> samples = {SampleKeys(context, join, kLeft, *sources[kLeft], workers),
                                  SampleKeys(context, join, kRight, *sources[kRight], workers)};
  const Sample joined = Sample::Join(samples);
  const std::vector<Candidate> hot = ChooseHot(join, joined, samples[kLeft].values.rows, workers);

  HotKeys found{.cells = hot.empty() ? 0 : workers};
  std::vector<uint32_t> rows;
  for (const Candidate& key : hot) {
    rows.push_back(key.sample_row);
    found.spread.push_back(spread_side(key.rows[kLeft], key.rows[kRight]));
  }
  found.values = Take(joined.values, rows);
  found.description = Describe(join, found.values, hot);
  return Load(join, context.comm.Broadcast(found.Save()));
}

HotKeys HotKeys::None(const PreparedJoin& join) {
  return {.values = Batch::Empty(KeyTypes(join)), .description = "none"};
}

std::string HotKeys::Save() const {
  ByteWriter out;
  out.PutArray(spread);
  out.Put(cells);
  out.PutString(description);
  out.Append(Block::Encode(values).view());
  return std::string(out.view());
}

HotKeys HotKeys::Load(const PreparedJoin& join, std::string_view bytes) {
  ByteReader in(bytes);
  HotKeys hot{.spread = in.GetArray<Side>(),
              .cells = in.Get<uint32_t>(),
              .description = std::string(in.GetString())};
  hot.values = Block::Decode(Buffer::CopyOf(in.rest()), KeyTypes(join));
  return hot;
}

}  // namespace riffle
