// What a name means within a block.

#include <arrow/type.h>

#include "expr/call.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

/// An output of more terms is computed once, or a chain of aliases could double at each link.
constexpr int kMostTermsToRepeat = 50;

ExprPtr Member(const ExprPtr& whole, const std::string& name) {
  return Call(".", {whole, TextLiteral(name)});
}

/// A member of _metadata is its own column, by which a scan can skip files.
ExprPtr MemberOfMetadata(const ExprPtr& whole, const std::string& name) {
  for (int i = 0; IsCall(*whole, "named_struct") && i < whole->type->num_fields(); ++i) {
    if (SameName(whole->type->field(i)->name(), name)) return whole->args[i];
  }
  return Member(whole, name);
}

Visibles MembersOf(const ExprPtr& whole) {
  if (whole->type->id() != arrow::Type::STRUCT) {
    Fail("only a table or a STRUCT has members to list, not {}", SqlName(*whole->type));
  }
  Visibles members;
  for (const auto& field : whole->type->fields()) {
    members.push_back({"", field->name(), Member(whole, field->name())});
  }
  return members;
}

/// Removes a column, or a member from within one.
void Exclude(Visibles& columns, const ast::Names& name) {
  const auto [found, used] = Find(columns, name);
  if (found == nullptr) {
    std::vector<std::string> names;
    for (const Visible& column : columns) names.push_back(column.name);
    Fail("there is no column \"{}\" to leave out{}", Dotted(name), Suggest(name[0], names));
  }
  const auto column = columns.begin() + (found - columns.data());
  if (used == name.size()) {
    columns.erase(column);
    return;
  }
  Visibles members = MembersOf(column->value);
  Exclude(members, {name.begin() + used, name.end()});
  Exprs args;
  for (const Visible& member : members) {
    args.insert(args.end(), {TextLiteral(member.name), member.value});
  }
  column->value = Call("named_struct", std::move(args));
}

ExprPtr FirstUngrouped(const ExprPtr& value) {
  ExprPtr first;
  Visit(value, [&](const ExprPtr& part) {
    if (!first && part->kind == Expr::kColumn && part->index >= Block::kUngrouped) first = part;
  });
  return first;
}

}  // namespace

ExprPtr Block::WithKeys(const ExprPtr& value) const {
  return Rewrite(value, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind == Expr::kLiteral) return part;
    for (size_t key = 0; key < keys_.size(); ++key) {
      if (Same(*part, *keys_[key])) return ColumnRef(key, part->type);
    }
    return nullptr;
  });
}

bool Block::IsGrouped(const ExprPtr& value) const { return !FirstUngrouped(WithKeys(value)); }

ExprPtr Block::Settle(const ExprPtr& value) const {
  if (!is_grouped_) return value;
  ExprPtr settled = WithKeys(value);
  const ExprPtr loose = FirstUngrouped(settled);
  if (!loose) return settled;
  const auto column = std::ranges::find_if(
      table.columns, [&](const Visible& visible) { return Same(*visible.value, *loose); });
  Fail("{} is neither in GROUP BY nor inside an aggregate; any_value() picks one of its values",
       column == table.columns.end() ? "this" : fmt::format("column \"{}\"", column->name));
}

ExprPtr Block::FindOutput(const ast::Names& name) {
  const Clause current = clause;
  ExprPtr found;
  for (size_t i = 0; i < current.outputs.size(); ++i) {
    const Output& output = current.outputs[i];
    if (!SameName(output.name, name[0])) continue;
    if (!output.is_alias && current.precedence == kColumnsFirst) continue;
    clause = {current.name, current.outputs.first(i)};
    const Scope* const inner = std::exchange(context_.scope, &scope_);
    ExprPtr value = BindOnce(*output.term);
    context_.scope = inner;
    clause = current;
    int terms = 0;
    Visit(value, [&](const ExprPtr&) { ++terms; });
    if (terms > kMostTermsToRepeat) {
      value = ColumnRef(Keep({value})[0], value->type);
      Know(*output.term, value);
    }
    if (name.size() > 1 && TypeOf(*value->type).kind != ColumnType::kNested) continue;
    if (found && !Same(*found, *value)) {
      Fail("\"{}\" is ambiguous: several results have that name", name[0]);
    }
    found = value;
  }
  return found;
}

ExprPtr Block::Lookup(const ast::Names& name, size_t& used) {
  for (const Scope* scope = context_.scope; scope != nullptr; scope = scope->parent) {
    if (scope->columns == nullptr) continue;
    const bool is_own = scope == &scope_;
    used = 1;
    if (is_own && clause.precedence == kOutputsFirst) {
      if (ExprPtr output = FindOutput(name)) return output;
    }
    const Found found = Find(*scope->columns, name);
    if (is_own && (found.column == nullptr ||
                   (clause.precedence == kKeysFirst && !IsGrouped(found.column->value)))) {
      if (ExprPtr output = FindOutput(name)) return output;
    }
    if (found.column == nullptr) continue;
    used = found.used;
    const ExprPtr& value = found.column->value;
    if (scope->level == context_.level && scope->block == this) return value;
    ++context_.binding.outer_references;
    return SeenFromInside(scope->block == nullptr ? value : scope->block->Settle(value),
                          context_.level - scope->level);
  }
  return nullptr;
}

ExprPtr Block::BindName(const Term& term) {
  NoteName(context_.binding, term.names);
  size_t used = 0;
  ExprPtr value = Lookup(term.names, used);
  if (!value) {
    const std::string word = Lower(Dotted(term.names));
    if (word == "grouping__id") return BindGrouping({Term::kCall, term.place, "grouping_id"});
    if (word != "current_date" && word != "current_timestamp") FailUnknownName(term.names);
    return BindContextualCall({Term::kCall, term.place, word});
  }
  for (; used < term.names.size(); ++used) {
    const bool is_metadata = SameName(term.names[used - 1], kMetadata);
    value = (is_metadata ? MemberOfMetadata : Member)(value, term.names[used]);
  }
  return value;
}

void Block::FailUnknownName(const ast::Names& name) const {
  std::vector<std::string> known;
  std::vector<std::string> in_table;
  for (const Scope* scope = context_.scope; scope != nullptr; scope = scope->parent) {
    if (scope->columns == nullptr) continue;
    for (const Visible& column : *scope->columns) {
      if (column.implicit) continue;
      if (name.size() > 1 && SameName(column.table, name[0])) in_table.push_back(column.name);
      if (name.size() > 1 && !column.table.empty()) {
        known.push_back(column.table + '.' + column.name);
      } else if (!column.hidden) {
        known.push_back(column.name);
      }
    }
  }
  if (!in_table.empty()) {
    Fail("table \"{}\" has no column \"{}\"{}", name[0], name[1], Suggest(name[1], in_table));
  }
  for (const Output& output : clause.outputs) {
    if (output.is_alias) known.push_back(output.name);
  }
  Fail("there is no column \"{}\"{}", Dotted(name), Suggest(Dotted(name), known));
}

Visibles Block::ExpandStar(const Term& star) {
  Visibles columns = ColumnsOfTable(table.columns, star.names);
  if (columns.empty() && star.names.empty()) FailAt(star.place, "* needs a table; add FROM");
  if (columns.empty()) {
    columns = At(star.place, [&] {
      return MembersOf(BindName({Term::kName, star.place, "", {}, star.names}));
    });
  }
  for (Visible& column : columns) column.hidden = false;
  for (const ast::TermPtr& name : star.args) {
    At(name->place, [&] { Exclude(columns, name->names); });
  }
  return columns;
}

}  // namespace riffle::sql
