#include "io/hdf5/tables.h"

#include <set>

#include <fmt/ranges.h>

#include "base/error.h"
#include "io/hdf5/layouts.h"
#include "io/hdf5/write/column_arrays.h"

namespace riffle::hdf5 {
namespace {

constexpr int kDeepestGroup = 200;
constexpr std::string_view kAstropySuffix = ".__table_column_meta__";

using Layout = Table (*)(const Object&);

/// How a group is read if the program that wrote it has marked it as a table; otherwise null.
Layout LayoutOf(const Object& group) {
  if (group.Has(kVersionAttribute)) return RiffleTable;
  if (group.Has("pandas_type")) return PandasTable;
  const std::string encoding = group.Text("encoding-type").value_or("");
  if (encoding == "dataframe") return AnnDataTable;
  if (encoding == "categorical" || encoding.starts_with("nullable-")) return AnnDataColumn;
  return nullptr;
}

/// Whether its rows are compound, and not just complex numbers.
bool HoldsRecords(const Object& dataset) {
  const Lock lock;
  const Handle type(H5Dget_type(dataset.id()));
  if (H5Tget_class(*type) != H5T_COMPOUND || dataset.Shape().size() != 1) return false;
  return H5Tget_nmembers(*type) != 2 || H5Tget_member_index(*type, "r") != 0 ||
         H5Tget_member_index(*type, "i") != 1 || H5Tget_member_class(*type, 0) != H5T_FLOAT;
}

/// A column for each member of its records, or else the one column that it is.
Table DatasetTable(const Object& dataset) {
  if (!HoldsRecords(dataset)) return {NotedColumnOf(dataset)};
  const ArrayPtr array = StoredArray::Of(dataset);
  const auto column_of = [&](const ElementType& member) {
    return PartOfRows(member.name, array, member.offset, member);
  };
  // astropy keeps the mask of "flux" as "flux.mask".
  const bool has_masks = dataset.Find(dataset.path() + std::string(kAstropySuffix)).has_value();
  std::set<const ElementType*> masks;
  Table table;
  for (const ElementType& member : array->row_type.children) {
    if (masks.contains(&member)) continue;
    table.push_back(column_of(member));
    const ElementType* mask = has_masks ? array->row_type.Member(member.name + ".mask") : nullptr;
    if (mask != nullptr && mask->kind == ElementType::kBoolean && mask > &member) {
      table.back() = Masked(table.back(), column_of(*mask));
      masks.insert(mask);
    }
  }
  return table;
}

/// What the links of an unmarked group lead to. Scalars are left out.
struct Contents {
  explicit Contents(const Object& group) {
    std::vector<std::pair<std::string, int64_t>> datasets;
    std::set<int64_t> lengths;  // Of those that do not hold records.
    for (const std::string& name : group.Names()) {
      const bool is_pytables_index = name.starts_with("_i_") && group.Has("CLASS");
      if (is_pytables_index || name.ends_with(kAstropySuffix)) continue;
      try {
        const Object child = group.At(name);
        if (child.is_group()) groups.push_back(name);
        const std::vector<int64_t> shape = child.is_dataset() ? child.Shape() : decltype(shape){};
        if (shape.empty()) continue;
        datasets.emplace_back(name, shape[0]);
        if (!HoldsRecords(child)) lengths.insert(shape[0]);
      } catch (const Error&) {
        unreadable.push_back(name);
      }
    }
    is_uneven = lengths.size() > 1;
    const bool is_table = lengths.size() == 1 && group.Text("encoding-type") != "anndata";
    for (const auto& [name, rows] : datasets) {
      (is_table && lengths.contains(rows) ? columns : lone_datasets).push_back(name);
    }
  }

  std::vector<std::string> columns;  // Of the table that the group is, if it is one.
  std::vector<std::string> lone_datasets;
  std::vector<std::string> groups;
  std::vector<std::string> unreadable;
  bool is_uneven;
};

class Search {
 public:
  void Visit(const Object& group, int depth) {
    if (!visited_.insert(IdentityOf(group)).second) return;
    if (depth > kDeepestGroup) Fail("its groups are nested over {} levels deep", kDeepestGroup);
    if (LayoutOf(group) != nullptr) return tables.push_back(group.path());
    const Contents contents(group);
    // What cannot be opened may be a column, so it is not passed over: opening the group fails.
    if (!contents.columns.empty() || !contents.unreadable.empty()) tables.push_back(group.path());
    for (const std::string& name : contents.lone_datasets) {
      tables.push_back(fs::path(group.path()) / name);
    }
    for (const std::string& name : contents.groups) {
      const Object child = group.At(name);
      Within(child.path(), [&] { Visit(child, depth + 1); });
    }
  }

  std::vector<std::string> tables;

 private:
  /// The same for all links to a group, of which some may lead in a circle.
  static std::string IdentityOf(const Object& group) {
    const Lock lock;
    H5O_info2_t info{};
    Checked(H5Oget_info3(group.id(), &info, H5O_INFO_BASIC));
    std::error_code nameless;  // As the copy of a pipe is.
    return std::string(reinterpret_cast<const char*>(&info.token), sizeof(info.token)) +
           fs::canonical(group.HolderPath(), nameless).native();
  }

  std::set<std::string> visited_;
};

/// Without columns if the object is no table itself.
Table TableAt(const Object& object) {
  if (!object.is_group()) return DatasetTable(object);
  if (const Layout layout = LayoutOf(object)) return layout(object);
  const Contents contents(object);
  for (const std::string& name : contents.unreadable) object.At(name).Shape();  // Fails again.
  if (contents.is_uneven) {
    std::vector<std::string> lengths;
    for (const std::string& name : contents.lone_datasets) {
      lengths.push_back(fmt::format("{} has {} rows", name, object.At(name).Shape()[0]));
    }
    Fail("its datasets differ in length ({}); name one, as in {}:{}", SomeOf(lengths),
         object.file().native(), object.At(contents.lone_datasets[0]).path());
  }
  Table table;
  for (const std::string& name : contents.columns) table.push_back(NotedColumnOf(object.At(name)));
  return table;
}

Table CheckedTableAt(const Object& object) {
  Table table;
  Within(object.path(), [&] {
    table = TableAt(object);
    RowsOf(table);
  });
  return table;
}

}  // namespace

std::string SomeOf(std::span<const std::string> items) {
  constexpr size_t kMostListed = 50;
  return fmt::format("{}{}", fmt::join(items.first(std::min(items.size(), kMostListed)), ", "),
                     items.size() > kMostListed ? ", ..." : "");
}

std::vector<std::string> FindTables(const Object& group) {
  Search search;
  Within(group.path(), [&] { search.Visit(group, 0); });
  return std::move(search.tables);
}

Table OpenTable(const Object& root, const std::string& path) {
  std::optional<Object> object = root.Find(path);
  if (!object) return {};
  // Without its group, the records of pandas lack their names.
  if (const Object parent = root.At(fs::path(object->path()).parent_path().native());
      object->name() == "table" && parent.Has("pandas_type")) {
    object = parent;
  }
  if (!path.empty()) {
    if (Table table = CheckedTableAt(*object); !table.empty()) return table;
  }
  const std::vector<std::string> tables = FindTables(*object);
  if (tables.size() > 1) {
    Fail("{} holds {} tables ({}); name one, as in {}:{}", path.empty() ? "it" : path,
         tables.size(), SomeOf(tables), root.file().native(), tables[0]);
  }
  return tables.empty() ? Table() : CheckedTableAt(root.At(tables[0]));
}

}  // namespace riffle::hdf5
