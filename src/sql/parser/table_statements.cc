// The statements about saved tables and views.

#include <charconv>

#include "sql/parser/grammar.h"
#include "sql/table_ast.h"

namespace riffle::sql {
namespace {

using Form = decltype(ast::TableStatement::form);
using Columns = std::vector<SavedTable::Column>;

ast::TableStatementPtr About(ast::RelationPtr table, Form form) {
  return std::make_shared<ast::TableStatement>(std::move(table), std::move(form));
}

SavedTable::Column ParseColumn(Tokens& in, bool needs_type) {
  SavedTable::Column column{in.Name()};
  if (needs_type || !in.IsAny({",", ")", "comment"})) column.type = in.Type();
  while (true) {
    if (in.IsAny({"generated", "primary key", "references", "unique", "check", "collate"})) {
      in.Unsupported(Upper(in.Peek().text) + " on a column");
    }
    if (in.Accept("comment")) {
      column.comment = in.String();
    } else if (in.Accept("default")) {
      const Place first = in.Here();
      ParseValue(in);
      column.fallback = in.Since(first).text();
    } else if (!in.Accept("not null")) {  // Spark does not hold files to it either.
      return column;
    }
  }
}

Columns ParseColumns(Tokens& in, bool need_types) {
  in.Expect("(");
  Columns columns = in.List([&] { return ParseColumn(in, need_types); });
  in.Expect(")");
  return columns;
}

void ParsePartitionColumns(Tokens& in, SavedTable& table) {
  for (size_t ahead = 1; ahead < in.ClosingOf(0); ++ahead) {
    if (in.Is("(", ahead + 1) && in.IsAny({"(", ","}, ahead - 1) && in.IsName(ahead)) {
      in.Unsupported("partitioning by a function (add a column for its value)");
    }
  }
  for (SavedTable::Column& column : ParseColumns(in, /*need_types=*/false)) {
    table.partitioned_by.push_back(column.name);
    if (column.type) table.columns.push_back(std::move(column));
  }
}

Buckets ParseBuckets(Tokens& in) {
  Buckets buckets{.columns = in.NameList()};
  if (in.Accept("sorted by")) {
    in.Expect("(");
    buckets.sorted_by = in.List([&] {
      std::string name = in.Name();
      if (in.Is("desc")) in.Unsupported("DESC within buckets");
      in.Accept("asc");
      return name;
    });
    in.Expect(")");
  }
  in.Expect("into");
  const std::string& digits = in.Peek().text;
  if (in.Peek().kind != Token::kNumber ||
      *std::from_chars(digits.data(), digits.data() + digits.size(), buckets.count).ptr != '\0') {
    in.Unexpected("the number of buckets");
  }
  in.Next();
  in.Expect("buckets");
  return buckets;
}

void ParseClauses(Tokens& in, SavedTable& table) {
  while (true) {
    if (in.IsAny({"row format", "stored by", "skewed by", "cluster by"})) {
      in.Unsupported(Upper(in.Peek().text + ' ' + in.Peek(1).text));
    }
    if (in.AcceptAny({"using", "stored as"})) {
      table.format = Lower(in.Name());
    } else if (in.Accept("options")) {
      for (const auto& [key, value] : ParseOptions(in)) {
        if (SameName(key, "path")) table.kind = SavedTable::kExternal;
        (SameName(key, "path") ? table.location : table.options[key]) = value;
      }
    } else if (in.Accept("partitioned by")) {
      ParsePartitionColumns(in, table);
    } else if (in.Accept("clustered by")) {
      table.buckets = ParseBuckets(in);
    } else if (in.Accept("location")) {
      table.kind = SavedTable::kExternal;
      table.location = in.String();
    } else if (in.Accept("comment")) {
      table.comment = in.String();
    } else if (in.Accept("tblproperties")) {
      table.properties = ParseOptions(in);
    } else {
      return;
    }
  }
}

ast::Partition ParsePartition(Tokens& in) {
  if (!in.Accept("partition (")) return {};
  ast::Partition partition = in.List([&] {
    std::string column = in.Name();
    return std::pair(std::move(column), in.Accept("=") ? ParseValue(in) : nullptr);
  });
  in.Expect(")");
  return partition;
}

Form ParseAlteration(Tokens& in) {
  if (in.Accept("rename to")) return ast::RenameTable{ParseTableName(in)};
  if (in.AcceptAny({"add columns", "add column"})) {
    return ast::AddColumns{in.Is("(") ? ParseColumns(in, /*need_types=*/true) : in.List([&] {
      return ParseColumn(in, /*needs_type=*/true);
    })};
  }
  if (in.Accept("recover partitions")) return ast::Relist{};
  if (in.IsAny({"add partition", "add if not exists partition"})) {
    in.AcceptAny({"add if not exists", "add"});
    while (in.Is("partition (")) ParsePartition(in);
    if (in.Is("location")) in.Unsupported("a partition outside its table's folder");
    return ast::Relist{};
  }
  if (in.IsAny({"drop partition", "drop if exists partition"})) {
    in.AcceptAny({"drop if exists", "drop"});
    ast::Truncate truncate{in.List([&] {
      if (!in.Is("partition (")) in.Unexpected("PARTITION (...)");
      return ParsePartition(in);
    })};
    in.Accept("purge");
    return truncate;
  }
  ast::SetProperties set;
  if (in.Accept("set tblproperties")) {
    for (const auto& [key, value] : ParseOptions(in)) set.properties[key] = value;
    return set;
  }
  if (!in.Accept("unset tblproperties")) {
    in.Unsupported(Upper(fmt::format("alter ... {} {}", in.Peek().text, in.Peek(1).text)));
  }
  in.Accept("if exists");
  in.Expect("(");
  for (const std::string& key : in.List([&] { return ParseOptionName(in); })) set.properties[key];
  in.Expect(")");
  return set;
}

}  // namespace

ast::TableStatementPtr ParseCreateSaved(Tokens& in, bool replaces) {
  const bool is_external = in.Accept("external");
  const bool is_view = !is_external && in.Accept("view");
  if (!is_view) in.Expect("table");
  const Place first = in.Here();
  ast::CreateTable create{.replaces = replaces, .if_absent = in.Accept("if not exists")};
  if (replaces && create.if_absent) FailAt(first, "write OR REPLACE or IF NOT EXISTS, not both");
  ast::RelationPtr name = ParseTableName(in);
  SavedTable& table = create.table;
  if (in.Is("(") && !IsQuery(in)) table.columns = ParseColumns(in, /*need_types=*/!is_view);
  if (is_view) {
    table.kind = SavedTable::kView;
    if (in.Accept("comment")) table.comment = in.String();
    if (in.Accept("tblproperties")) table.properties = ParseOptions(in);
    in.Expect("as");
    create.query = ParseQuery(in);
    table.query = create.query->place.text();
    return About(std::move(name), std::move(create));
  }
  if (table.columns.empty() && in.Accept("like")) create.like = ParseTableName(in);
  ParseClauses(in, table);
  if (is_external && table.kind != SavedTable::kExternal) {
    FailAt(name->place, "an external table needs a LOCATION");
  }
  if (!create.like && (in.Accept("as") || IsQuery(in))) {
    if (!table.columns.empty()) {
      FailAt(name->place,
             "a table that is made of a query takes its columns from it: leave them "
             "out, or create the table and then INSERT INTO it");
    }
    create.query = ParseQuery(in);
  }
  return About(std::move(name), std::move(create));
}

ast::TableStatementPtr ParseInsertInto(Tokens& in, std::vector<ast::NamedQuery> with) {
  ast::Insert insert{.overwrites = in.Accept("overwrite")};
  if (!insert.overwrites) in.Expect("into");
  in.Accept("table");
  ast::RelationPtr name = ParseTableName(in);
  insert.partition = ParsePartition(in);
  if (in.IsAny({"if not exists", "replace where"})) {
    in.Unsupported(in.Is("if") ? "INSERT ... IF NOT EXISTS" : "INSERT ... REPLACE WHERE");
  }
  insert.by_name = in.Accept("by name");
  if (!insert.by_name && in.Is("(") && !IsQuery(in) && !IsQuery(in, 1)) {
    insert.columns = in.NameList();
  }
  insert.query = WithCommonTables(std::move(with), ParseQuery(in));
  return About(std::move(name), std::move(insert));
}

ast::TableStatementPtr ParseTableStatement(Tokens& in) {
  using enum ast::Inspect::What;
  if (in.AcceptAny({"alter table", "alter view"})) {
    ast::RelationPtr name = ParseTableName(in);
    return About(std::move(name), ParseAlteration(in));
  }
  if (in.IsAny({"drop table", "drop view"})) {
    const bool is_view = in.Is("drop view");
    in.AcceptAny({"drop table", "drop view"});
    const ast::Drop drop{is_view, in.Accept("if exists")};
    ast::RelationPtr name = ParseTableName(in);
    in.Accept("purge");
    return About(std::move(name), drop);
  }
  if (in.Accept("truncate")) {
    in.Accept("table");
    ast::RelationPtr name = ParseTableName(in);
    return About(std::move(name), ast::Truncate{{ParsePartition(in)}});
  }
  if (in.AcceptAny({"msck repair table", "repair table", "analyze table"})) {
    ast::RelationPtr name = ParseTableName(in);
    in.TextUntil(";");
    return About(std::move(name), ast::Relist{});
  }
  for (const auto& [phrase, what] :
       {std::pair("show partitions", kPartitions), std::pair("show create table", kCreateStatement),
        std::pair("show tblproperties", kProperties)}) {
    if (!in.Accept(phrase)) continue;
    ast::RelationPtr name = ParseTableName(in);
    return About(std::move(name),
                 ast::Inspect{what, what == kPartitions ? ParsePartition(in) : ast::Partition()});
  }
  return nullptr;
}

ast::TableStatementPtr ParseDescribeTable(Tokens& in) {
  in.Accept("table");
  const bool is_extended = in.AcceptAny({"extended", "formatted"});
  return About(ParseTableName(in),
               ast::Inspect{is_extended ? ast::Inspect::kDetails : ast::Inspect::kColumns});
}

}  // namespace riffle::sql
