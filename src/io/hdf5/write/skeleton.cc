#include "io/hdf5/write/skeleton.h"

#include <array>
#include <set>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "io/field_text.h"
#include "io/hdf5/library.h"

namespace riffle::hdf5 {
namespace {

using arrow::Type;

Handle TextType(size_t bytes) {
  Handle type(H5Tcopy(H5T_C_S1));
  Checked(H5Tset_size(*type, bytes));
  Checked(H5Tset_cset(*type, H5T_CSET_UTF8));
  if (bytes != H5T_VARIABLE) Checked(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  return type;
}

/// Booleans and half floats are spelt as h5py spells them.
Handle FixedType(const arrow::DataType& element) {
  if (element.id() == Type::BOOL) {
    Handle type(H5Tenum_create(H5T_STD_I8LE));
    for (const int8_t value : {0, 1}) {
      Checked(H5Tenum_insert(*type, value == 0 ? "FALSE" : "TRUE", &value));
    }
    return type;
  }
  const int width = element.byte_width();
  if (element.id() == Type::FIXED_SIZE_BINARY) return Handle(H5Tcreate(H5T_OPAQUE, width));
  if (arrow::is_floating(element.id())) {
    Handle type(H5Tcopy(width == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE));
    if (width > 2) return type;
    Checked(H5Tset_fields(*type, /*spos=*/15, /*epos=*/10, /*esize=*/5, /*mpos=*/0, /*msize=*/10));
    Checked(H5Tset_size(*type, width));
    Checked(H5Tset_ebias(*type, 15));
    return type;
  }
  Handle type(H5Tcopy(arrow::is_signed_integer(element.id()) ? H5T_STD_I64LE : H5T_STD_U64LE));
  Checked(H5Tset_size(*type, width));
  return type;
}

Handle CellType(const DatasetForm& form) {
  if (form.element->id() == Type::STRING) {
    return TextType(form.is_in_heaps() ? H5T_VARIABLE : form.cell_bytes);
  }
  const Handle element = FixedType(*form.element);
  return form.is_sequence ? Handle(H5Tvlen_create(*element)) : element;
}

void SetAttribute(hid_t object, const std::string& name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(object, name.c_str(), type, *scalar, H5P_DEFAULT, H5P_DEFAULT));
  Checked(H5Awrite(*attribute, type, value));
}

void SetText(hid_t object, const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  SetAttribute(object, name, *TextType(H5T_VARIABLE), static_cast<const void*>(&characters));
}

/// What the numbers of a date, time or duration count, as the CF conventions spell it.
std::string UnitsOf(const arrow::DataType& logical) {
  constexpr std::array kUnits = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
  const arrow::DataType& type = StorageOf(logical);
  switch (type.id()) {
    case Type::DATE32:
      return "days since 1970-01-01";
    case Type::DATE64:
      return "milliseconds since 1970-01-01";
    case Type::TIMESTAMP:
      return fmt::format("{} since 1970-01-01",
                         kUnits[static_cast<const arrow::TimestampType&>(type).unit()]);
    case Type::TIME32:
    case Type::TIME64:
      return kUnits[static_cast<const arrow::TimeType&>(type).unit()];
    case Type::DURATION:
      return kUnits[static_cast<const arrow::DurationType&>(type).unit()];
    case Type::INTERVAL_MONTHS:
      return "months";
    default:
      return type.num_fields() == 1 ? UnitsOf(*type.field(0)->type()) : "";
  }
}

void Describe(hid_t dataset, const std::shared_ptr<arrow::Field>& field) {
  SetText(dataset, kFieldAttribute, EncodeField(field));
  const std::string units = UnitsOf(*field->type());
  if (!units.empty()) SetText(dataset, "units", units);
}

/// A link's name for each column, and then one for the group of masks. A name that HDF5 allows is
/// kept, unless it is repeated.
std::vector<std::string> LinkNames(const arrow::Schema& schema) {
  std::vector<std::string> names = schema.field_names();
  names.emplace_back("_riffle");
  std::set<std::string> taken;
  std::vector<std::string*> changed;
  for (std::string& name : names) {
    const std::string escaped = EscapedName(name);
    if (name.empty() || escaped != name || !taken.insert(name).second) changed.push_back(&name);
    name = escaped;
  }
  for (std::string* name : changed) {
    while (name->empty() || !taken.insert(*name).second) *name += '_';
  }
  return names;
}

void AddFilters(hid_t creation, const DatasetForm& form, size_t chunk_bytes,
                ChunkCodec compression) {
  constexpr H5Z_filter_t kLzfFilter = 32000;
  if (compression == ChunkCodec::kNone) return;
  if (form.shuffle_width > 1) Checked(H5Pset_shuffle(creation));
  if (compression == ChunkCodec::kGzip) {
    Checked(H5Pset_deflate(creation, 1));
    return;
  }
  // The versions of h5py's filter and of LZF, and the size to allocate.
  const std::array<unsigned, 3> values = {4, 0x0105, static_cast<unsigned>(chunk_bytes)};
  Checked(H5Pset_filter(creation, kLzfFilter, H5Z_FLAG_OPTIONAL, values.size(), values.data()));
}

Handle CreateDataset(hid_t file, const std::string& path, const ColumnArray& array,
                     const DatasetForm& form, int64_t rows, ChunkCodec compression) {
  std::vector<hsize_t> sizes = {static_cast<hsize_t>(rows)};
  sizes.append_range(array.grid);
  const int dimensions = static_cast<int>(sizes.size());
  const Handle space(H5Screate_simple(dimensions, sizes.data(), nullptr));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  Checked(H5Pset_obj_track_times(*creation, false));
  if (!form.is_in_heaps() && rows > 0) {
    sizes[0] = form.chunk_rows;
    Checked(H5Pset_chunk(*creation, dimensions, sizes.data()));
    AddFilters(*creation, form, form.chunk_rows * array.cells_per_row() * form.cell_bytes,
               compression);
  }
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  Checked(H5Pset_char_encoding(*link, H5T_CSET_UTF8));
  Checked(H5Pset_create_intermediate_group(*link, 1));
  return Handle(
      H5Dcreate2(file, path.c_str(), *CellType(form), *space, *link, *creation, H5P_DEFAULT));
}

int64_t AddressOf(hid_t object) {
  H5O_info2_t info;
  Checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  haddr_t address = 0;
  Checked(H5VLnative_token_to_addr(object, info.token, &address));
  return static_cast<int64_t>(address);
}

Handle CreateInMemory() {
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  Checked(H5Pset_link_creation_order(*creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  Checked(H5Pset_obj_track_times(*creation, false));
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  Checked(H5Pset_fapl_core(*access, 64 * kKiB, /*backing_store=*/false));
  Checked(H5Pset_libver_bounds(*access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18));
  // The library would load a file of this name, if there could be one.
  return Handle(H5Fcreate("/dev/null/skeleton", H5F_ACC_TRUNC, *creation, *access));
}

}  // namespace

Skeleton MakeSkeleton(const arrow::Schema& schema, std::span<const ColumnArray> arrays,
                      std::span<const DatasetForm> forms, int64_t rows, ChunkCodec compression) {
  const std::vector<std::string> names = LinkNames(schema);
  Skeleton skeleton{.headers = std::vector<int64_t>(forms.size())};
  const Lock lock;
  const Handle file = CreateInMemory();
  SetAttribute(*file, kVersionAttribute, H5T_NATIVE_INT, &kLayoutVersion);
  // The columns come first, so that the order of the root's links is theirs.
  for (const bool makes_masks : {false, true}) {
    for (size_t i = 0; i < forms.size(); ++i) {
      const ColumnArray& array = arrays[forms[i].array];
      if (array.is_mask() != makes_masks) continue;
      const std::string& column = names[array.column];
      const std::string mask = MaskAttribute(array.mask_depth);
      const std::string path =
          makes_masks ? fmt::format("/{}/{}.{}", names.back(), column, mask) : column;
      const Handle dataset = CreateDataset(*file, path, array, forms[i], rows, compression);
      skeleton.headers[i] = AddressOf(*dataset);
      if (makes_masks) {
        SetText(*Handle(H5Dopen2(*file, column.c_str(), H5P_DEFAULT)), mask, path);
      } else {
        Describe(*dataset, schema.field(array.column));
      }
    }
  }
  Checked(H5Fflush(*file, H5F_SCOPE_LOCAL));
  skeleton.image.resize(Checked(H5Fget_file_image(*file, nullptr, 0)));
  Checked(H5Fget_file_image(*file, skeleton.image.data(), skeleton.image.size()));
  return skeleton;
}

}  // namespace riffle::hdf5
