#include <arrow/type.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "expr/nested/generator_function.h"
#include "expr/nested/nested_families.h"
#include "expr/nested/nested_types.h"
#include "expr/types.h"

namespace riffle {
namespace {

GeneratorCall Generating(const ExprPtr& argument, GeneratorFunction function) {
  arrow::FieldVector fields;
  if (function.with_position) fields.push_back(arrow::field("pos", arrow::int32()));
  if (function.form == GeneratorFunction::kElements) {
    fields.push_back(arrow::field("col", ElementOf(argument->type)));
  } else if (IsMap(argument->type)) {
    fields.push_back(arrow::field("key", KeyOf(argument->type)));
    fields.push_back(arrow::field("value", ValueOf(argument->type)));
  } else if (function.form == GeneratorFunction::kMembers) {
    for (const auto& member : StorageOf(*ElementOf(argument->type)).fields()) {
      fields.push_back(arrow::field(member->name(), member->type()));
    }
  }
  return {.args = {argument},
          .schema = arrow::schema(fields),
          .function = std::make_shared<GeneratorFunction>(function)};
}

GeneratorCall Explode(Request& call) {
  const bool is_map = IsMap(call.type(0));
  if (!is_map && !IsArray(call.type(0))) call.Reject(0, "an array or a map");
  return Generating(call.args[0],
                    {is_map ? GeneratorFunction::kMembers : GeneratorFunction::kElements,
                     call.name.starts_with("pos")});
}

GeneratorCall Inline(Request& call) {
  if (!IsStruct(RequireArray(call, 0))) call.Reject(0, "an array of structs");
  return Generating(call.args[0], {GeneratorFunction::kMembers});
}

GeneratorCall Stack(Request& call) {
  constexpr int32_t kMostRows = 100'000;
  if (!IsInteger(call.type(0))) call.Reject(0, "a whole number");
  const int32_t rows = call.ConstantInt(0).value_or(0);
  if (rows < 1 || rows > kMostRows) Fail("stack takes from 1 to {} rows, not {}", kMostRows, rows);
  const size_t columns = CeilDiv(std::ssize(call.args) - 1, rows);
  call.args.resize(1 + rows * columns, NullLiteral(arrow::null()));
  std::vector<Exprs> members(rows);
  for (size_t column = 0; column < columns; ++column) {
    TypePtr type = arrow::null();
    for (size_t i = 1 + column; i < call.args.size(); i += columns) {
      if (IsVoid(type)) type = call.type(i);
      if (IsVoid(call.type(i)) || SqlName(*call.type(i)) == SqlName(*type)) continue;
      call.Reject(i, fmt::format("{}, like the values above it", SqlName(*type)));
    }
    for (int32_t row = 0; row < rows; ++row) {
      members[row].push_back(TextLiteral(fmt::format("col{}", column)));
      members[row].push_back(CastTo(call.args[1 + row * columns + column], type));
    }
  }
  Exprs structs(rows);
  for (int32_t row = 0; row < rows; ++row) structs[row] = Call("named_struct", members[row]);
  return Generating(Call("array", structs), {GeneratorFunction::kMembers});
}

GeneratorCall JsonTuple(Request& call) {
  return Generating(Call("array", {Call("json_members", call.args)}),
                    {GeneratorFunction::kMembers});
}

GeneratorCall RepeatRow(Request& call) {
  call.Coerce(0, arrow::int64());
  return Generating(call.args[0], {GeneratorFunction::kRepeat});
}

struct Generator {
  const char* name;
  Function::Arity arity;
  GeneratorCall (*resolve)(Request&);
  const char* parameters;
  const char* meaning;
};

constexpr std::array<Generator, 9> kGenerators{{
    {"explode", {1}, Explode, "array or map", "A row for each element or entry."},
    {"explode_outer", {1}, Explode, "array or map", "As explode, with a row of NULLs for none."},
    {"posexplode", {1}, Explode, "array or map", "As explode, with the position from 0 first."},
    {"posexplode_outer",
     {1},
     Explode,
     "array or map",
     "As posexplode, with a row of NULLs for none."},
    {"inline", {1}, Inline, "array", "A row for each struct, with a column for each member."},
    {"inline_outer", {1}, Inline, "array", "As inline, with a row of NULLs for none."},
    {"stack", {2, kAnyNumber}, Stack, "rows, value...", "Lays the values out in that many rows."},
    {"json_tuple",
     {2, kAnyNumber},
     JsonTuple,
     "json, name...",
     "One row with the named members of a JSON object, as text."},
    {"repeat_row", {1}, RepeatRow, "", ""},
}};

const Generator* Find(const std::string& name) {
  const auto* found = std::ranges::find(kGenerators, name, &Generator::name);
  return found == kGenerators.end() ? nullptr : found;
}

}  // namespace

bool IsGeneratorFunction(const std::string& name) { return Find(name) != nullptr; }

GeneratorCall ResolveGenerator(const std::string& name, Exprs args, bool outer) {
  const Generator* generator = Find(name);
  if (generator == nullptr) Fail("{} is not a function that gives rows, as explode does", name);
  if (std::ssize(args) < generator->arity.least || std::ssize(args) > generator->arity.most) {
    Fail("{0} is called as {0}({1})", name, generator->parameters);
  }
  Request request{name, std::move(args)};
  GeneratorCall call = generator->resolve(request);
  call.name = name;
  call.outer = outer || name.ends_with("_outer");
  return call;
}

Family GeneratorFamily() {
  Family family{"Generators", {}, FunctionSummary::kGenerator};
  family.functions.reserve(kGenerators.size());
  for (const Generator& g : kGenerators) {
    family.functions.push_back({g.name, g.arity, g.parameters, g.meaning, nullptr});
  }
  return family;
}

}  // namespace riffle
