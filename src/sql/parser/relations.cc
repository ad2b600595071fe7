// The FROM clause.

#include "sql/parser/grammar.h"

namespace riffle::sql {
namespace {

using ast::Relation;
using ast::RelationPtr;

RelationPtr Finish(const Tokens& in, Relation relation) {
  relation.place = in.Since(relation.place);
  return std::make_shared<Relation>(std::move(relation));
}

RelationPtr WithAlias(Tokens& in, Relation relation) {
  relation.place = in.Since(relation.place);
  if (in.Accept("as") || IsAlias(in)) {
    relation.alias = in.Name();
    if (in.Is("(")) relation.column_aliases = in.NameList();
  }
  return std::make_shared<Relation>(std::move(relation));
}

ast::Terms ParseItemList(Tokens& in) {
  in.Expect("(");
  ast::Terms items = in.List([&] { return ParseItem(in); });
  in.Expect(")");
  return items;
}

RelationPtr ParsePivot(Tokens& in, const RelationPtr& input) {
  ast::Pivot pivot{input};
  in.Expect("(");
  pivot.aggregates = in.List([&] { return ParseItem(in); });
  in.Expect("for");
  pivot.columns = in.Is("(") ? ParseItemList(in) : ast::Terms{ParsePrimary(in)};
  in.Expect("in");
  pivot.values = ParseItemList(in);
  in.Expect(")");
  return WithAlias(in, {input->place, std::move(pivot)});
}

RelationPtr ParseUnpivot(Tokens& in, const RelationPtr& input) {
  ast::Unpivot unpivot{input, !in.Accept("exclude nulls") && in.Accept("include nulls")};
  in.Expect("(");
  unpivot.value_names = in.Is("(") ? in.NameList() : ast::Names{in.Name()};
  in.Expect("for");
  unpivot.label_name = in.Name();
  in.Expect("in");
  unpivot.sources = ParseItemList(in);
  in.Expect(")");
  return WithAlias(in, {input->place, std::move(unpivot)});
}

RelationPtr ParseLateralView(Tokens& in, const RelationPtr& input) {
  ast::LateralView view{.input = input, .outer = in.Accept("outer")};
  view.call = ParseCall(in);
  if (!in.Is("as") && IsAlias(in)) view.table = in.Name();
  if (in.Accept("as") || IsAlias(in)) view.columns = in.List([&] { return in.Name(); });
  return Finish(in, {input->place, std::move(view)});
}

ast::Sample ParseSample(Tokens& in, const RelationPtr& input) {
  in.Expect("(");
  if (in.Is("bucket")) in.Unsupported("TABLESAMPLE by BUCKET");
  ast::Sample sample{input, ParseValue(in), in.Accept("percent")};
  in.Expect(sample.is_percent ? ")" : "rows )");
  if (in.Accept("repeatable (")) {
    sample.seed = ParseValue(in);
    in.Expect(")");
  }
  return sample;
}

Relation ParseBareTable(Tokens& in) {
  const Place first = in.Here();
  if (in.Is("(") && IsQuery(in, 1)) return {first, ast::QueryTable{ParseQueryInParentheses(in)}};
  if (in.Accept("(")) {
    Relation inner = *ParseFrom(in);
    in.Expect(")");
    return inner;
  }
  if (in.IsName() && in.Is("(", 1) && !in.Is("identifier")) {
    return {first, ast::FunctionTable{ParseCall(in)}};
  }
  return *ParseTableName(in);
}

RelationPtr ParseTable(Tokens& in) {
  if (in.Is("values")) return ParseInlineTable(in);
  Relation table = ParseBareTable(in);
  if (in.IsAny({"version as of", "timestamp as of"})) in.Unsupported("time travel");
  if (in.Accept("tablesample")) {
    const auto* named = std::get_if<ast::NamedTable>(&table.form);
    const std::string name = named != nullptr && !named->name.empty() ? named->name.back() : "";
    table = {table.place, ParseSample(in, std::make_shared<Relation>(table)), name};
  }
  return WithAlias(in, std::move(table));
}

std::optional<JoinType> ParseJoinWords(Tokens& in) {
  using enum JoinType;
  if (in.AcceptAny({"join", "inner join"})) return kInner;
  if (in.Accept("cross join")) return kCross;
  if (in.AcceptAny({"left join", "left outer join"})) return kLeft;
  if (in.AcceptAny({"right join", "right outer join"})) return kRight;
  if (in.AcceptAny({"full join", "full outer join"})) return kFull;
  if (in.AcceptAny({"semi join", "left semi join"})) return kSemi;
  if (in.AcceptAny({"anti join", "left anti join"})) return kAnti;
  return std::nullopt;
}

/// Null if no join follows.
RelationPtr ParseJoin(Tokens& in, const RelationPtr& left) {
  const Place first = in.Here();
  ast::Join join{.left = left, .type = JoinType::kCross};
  const bool is_comma = in.Accept(",");
  if (!is_comma) {
    join.natural = in.Accept("natural");
    const std::optional<JoinType> type = ParseJoinWords(in);
    if (!type && join.natural) in.Unexpected("JOIN");
    if (!type) return nullptr;
    join.type = *type;
  }
  join.lateral = in.Accept("lateral");
  join.right = ParseTable(in);
  if (!is_comma && !join.natural) {
    if (in.Accept("on")) {
      join.on = ParseTerm(in);
    } else if (in.Accept("using")) {
      join.using_columns = in.NameList();
    }
  }
  return Finish(in, {first, std::move(join)});
}

}  // namespace

RelationPtr ParseTableName(Tokens& in) {
  const Place first = in.Here();
  if (in.Peek().kind == Token::kString) return Finish(in, {first, ast::FileTable{in.Next().text}});
  ast::NamedTable table;
  if (in.Accept("identifier (")) {
    table.computed_name = ParseTerm(in);
    in.Expect(")");
  } else if (in.IsName() && !in.IsAny({"where", "select", "group by", "order by"})) {
    table.name = in.DottedName();
  } else {
    in.Unexpected("a table");
  }
  return Finish(in, {first, std::move(table)});
}

RelationPtr ParseInlineTable(Tokens& in) {
  const Place first = in.Here();
  in.Expect("values");
  return WithAlias(in, {first, ast::InlineTable{ParseTerms(in)}});
}

RelationPtr ParseFrom(Tokens& in) {
  const Nesting nesting = in.Nest();
  in.Accept("lateral");
  RelationPtr table = ParseTable(in);
  for (int steps = 0; steps < kDeepestNesting; ++steps) {
    if (in.Accept("lateral view")) {
      table = ParseLateralView(in, table);
    } else if (in.Accept("pivot")) {
      table = ParsePivot(in, table);
    } else if (in.Accept("unpivot")) {
      table = ParseUnpivot(in, table);
    } else if (RelationPtr joined = ParseJoin(in, table)) {
      table = std::move(joined);
    } else {
      return table;
    }
  }
  FailAt(in.Here(), "FROM joins more than {} tables", kDeepestNesting);
}

}  // namespace riffle::sql
