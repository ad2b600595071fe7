#include "io/hdf5/virtual_sources.h"

#include <array>
#include <cstdlib>

#include <arrow/util/string.h>

#include "base/error.h"
#include "io/hdf5/filters.h"

namespace riffle::hdf5 {
namespace {

std::string NameIn(hid_t creation, size_t mapping, ssize_t (*get)(hid_t, size_t, char*, size_t)) {
  std::string name(Checked(get(creation, mapping, nullptr, 0)), '\0');
  Checked(get(creation, mapping, name.data(), name.size() + 1));
  for (size_t at = name.find("%%"); at != std::string::npos; at = name.find("%%", at + 1)) {
    name.erase(at, 1);
  }
  return name;
}

/// Looks where libhdf5 does, in the same order.
fs::path Locate(const fs::path& name, const fs::path& holder) {
  if (name == ".") return holder;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(name);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment during a job.
  if (const char* prefixes = std::getenv("HDF5_VDS_PREFIX")) {
    constexpr std::string_view kOrigin = "${ORIGIN}";
    for (const std::string_view prefix : arrow::internal::SplitString(prefixes, ':')) {
      fs::path folder = prefix;
      if (prefix.starts_with(kOrigin)) {
        folder = fs::absolute(holder).parent_path() += prefix.substr(kOrigin.size());
      }
      places.push_back(folder / relative);
    }
  }
  std::error_code ignored;
  places.insert(places.end(), {holder.parent_path() / relative, relative,
                               fs::canonical(holder, ignored).parent_path() / relative});
  for (const fs::path& place : places) {
    if (fs::exists(place, ignored)) return place;
  }
  Fail("there is no such file");
}

}  // namespace

std::vector<Object> VirtualSources(const Object& dataset, RowRange rows) {
  const Lock lock;
  const Handle creation(H5Dget_create_plist(dataset.id()));
  size_t mappings = 0;
  Checked(H5Pget_virtual_count(*creation, &mappings));
  std::vector<Object> sources;
  for (size_t mapping = 0; mapping < mappings; ++mapping) {
    const Handle target(H5Pget_virtual_vspace(*creation, mapping));
    // A mapping without an end takes whatever sources there are.
    if (H5Sget_select_npoints(*target) <= 0) continue;
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    Checked(H5Sget_select_bounds(*target, first.data(), last.data()));
    if (last[0] < rows.begin || first[0] >= rows.end) continue;
    const std::string file = NameIn(*creation, mapping, H5Pget_virtual_filename);
    const std::string path = NameIn(*creation, mapping, H5Pget_virtual_dsetname);
    try {
      const std::optional<Object> source =
          Object::Root(Locate(file, dataset.HolderPath())).Find(path);
      if (!source || !source->is_dataset()) Fail("there is no such dataset");
      FiltersOf(*Handle(H5Dget_create_plist(source->id())));
      sources.push_back(*source);
    } catch (const Error& error) {
      Fail("its source {} in {}: {}", path, file, error.what());
    }
  }
  return sources;
}

}  // namespace riffle::hdf5
