// Puts a copy of a shared part in the place of each reader, where that is safe and cheaper.

#include <map>
#include <set>

#include "plan/optimizer/estimator.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/rules.h"

namespace riffle::optimizer {
namespace {

/// Keeps a chain of parts that each read the last twice from growing exponentially.
constexpr int kMaxCopiedSteps = 32;

/// Of storing a row and of reading it again, where scanning one costs 1.
constexpr double kStoreCost = 4;
constexpr double kRereadCost = 1;

bool IsBetterCopied(const Query& query, const Relation& body, int readers) {
  if (readers == 1) return true;
  if (!CanRepeat(body, kMaxCopiedSteps)) return false;
  const Estimator estimator(query);
  return (readers - 1) * estimator.Work(body) <=
         estimator.Rows(body) * (kStoreCost + readers * kRereadCost);
}

}  // namespace

void InlineShared(Query& query) {
  const std::vector<Shared*> parts = query.SharedParts();
  std::map<const Shared*, int> readers;
  const auto count = [&](const Relation& step) { ++readers[step.shared]; };
  ForEachStep(*query.root, count);
  for (const Shared* part : parts) ForEachStep(*part->body, count);

  std::set<const Shared*> copied;
  const auto expand = [&](const RelationPtr& step) {
    if (!copied.contains(step->shared)) return step;
    Renaming outward;
    for (size_t i = 0; i < step->made.size(); ++i) {
      outward[step->shared->columns[step->places[i]]] = step->made[i];
    }
    return query.Copy(step->shared->body, outward);
  };
  for (Shared* part : parts) {
    part->body = MapUpwards(part->body, expand);
    if (!part->is_pinned && IsBetterCopied(query, *part->body, readers[part])) copied.insert(part);
  }
  query.root = MapUpwards(query.root, expand);
}

}  // namespace riffle::optimizer
