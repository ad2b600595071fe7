#include "io/hdf5/stored_array.h"

#include <array>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/hdf5/virtual_sources.h"

namespace riffle::hdf5 {
namespace {

/// libhdf5 can only list all chunks, and each rank would keep that list.
constexpr int64_t kMostListedChunks = 64 * kKiB;
constexpr int64_t kMostBytes = int64_t{1} << 56;

void FindHeapPlaces(const ElementType& type, int64_t offset,
                    std::vector<std::pair<int64_t, int64_t>>& places) {
  if (type.is_variable()) {
    places.emplace_back(offset, type.children.empty() ? 1 : type.children[0].size);
  } else if (type.kind == ElementType::kStruct) {
    for (const ElementType& member : type.children) {
      FindHeapPlaces(member, offset + member.offset, places);
    }
  } else if (type.kind == ElementType::kArray) {
    const size_t before = places.size();
    for (int64_t i = 0; i < type.length && (i == 0 || places.size() > before); ++i) {
      FindHeapPlaces(type.children[0], offset + i * type.children[0].size, places);
    }
  }
}

/// As netCDF does. A place in the heap that is all zeros stands for that too.
bool FillsWithEmptyText(hid_t creation, hid_t type) {
  if (H5Tis_variable_str(type) <= 0) return false;
  char* text = nullptr;
  Checked(H5Pget_fill_value(creation, type, static_cast<void*>(&text)));
  const bool is_empty = text == nullptr || *text == '\0';
  H5free_memory(text);
  return is_empty;
}

}  // namespace

ArrayPtr StoredArray::Of(const Object& dataset) {
  auto array = std::make_shared<StoredArray>();
  Within(dataset.path(), [&] { array->Describe(dataset); });
  return array;
}

void StoredArray::Describe(const Object& dataset) {
  const Lock lock;
  if (!dataset.is_dataset()) Fail("it is not a dataset");
  if (dataset.Text("PSEUDOATOM") == "object") {
    Fail("it holds pickled Python objects, which riffle never loads");
  }
  file = dataset.file();
  path = dataset.path();
  shape = dataset.Shape();
  if (shape.empty()) Fail("it is a scalar, which has no rows");

  const Handle creation(H5Dget_create_plist(dataset.id()));
  is_virtual = H5Pget_layout(*creation) == H5D_VIRTUAL;
  filters = FiltersOf(*creation);
  TypeContext context{.is_in_file = true, .has_bit_field_booleans = dataset.Has("CLASS")};
  std::optional<ElementType> element = DescribeType(*TypeInMemory(dataset), context);
  has_odd_numbers_ = !element;
  if (element) {
    element_bytes = element->size;
    FindHeapPlaces(*element, 0, heap_places);
    has_variable_values = !heap_places.empty();
  }
  if (!element || !CanReadDirectly(dataset, *creation)) {
    access = kByLibrary;
    context.is_in_file = false;
    element = DescribeType(*TypeInMemory(dataset), context);
    if (!element) Fail("it holds numbers of a form that libhdf5 cannot convert");
    element_bytes = element->size;
    LendFiltersToLibrary();
  }

  row_type = *std::move(element);
  for (size_t i = shape.size() - 1; i > 0; --i) {
    row_type = ElementType::ArrayOf(std::move(row_type), shape[i]);
  }
  if (rows() < 0 || rows() > kMostBytes / (row_type.size + 1)) Fail("its size is damaged");
  heap_places.clear();
  FindHeapPlaces(row_type, 0, heap_places);
  has_variable_values = !heap_places.empty();
  if (access == kByLibrary) heap_places.clear();

  if (!is_virtual) return DescribeChunks(*creation);
  for (const Object& source : VirtualSources(dataset, {0, 1})) {
    if (source.Shape().size() == shape.size()) {
      DescribeChunks(*Handle(H5Dget_create_plist(source.id())));
    }
  }
}

void StoredArray::DescribeChunks(hid_t creation) {
  if (H5Pget_layout(creation) != H5D_CHUNKED) return;
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = Checked(H5Pget_chunk(creation, sizes.size(), sizes.data()));
  chunk_shape.assign(sizes.begin(), sizes.begin() + rank);
  chunk_bytes = element_bytes;
  for (const int64_t size : chunk_shape) chunk_bytes = BytesOfValues(size, chunk_bytes);
  if (rank != shape.size() || chunk_bytes == 0) Fail("the shape of its chunks is damaged");
}

bool StoredArray::CanReadDirectly(const Object& dataset, hid_t creation) {
  const Handle file_creation(H5Fget_create_plist(*Handle(H5Iget_file_id(dataset.id()))));
  size_t address_bytes = 0;
  size_t length_bytes = 0;
  hsize_t user_block = 0;
  Checked(H5Pget_sizes(*file_creation, &address_bytes, &length_bytes));
  Checked(H5Pget_userblock(*file_creation, &user_block));
  if (address_bytes != 8 || length_bytes != 8) return false;
  base = static_cast<int64_t>(user_block);
  holder = dataset.Holder();

  if (H5Pget_layout(creation) == H5D_CONTIGUOUS) {
    access = kContiguous;
    address = static_cast<int64_t>(H5Dget_offset(dataset.id()));
    return H5Pget_external_count(creation) == 0 && H5Dget_storage_size(dataset.id()) > 0;
  }
  if (H5Pget_layout(creation) != H5D_CHUNKED) return false;
  access = kChunked;
  unsigned chunk_options = 0;  // The only one leaves the chunks at the edges unfiltered.
  H5D_fill_value_t fill_state{};
  Checked(H5Pget_chunk_opts(creation, &chunk_options));
  Checked(H5Pfill_value_defined(creation, &fill_state));
  if (chunk_options != 0 || !std::ranges::all_of(filters, &Filter::is_built_in)) return false;
  fill.assign(element_bytes, '\0');
  if (fill_state == H5D_FILL_VALUE_USER_DEFINED) {
    const Handle type = TypeInMemory(dataset);
    if (!has_variable_values) {
      Checked(H5Pget_fill_value(creation, *type, fill.data()));
    } else if (!FillsWithEmptyText(creation, *type)) {
      return false;
    }
  }

  // Some versions of the library list wrong places after a user block, and if the later
  // dimensions can grow.
  std::array<hsize_t, H5S_MAX_RANK> limits{};
  Checked(H5Sget_simple_extent_dims(*Handle(H5Dget_space(dataset.id())), nullptr, limits.data()));
  can_list_chunks_ = base == 0 && std::equal(shape.begin() + 1, shape.end(), limits.begin() + 1);
  return true;
}

int64_t StoredArray::chunks_per_band() const {
  int64_t count = 1;
  for (size_t i = 1; i < chunk_shape.size(); ++i) count *= CeilDiv(shape[i], chunk_shape[i]);
  return count;
}

Object StoredArray::Reopen() const {
  const std::optional<Object> dataset = Object::Root(file).Find(path);
  if (!dataset || dataset->Shape() != shape) Fail("it changed while the job was running");
  return *dataset;
}

Handle StoredArray::TypeInMemory(const Object& dataset) const {
  Handle type(H5Dget_type(dataset.id()));
  if (has_odd_numbers_) type = Handle(H5Tget_native_type(*type, H5T_DIR_ASCEND));
  return type;
}

const std::vector<ChunkPlace>* StoredArray::ChunkPlaces() const {
  const int64_t count = CeilDiv(rows(), chunk_rows()) * chunks_per_band();
  if (!can_list_chunks_ || count > kMostListedChunks) return nullptr;
  const std::lock_guard guard(mutex_);
  if (chunk_places_.empty()) FindChunks();
  return &chunk_places_;
}

void StoredArray::FindChunks() const {
  struct Found {
    const StoredArray& array;
    std::vector<ChunkPlace> places;
    bool is_damaged = false;
  };
  const auto add = [](const hsize_t* corner, unsigned skipped, haddr_t at, hsize_t size,
                      void* out) -> int {
    auto& [array, places, is_damaged] = *static_cast<Found*>(out);
    size_t index = 0;
    for (size_t i = 0; i < array.shape.size(); ++i) {
      if (corner[i] >= array.shape[i]) return H5_ITER_CONT;
      const int64_t step = array.chunk_shape[i];
      index = index * CeilDiv(array.shape[i], step) + corner[i] / step;
    }
    is_damaged |= size == 0 || size > UINT32_MAX || places[index].size != 0;
    places[index] = {at, static_cast<uint32_t>(size), skipped};
    return H5_ITER_CONT;
  };
  Found found{*this, std::vector<ChunkPlace>(CeilDiv(rows(), chunk_rows()) * chunks_per_band())};
  const Object dataset = Reopen();
  const Lock lock;
  Checked(H5Dchunk_iter(dataset.id(), H5P_DEFAULT, add, &found));
  if (found.is_damaged) Fail("the index of its chunks is damaged");
  chunk_places_ = std::move(found.places);
}

}  // namespace riffle::hdf5
