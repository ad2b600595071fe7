#include <arrow/type.h>
#include <fmt/ranges.h>

#include "sql/parser/grammar.h"
#include "sql/parser/parser.h"
#include "sql/table_ast.h"

namespace riffle::sql {
namespace {

using Form = decltype(ast::Statement::form);

constexpr std::string_view kOtherDatabase =
    "a database other than default (use another --warehouse)";

std::string ParseFullName(Tokens& in) { return fmt::to_string(fmt::join(in.DottedName(), ".")); }

/// USING format OPTIONS (key [=] value, ...)
void ParseStorage(Tokens& in, ast::Storage& storage) {
  if (in.AcceptAny({"using", "stored as"})) storage.format = Lower(in.Name());
  if (!in.Accept("options")) return;
  for (const auto& [key, value] : ParseOptions(in)) {
    (SameName(key, "path") ? storage.path : storage.options[key]) = value;
  }
}

ast::CreateView ParseCreateView(Tokens& in, bool is_global, bool replaces) {
  const Place first = in.Here();
  ast::CreateView create{{(is_global ? "global_temp." : "") + in.Name()}, {}, replaces};
  if (in.Is("using", in.Is("(") ? in.ClosingOf(0) + 1 : 0)) {
    ast::Storage files;
    if (in.Accept("(")) {
      const Place columns = in.Here();
      in.List([&] {
        in.Name();
        return in.Type();
      });
      files.options["schema"] = in.Since(columns).text();
      in.Expect(")");
    }
    ParseStorage(in, files);
    if (files.path.empty()) FailAt(in.Since(first), "a view of files needs OPTIONS (path '...')");
    create.files = files;
    return create;
  }
  if (in.Is("(")) create.view.columns = in.NameList();
  if (in.Accept("comment")) in.String();
  in.Expect("as");
  create.view.query = ParseQuery(in);
  return create;
}

std::vector<ast::CreateFunction::Parameter> ParseParameters(Tokens& in) {
  in.Expect("(");
  if (in.Accept(")")) return {};
  auto parameters = in.List([&] {
    ast::CreateFunction::Parameter parameter{in.Name(), in.Type()};
    if (in.Accept("default")) parameter.fallback = ParseTerm(in);
    if (in.Accept("comment")) in.String();
    return parameter;
  });
  in.Expect(")");
  return parameters;
}

ast::CreateFunction ParseCreateFunction(Tokens& in, bool replaces) {
  ast::CreateFunction create{.replaces = replaces, .if_absent = in.Accept("if not exists")};
  create.name = Lower(in.Name());
  if (in.Is("as")) in.Unsupported("a function from a Java class");
  create.parameters = ParseParameters(in);
  const bool gives_table = in.Accept("returns table");
  if (gives_table && in.Is("(")) {
    arrow::FieldVector fields;
    for (const auto& [name, type, fallback] : ParseParameters(in)) {
      fields.push_back(arrow::field(name, type));
    }
    create.columns = arrow::schema(fields);
  }
  if (!gives_table && in.Accept("returns")) create.type = in.Type();
  while (!in.Accept("return")) {
    if (in.Accept("comment")) {
      in.String();
    } else if (!in.AcceptAny({"language sql", "deterministic", "not deterministic", "contains sql",
                              "reads sql data", "called on null input"})) {
      in.Unexpected("RETURN");
    }
  }
  if (gives_table) {
    create.table = ParseQuery(in);
  } else if (IsQuery(in)) {
    const ast::QueryPtr query = ParseQuery(in);
    create.value = Finish({.kind = ast::Term::kScalarQuery, .place = query->place, .query = query});
  } else {
    create.value = ParseTerm(in);
  }
  return create;
}

Form ParseCreate(Tokens& in) {
  const bool replaces = in.Accept("or replace");
  const bool is_global = in.Accept("global");
  if (!in.AcceptAny({"temporary", "temp"})) {
    if (!is_global && in.IsAny({"table", "external", "view"})) {
      return ParseCreateSaved(in, replaces);
    }
    if (in.Is("function")) in.Unsupported("a function that outlives the job (add TEMPORARY)");
    if (in.IsAny({"database", "schema"})) in.Unsupported(kOtherDatabase);
    in.Unsupported("CREATE " + Upper(in.Peek().text));
  }
  if (!is_global && in.Accept("function")) return ParseCreateFunction(in, replaces);
  in.Expect("view");
  return ParseCreateView(in, is_global, replaces);
}

ast::Cache ParseCache(Tokens& in) {
  ast::Cache cache{.lazy = in.Accept("lazy")};
  in.Expect("table");
  cache.table.name = ParseFullName(in);
  ast::Storage ignored;  // Its one option is a storage level; the budget decides that.
  ParseStorage(in, ignored);
  if (in.Accept("as") || IsQuery(in)) cache.table.query = ParseQuery(in);
  return cache;
}

ast::Forget ParseForget(Tokens& in, ast::Forget::What what) {
  const bool if_present = in.Accept("if exists");
  return {what, ParseFullName(in), if_present};
}

ast::Forget ParseDrop(Tokens& in) {
  if (!in.AcceptAny({"function", "temporary function", "temp function"})) {
    in.Unsupported("DROP " + Upper(in.Peek().text));
  }
  return ParseForget(in, ast::Forget::kFunction);
}

ast::Set ParseSet(Tokens& in) {
  if (in.Accept("time zone")) return {"spark.sql.session.timeZone", in.String()};
  if (in.IsAny({"var", "variable"}) && in.IsName(1)) in.Unsupported("SET VARIABLE");
  ast::Set set{in.Accept("- v") ? "" : in.TextUntil("=")};
  if (in.Accept("=")) set.value = in.TextUntil(";");
  return set;
}

Form ParseDescribe(Tokens& in) {
  if (in.Accept("function")) {
    in.Accept("extended");
    return ast::DescribeFunction{Lower(in.Next().text)};
  }
  if (in.Accept("query") || (IsQuery(in) && !in.Is("table"))) return ast::Describe{ParseQuery(in)};
  return ParseDescribeTable(in);
}

ast::Show ParseShow(Tokens& in) {
  using enum ast::Show::What;
  if (in.AcceptAny({"columns in", "columns from"})) {
    return {.what = kColumns, .table = SelectAllOf(ParseTableName(in))};
  }
  ast::Show show{kFunctions};
  if (in.Accept("tables")) {
    show.what = kTables;
  } else if (in.Accept("views")) {
    show.what = kViews;
  } else if (in.AcceptAny({"databases", "schemas", "namespaces"})) {
    show.what = kDatabases;
  } else if (in.Accept("user functions")) {
    show.what = kUserFunctions;
  } else if (in.Accept("system functions")) {
    show.what = kSystemFunctions;
  } else if (!in.AcceptAny({"functions", "all functions"})) {
    in.Unsupported("SHOW " + Upper(in.Peek().text));
  }
  if (in.AcceptAny({"in", "from"}) && !in.AcceptAny({"global_temp", "default"})) {
    in.Unsupported(kOtherDatabase);
  }
  if (in.Accept("like") || in.Peek().kind == Token::kString || in.IsName()) {
    show.pattern = in.IsName() ? in.Name() : in.String();
  }
  return show;
}

Form ParseInsert(Tokens& in, std::vector<ast::NamedQuery> with) {
  if (!in.AcceptAny({"overwrite directory", "overwrite local directory"})) {
    return ParseInsertInto(in, std::move(with));
  }
  const Place first = in.Here();
  ast::InsertDirectory insert;
  if (in.Peek().kind == Token::kString) insert.target.path = in.String();
  if (in.Is("row format")) in.Unsupported("ROW FORMAT (write USING csv)");
  ParseStorage(in, insert.target);
  if (insert.target.path.empty()) FailAt(first, "INSERT OVERWRITE DIRECTORY needs a path");
  insert.query = WithCommonTables(std::move(with), ParseQuery(in));
  return insert;
}

/// Whether WITH ... INSERT follows.
bool IsInsertAfterWith(const Tokens& in) {
  if (!in.Is("with")) return false;
  for (size_t ahead = 1; in.Peek(ahead).kind != Token::kEnd && !in.Is(";", ahead); ++ahead) {
    if (!in.Is("(", ahead)) continue;
    ahead = in.ClosingOf(ahead);
    if (!in.IsAny({",", "as", "("}, ahead + 1)) return in.Is("insert", ahead + 1);
  }
  return false;
}

/// The query whose rows a statement writes; null if there is none.
ast::QueryPtr QueryOf(const Form& form) {
  if (const auto* insert = std::get_if<ast::InsertDirectory>(&form)) return insert->query;
  const auto* table = std::get_if<ast::TableStatementPtr>(&form);
  if (table == nullptr) return nullptr;
  const auto* insert = std::get_if<ast::Insert>(&(*table)->form);
  return insert != nullptr ? insert->query : std::get<ast::CreateTable>((*table)->form).query;
}

ast::Explain ParseExplain(Tokens& in) {
  const bool analyzes = in.Accept("analyze");
  in.AcceptAny({"extended", "formatted", "cost", "logical"});
  const Place first = in.Here();
  const ast::QueryPtr query = in.Accept("insert")   ? QueryOf(ParseInsert(in, {}))
                              : in.Accept("create") ? QueryOf(ParseCreate(in))
                                                    : ParseQuery(in);
  if (!query) FailAt(first, "this has no query to explain");
  return {query, analyzes};
}

template <class Parse>
auto ParseWhole(Script script, const Parse& parse) {
  Tokens in(std::make_shared<Script>(std::move(script)));
  auto whole = parse(in);
  if (in.Peek().kind != Token::kEnd) in.Unexpected("the end");
  return whole;
}

Form ParseForm(Tokens& in) {
  if (ast::TableStatementPtr statement = ParseTableStatement(in)) return statement;
  if (in.Accept("create")) return ParseCreate(in);
  if (in.Accept("cache")) return ParseCache(in);
  if (in.Accept("uncache table")) return ParseForget(in, ast::Forget::kCache);
  if (in.Accept("clear cache")) return ast::Forget{ast::Forget::kAllCaches};
  if (in.Accept("refresh")) return ast::Forget{ast::Forget::kFileLists, in.TextUntil(";")};
  if (in.Accept("reset")) return ast::Forget{ast::Forget::kSetting, in.TextUntil(";")};
  if (in.Accept("drop")) return ParseDrop(in);
  if (in.Accept("set")) return ParseSet(in);
  if (in.AcceptAny({"describe", "desc"})) return ParseDescribe(in);
  if (in.Accept("show")) return ParseShow(in);
  if (in.Is("insert") || IsInsertAfterWith(in)) {
    std::vector<ast::NamedQuery> with = ParseWith(in);
    in.Expect("insert");
    return ParseInsert(in, std::move(with));
  }
  if (in.Accept("explain")) return ParseExplain(in);
  if (in.Accept("use")) {
    in.AcceptAny({"database", "schema", "namespace"});
    if (!in.Accept("default")) in.Unsupported(kOtherDatabase);
    return ast::Forget{.what = ast::Forget::kCache, .if_present = true};  // Does nothing.
  }
  if (in.IsAny({"update", "delete", "merge", "alter", "declare", "analyze", "load", "add", "begin",
                "execute", "call", "grant"})) {
    in.Unsupported(Upper(in.Peek().text));
  }
  return ParseQuery(in);
}

}  // namespace

std::string ParseOptionName(Tokens& in) {
  return in.Peek().kind == Token::kString ? in.Next().text : ParseFullName(in);
}

FormatSettings ParseOptions(Tokens& in) {
  FormatSettings options;
  in.Expect("(");
  do {
    std::string& value = options[ParseOptionName(in)];
    in.Accept("=");
    if (in.Peek().kind == Token::kSymbol) in.Unexpected("a value");
    value = in.Peek().kind == Token::kString ? in.String() : in.Next().text;
  } while (in.Accept(","));
  in.Expect(")");
  return options;
}

ast::QueryPtr ParseOneQuery(Script script) { return ParseWhole(std::move(script), ParseQuery); }
ast::TermPtr ParseOneTerm(Script script) { return ParseWhole(std::move(script), ParseTerm); }

std::vector<ast::Statement> Parse(Script script) {
  Tokens in(std::make_shared<Script>(std::move(script)));
  std::vector<ast::Statement> statements;
  while (in.Peek().kind != Token::kEnd) {
    if (in.Accept(";")) continue;
    const Place first = in.Here();
    Form form = ParseForm(in);
    statements.push_back({in.Since(first), std::move(form)});
    if (in.Peek().kind != Token::kEnd && !in.Is(";")) in.Unexpected("the end of the statement");
  }
  return statements;
}

bool IsComplete(std::string_view text) {
  const std::vector<Token> tokens = Tokenize(text);
  if (tokens.size() == 1) return true;
  const Token& last = tokens[tokens.size() - 2];
  return last.kind == Token::kSymbol && last.text == ";";
}

}  // namespace riffle::sql
