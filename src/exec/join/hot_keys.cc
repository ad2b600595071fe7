#include "exec/join/hot_keys.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "columns/take.h"
#include "columns/value_text.h"
#include "exec/join/local_join.h"
#include "shuffle/exchange.h"
#include "shuffle/sample.h"

namespace riffle {
namespace {

/// A key is hot from this share of one thread's work.
constexpr double kHotShare = 1.0 / 32;
constexpr int64_t kSamplesPerWorker = 2048;
constexpr int64_t kLeastSamples = 32 * kKiB;

struct Candidate {
  double Work(const JoinRules& rules) const {
    return rows[kLeft] + rows[kRight] + (rules.pairs ? rows[kLeft] * rows[kRight] : 0);
  }

  uint32_t sample_row;
  BySide<double> rows{};
};

Sample SampleKeys(RankContext& context, const JoinSpec& spec, Side side, const Source& source,
                  int64_t workers) {
  const auto by_hash = [&](const Sample& glance) {
    std::vector<uint8_t> bins;
    for (const uint64_t hash : JoinKeysIn(spec, side, glance.values).Hashes()) {
      bins.push_back(ScaleTo(hash, kSampleBins));
    }
    return bins;
  };
  Sample sample =
      SampleTable(context, source, spec.KeyColumns(side),
                  std::clamp(kSamplesPerWorker * workers, kLeastSamples, kMostSamples), by_hash);
  // From here on the two sides have the same types.
  const EqualityKeys keys = JoinKeysIn(spec, side, sample.values);
  std::ranges::transform(keys.columns, sample.values.columns.begin(), &KeyColumn::values);
  return sample;
}

EqualityKeys KeysInCommonTypes(const JoinSpec& spec, const Batch& values) {
  EqualityKeys keys{values.rows, {}};
  for (const JoinSpec::Key& key : spec.keys) {
    keys.columns.emplace_back(values.columns[keys.columns.size()], key.type);
  }
  return keys;
}

/// The keys of a joined sample, whose first `left_rows` rows are the left's, most work first.
std::vector<Candidate> ChooseHot(const JoinSpec& spec, const Sample& sample, int64_t left_rows,
                                 int64_t workers) {
  const JoinRules rules = JoinRules::Of(spec.type);
  const EqualityKeys keys = KeysInCommonTypes(spec, sample.values);
  const KeyTable table(keys);
  double total_work = 0;
  for (const double weight : sample.weights) total_work += weight;

  std::vector<Candidate> candidates;
  const PoolVector<Match> matches = table.Find(keys);
  for (uint32_t row = 0; row < matches.size(); ++row) {
    const Rows equal = table.rows().subspan(matches[row].begin, matches[row].count);
    if (equal.size() < 2 || equal[0] != row) continue;
    Candidate& candidate = candidates.emplace_back(row);
    for (const uint32_t other : equal) {
      // Any key is seen once by chance, which proves no more than one row.
      double& rows = candidate.rows[other < left_rows ? kLeft : kRight];
      rows += rows == 0 ? 1 : sample.weights[other];
    }
    total_work += candidate.Work(rules) - candidate.rows[kLeft] - candidate.rows[kRight];
  }
  std::erase_if(candidates, [&](const Candidate& key) {
    return key.Work(rules) < total_work / workers * kHotShare;
  });
  std::ranges::stable_sort(candidates, std::greater(),
                           [&](const Candidate& key) { return key.Work(rules); });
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
      parts.emplace_back(text.BytesAt(0).substr(0, kLongestValue));
    }
    names.push_back(fmt::format("{} ({} left and {} right rows)", fmt::join(parts, "/"),
                                count(hot[i].rows[kLeft]), count(hot[i].rows[kRight])));
  }
  if (hot.size() > kMostNamed) names.push_back(fmt::format("and {} more", hot.size() - kMostNamed));
  return hot.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

HotKeys HotKeys::Find(RankContext& context, const JoinSpec& spec,
                      const BySide<const Source*>& sources) {
  if (spec.keys.empty()) {
    const bool left_is_larger =
        TotalExtent(context, *sources[kLeft]).bytes >= TotalExtent(context, *sources[kRight]).bytes;
    return {{1, {}}, {left_is_larger ? kLeft : kRight}, "all rows, as there is no key"};
  }
  const int64_t workers = context.comm.size() * context.most_threads;
  const BySide<Sample> samples = {SampleKeys(context, spec, kLeft, *sources[kLeft], workers),
                                  SampleKeys(context, spec, kRight, *sources[kRight], workers)};
  const Sample joined = Sample::Join(samples);
  const std::vector<Candidate> hot = ChooseHot(spec, joined, samples[kLeft].values.rows, workers);

  std::vector<uint32_t> rows;
  std::vector<Side> spread;
  for (const Candidate& key : hot) {
    rows.push_back(key.sample_row);
    // Copying the left of a semi or anti join would repeat its rows.
    spread.push_back(JoinRules::Of(spec.type).pairs && key.rows[kRight] > key.rows[kLeft] ? kRight
                                                                                          : kLeft);
  }
  const Batch values = Take(joined.values, rows);
  ByteWriter out;
  out.PutArray(spread);
  out.PutString(Describe(spec, values, hot));
  out.Append(Block::Encode(values).view());

  const std::string decided = context.comm.Broadcast(out.view());
  ByteReader in(decided);
  HotKeys result{.spread = in.GetArray<Side>(), .description = std::string(in.GetString())};
  std::vector<ColumnType> types;
  types.reserve(spec.keys.size());
  for (const JoinSpec::Key& key : spec.keys) types.push_back(TypeOf(*key.type));
  result.keys = KeysInCommonTypes(spec, Block::Decode(Buffer::CopyOf(in.rest()), types));
  return result;
}

}  // namespace riffle
