#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace riffle::optimizer {

/// A column, by a number that no other column of the query has.
using Id = int;
using Ids = std::vector<Id>;

/// Ids in rising order, each once.
using IdSet = std::vector<Id>;

inline IdSet SetOf(Ids ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

inline bool Has(const IdSet& set, Id id) { return std::ranges::binary_search(set, id); }

inline bool Within(const Ids& ids, const IdSet& set) {
  return std::ranges::all_of(ids, [&](Id id) { return Has(set, id); });
}

inline bool Touches(const Ids& ids, const IdSet& set) {
  return std::ranges::any_of(ids, [&](Id id) { return Has(set, id); });
}

inline IdSet Plus(const IdSet& a, const IdSet& b) {
  IdSet both;
  both.reserve(a.size() + b.size());
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

inline IdSet Minus(IdSet a, const IdSet& b) {
  std::erase_if(a, [&](Id id) { return Has(b, id); });
  return a;
}

inline IdSet Common(IdSet a, const IdSet& b) {
  std::erase_if(a, [&](Id id) { return !Has(b, id); });
  return a;
}

/// The place of `id` in a list; its length if it is not there.
inline size_t PlaceOf(const Ids& ids, Id id) { return std::ranges::find(ids, id) - ids.begin(); }

template <class T>
std::vector<T> Concat(std::vector<T> first, const std::vector<T>& second) {
  first.append_range(second);
  return first;
}

}  // namespace riffle::optimizer
