// GROUP BY, with ROLLUP, CUBE and GROUPING SETS spelt out as sets.

#include "sql/parser/grammar.h"

namespace riffle::sql {
namespace {

using Set = std::vector<int>;
using Sets = std::vector<Set>;

class GroupByParser {
 public:
  explicit GroupByParser(Tokens& in) : in_(in) {}

  ast::GroupBy Parse() {
    if (in_.Is("all") && !in_.IsAny({",", "(", "."}, 1)) {
      in_.Next();
      return {.all = true};
    }
    Sets sets = {{}};
    bool has_sets = false;
    do {
      const bool is_analytic = IsAnalytic();
      has_sets |= is_analytic;
      sets = Product(sets, is_analytic ? ParseAnalytic() : Sets{{AddKey()}});
    } while (in_.Accept(","));
    if (has_sets) return {false, keys_, sets};

    Sets singles;
    for (const int key : sets[0]) singles.push_back({key});
    if (in_.Accept("with rollup")) return {false, keys_, Rollup(singles)};
    if (in_.Accept("with cube")) return {false, keys_, Cube(singles)};
    if (!in_.Is("grouping sets")) return {false, keys_};
    sets = ParseAnalytic();
    return {false, keys_, sets};
  }

 private:
  bool IsAnalytic() const { return in_.IsAny({"rollup (", "cube (", "grouping sets"}); }

  int AddKey() {
    keys_.push_back(ParseTerm(in_));
    return static_cast<int>(keys_.size()) - 1;
  }

  /// A key, or several in parentheses.
  Set ParseSet() {
    if (!in_.Is("(") || !in_.IsAny({",", ")"}, in_.ClosingOf(0) + 1) || IsQuery(in_, 1)) {
      return {AddKey()};
    }
    in_.Expect("(");
    const Set set = in_.Is(")") ? Set{} : in_.List([&] { return AddKey(); });
    in_.Expect(")");
    return set;
  }

  Sets ParseAnalytic() {
    const Nesting nesting = in_.Nest();
    const std::string kind = in_.Next().text;
    in_.Expect(kind == "grouping" ? "sets (" : "(");
    Sets sets;
    do {
      std::ranges::move(kind == "grouping" && IsAnalytic() ? ParseAnalytic() : Sets{ParseSet()},
                        std::back_inserter(sets));
      CheckCount(sets.size());
    } while (in_.Accept(","));
    in_.Expect(")");
    return kind == "rollup" ? Rollup(sets) : kind == "cube" ? Cube(sets) : sets;
  }

  Sets Rollup(const Sets& levels) const {
    Sets sets = {{}};
    for (const Set& level : levels) sets.push_back(Product({sets.back()}, {level})[0]);
    return sets;
  }

  Sets Cube(const Sets& axes) const {
    Sets sets = {{}};
    for (const Set& axis : axes) sets = Product(sets, {axis, {}});
    return sets;
  }

  Sets Product(const Sets& firsts, const Sets& seconds) const {
    CheckCount(firsts.size() * seconds.size());
    Sets sets;
    for (const Set& first : firsts) {
      for (const Set& second : seconds) {
        std::ranges::copy(second, std::back_inserter(sets.emplace_back(first)));
      }
    }
    return sets;
  }

  void CheckCount(size_t count) const {
    if (count > kMostGroupingSets) {
      FailAt(in_.Since(first_), "GROUP BY has more than {} grouping sets", kMostGroupingSets);
    }
  }

  Tokens& in_;
  Place first_ = in_.Here();
  ast::Terms keys_;
};

}  // namespace

ast::GroupBy ParseGroupBy(Tokens& in) { return GroupByParser(in).Parse(); }

}  // namespace riffle::sql
