#include "sql/warehouse/catalog_file.h"

#include <arrow/type.h>
#include <boost/json.hpp>

#include "base/error.h"
#include "columns/type_parser.h"
#include "io/field_text.h"

namespace riffle::sql {
namespace {

namespace json = boost::json;

constexpr int64_t kFormatVersion = 1;
constexpr std::array<std::string_view, 3> kKindNames = {"managed", "external", "view"};

// Each of these lists the members that are stored as they are, for reading and writing alike.

void MembersOf(auto& column, const auto& visit, const SavedTable::Column* /*tag*/) {
  visit("name", column.name);
  visit("comment", column.comment);
  visit("default", column.fallback);
  visit("source", column.source);
}

void MembersOf(auto& table, const auto& visit, const SavedTable* /*tag*/) {
  visit("id", table.id);
  visit("format", table.format);
  visit("options", table.options);
  visit("location", table.location);
  visit("partitioned_by", table.partitioned_by);
  visit("buckets", table.buckets.count);
  visit("clustered_by", table.buckets.columns);
  visit("sorted_by", table.buckets.sorted_by);
  visit("query", table.query);
  visit("comment", table.comment);
  visit("properties", table.properties);
}

void MembersOf(auto& catalog, const auto& visit, const CatalogFile* /*tag*/) {
  visit("changes", catalog.changes);
  visit("awaits", catalog.awaits);
}

template <class Whole>
json::object ObjectOf(const Whole& whole, json::object object) {
  const auto put = [&]<class Member>(const char* name, const Member& member) {
    if (member != Member()) object[name] = json::value_from(member);
  };
  MembersOf(whole, put, &whole);
  return object;
}

template <class Member>
Member Get(const json::value& whole, const char* name) {
  const json::value* value = whole.is_object() ? whole.get_object().if_contains(name) : nullptr;
  if (value == nullptr) Fail("\"{}\" is missing", name);
  auto member = json::try_value_to<Member>(*value);
  if (!member) Fail("\"{}\" has the wrong type", name);
  return std::move(*member);
}

template <class Whole>
Whole FromObject(const json::value& value) {
  Whole whole;
  const auto take = [&]<class Member>(const char* name, Member& member) {
    if (value.is_object() && value.get_object().contains(name)) member = Get<Member>(value, name);
  };
  MembersOf(whole, take, &whole);
  return whole;
}

bool SqlSpells(const TypePtr& type) {
  try {
    return ParseType(SqlName(*type))->Equals(type);
  } catch (const Error&) {
    return false;
  }
}

json::object EncodeColumn(const SavedTable::Column& column) {
  json::object object = ObjectOf(column, {{"name", column.name}, {"type", SqlName(*column.type)}});
  if (!SqlSpells(column.type)) object["arrow"] = EncodeField(arrow::field("", column.type));
  return object;
}

SavedTable::Column DecodeColumn(const json::value& value) {
  auto column = FromObject<SavedTable::Column>(value);
  const auto type = Get<std::string>(value, "type");
  column.type = value.get_object().contains("arrow")
                    ? DecodeField(Get<std::string>(value, "arrow"))->type()
                    : ParseType(type);
  return column;
}

SavedTable DecodeTable(const std::string& name, const json::value& value) {
  auto table = FromObject<SavedTable>(value);
  const auto* kind = std::ranges::find(kKindNames, Get<std::string>(value, "kind"));
  if (kind == kKindNames.end()) Fail("its kind is unknown");
  table.kind = static_cast<SavedTable::Kind>(kind - kKindNames.begin());
  for (const json::value& column : Get<json::array>(value, "columns")) {
    table.columns.push_back(DecodeColumn(column));
  }
  CheckSavedName(table.id);
  CheckSavedTable(name, table);
  return table;
}

}  // namespace

CatalogFile CatalogFile::Decode(std::string_view text, const std::string& file_name) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // Paths and names are any bytes.
  boost::system::error_code error;
  const json::value root = json::parse(text, error, {}, options);
  int64_t version = 0;
  std::string place;
  try {
    if (error) Fail("it is not JSON ({})", error.message());
    version = Get<int64_t>(root, "version");
    if (version < 1) Fail("there is no version {}", version);
    if (version == kFormatVersion) {
      auto catalog = FromObject<CatalogFile>(root);
      for (const auto& entry : Get<json::object>(root, "tables")) {
        const std::string name = entry.key();
        place = fmt::format("in the table \"{}\", ", name);
        catalog.tables[name] = DecodeTable(name, entry.value());
      }
      return catalog;
    }
  } catch (const Error& fault) {
    Fail("the catalog {} is damaged: {}{}", file_name, place, fault.what());
  }
  Fail("the catalog {} has format version {}, and this riffle reads only {}; use a newer riffle",
       file_name, version, kFormatVersion);
}

/// With a line for each table, for those who read or compare the file.
std::string CatalogFile::Encode() const {
  std::string text = json::serialize(ObjectOf(*this, {{"version", kFormatVersion}}));
  text.back() = ',';
  text += R"("tables":{)";
  for (const auto& [name, table] : tables) {
    json::array columns;
    for (const SavedTable::Column& column : table.columns) columns.push_back(EncodeColumn(column));
    json::object entry = ObjectOf(table, {{"kind", kKindNames[table.kind]}});
    entry["columns"] = std::move(columns);
    text += fmt::format("{}\n\"{}\":{}", name == tables.begin()->first ? "" : ",", name,
                        json::serialize(entry));
  }
  return text + "\n}}\n";
}

}  // namespace riffle::sql
