#include "base/error.h"
#include "io/hdf5/layouts.h"

namespace riffle::hdf5 {
namespace {

void CheckVersion(const Object& group, std::initializer_list<std::string_view> known) {
  const std::string version = group.Text("encoding-version").value_or("");
  if (std::ranges::none_of(known, [&](auto start) { return version.starts_with(start); })) {
    Fail("it is in version \"{}\" of AnnData's encoding, which riffle does not know", version);
  }
}

/// A dataset, or a group of its values and a mask.
TableColumn Values(const Object& element) {
  if (element.is_dataset()) return ColumnOf(element);
  const std::string encoding = element.Text("encoding-type").value_or("");
  if (!encoding.starts_with("nullable-")) {
    Fail("it is in AnnData's encoding \"{}\", which is not that of a column", encoding);
  }
  CheckVersion(element, {"0.1."});
  return Masked(ColumnOf(element.At("values")), ColumnOf(element.At("mask")));
}

TableColumn EncodedColumn(const Object& element) {
  TableColumn column;
  Within(element.path(), [&] {
    if (element.Text("encoding-type") == "categorical") {
      CheckVersion(element, {"0.2."});
      column = Categorical(ColumnOf(element.At("codes")), Values(element.At("categories")));
    } else {
      column = Values(element);
    }
  });
  column.name = AsName(element.name());
  return column;
}

}  // namespace

Table AnnDataTable(const Object& group) {
  CheckVersion(group, {"0.1.", "0.2."});
  std::vector<std::string> names = group.Texts("column-order");
  const std::optional<std::string> index = group.Text("_index");
  if (index && !std::ranges::contains(names, *index)) names.insert(names.begin(), *index);
  Table table;
  for (const std::string& name : names) {
    const Object element = group.At(name);
    // Version 0.1 keeps the categories apart.
    table.push_back(element.is_dataset() && element.Has("categories")
                        ? Categorical(ColumnOf(element), ColumnOf(group.At("__categories/" + name)))
                        : EncodedColumn(element));
    table.back().name = AsName(name);
  }
  return table;
}

Table AnnDataColumn(const Object& group) { return {EncodedColumn(group)}; }

}  // namespace riffle::hdf5
