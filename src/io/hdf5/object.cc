#include "io/hdf5/object.h"

#include <array>

#include <arrow/util/string.h>

#include "base/error.h"
#include "io/codecs/encoding.h"
#include "io/standard_input.h"

namespace riffle::hdf5 {
namespace {

/// An error that says where in the file it arose.
struct PlacedError : Error {
  using Error::Error;
};

/// An attribute whose values are of one class; it has none if they are not, or it is absent.
struct Attribute {
  Attribute(const Object& owner, const std::string& name, H5T_class_t wanted) {
    if (!owner.Has(name)) return;
    handle = Handle(H5Aopen(owner.id(), name.c_str(), H5P_DEFAULT));
    type = Handle(H5Aget_type(*handle));
    space = Handle(H5Aget_space(*handle));
    if (H5Tget_class(*type) == wanted) count = Checked(H5Sget_simple_extent_npoints(*space));
  }

  Handle handle;
  Handle type;
  Handle space;
  int64_t count = 0;
};

}  // namespace

Object Object::Root(const fs::path& file) {
  Object root;
  root.file_ = file;
  root.bytes_ = std::make_shared<File>(File::OpenToRead(file));
  const Lock lock;
  const Handle access = FileAccess();
  // The copy of a pipe has no name, and the usual driver insists on finding one.
  if (IsSpooled(file)) Checked(H5Pset_fapl_stdio(*access));
  if (H5Fis_accessible(file.c_str(), *access) == 0) Fail("it is not an HDF5 file");
  try {
    const Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, *access));
    root.handle_ = Handle(H5Gopen2(*opened, "/", H5P_DEFAULT));
  } catch (const Error& error) {
    Fail("it is cut off, damaged or still being written; {}", error.what());
  }
  return root;
}

std::optional<Object> Object::Child(const std::string& link) const {
  const Lock lock;
  if (!is_group()) return std::nullopt;
  std::optional<Object> child = *this;
  child->path_ = (path_ == "/" ? "/" : path_ + '/') + link;
  Within(child->path_, [&] {
    if (Checked(H5Lexists(id(), link.c_str(), H5P_DEFAULT)) == 0) return child.reset();
    H5L_info2_t info{};
    Checked(H5Lget_info2(id(), link.c_str(), &info, H5P_DEFAULT));
    const hid_t opened = H5Oopen(id(), link.c_str(), H5P_DEFAULT);
    if (opened < 0 && info.type != H5L_TYPE_HARD) {
      std::string value(info.u.val_size, '\0');
      Checked(H5Lget_val(id(), link.c_str(), value.data(), value.size(), H5P_DEFAULT));
      // That of an external link is a byte of flags and the name of the file, then of the object.
      Fail("it is a link to {}, which cannot be opened",
           value.c_str() + (info.type == H5L_TYPE_EXTERNAL ? 1 : 0));
    }
    child->handle_ = Handle(opened);
    child->kind_ = H5Iget_type(opened);
  });
  return child;
}

std::optional<Object> Object::Find(std::string_view path) const {
  std::optional<Object> found = *this;
  if (path.starts_with('/')) {
    const Lock lock;
    found->handle_ = Handle(H5Gopen2(id(), "/", H5P_DEFAULT));
    found->kind_ = H5I_GROUP;
    found->path_ = "/";
    if (HolderPath() != file_) found = Root(HolderPath());
  }
  for (const std::string_view link : arrow::internal::SplitString(path, '/')) {
    if (found && !link.empty() && link != ".") found = found->Child(std::string(link));
  }
  return found;
}

Object Object::At(std::string_view path) const {
  std::optional<Object> found = Find(path);
  if (!found) Fail<PlacedError>("{}: it lacks \"{}\"", path_, path);
  return *std::move(found);
}

std::vector<std::string> Object::Names() const {
  const Lock lock;
  const Handle creation(H5Gget_create_plist(id()));
  unsigned order = 0;
  Checked(H5Pget_link_creation_order(*creation, &order));
  const auto add = [](hid_t, const char* link, const H5L_info2_t*, void* out) -> herr_t {
    static_cast<std::vector<std::string>*>(out)->emplace_back(link);
    return 0;
  };
  std::vector<std::string> names;
  Checked(H5Literate2(id(), order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr,
                      add, &names));
  return names;
}

std::vector<int64_t> Object::Shape() const {
  const Lock lock;
  const Handle space(H5Dget_space(id()));
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = Checked(H5Sget_simple_extent_dims(*space, sizes.data(), nullptr));
  return {sizes.begin(), sizes.begin() + rank};
}

fs::path Object::HolderPath() const {
  const Lock lock;
  std::string holder(Checked(H5Fget_name(id(), nullptr, 0)), '\0');
  Checked(H5Fget_name(id(), holder.data(), holder.size() + 1));
  return holder;
}

std::shared_ptr<const File> Object::Holder() const {
  const fs::path holder = HolderPath();
  return holder == file_ ? bytes_ : std::make_shared<File>(File::OpenToRead(holder));
}

bool Object::Has(const std::string& attribute) const {
  const Lock lock;
  return Checked(H5Aexists(id(), attribute.c_str())) > 0;
}

std::optional<std::string> Object::Text(const std::string& attribute) const {
  std::vector<std::string> texts = Texts(attribute);
  if (texts.size() != 1) return std::nullopt;
  return std::move(texts[0]);
}

std::vector<std::string> Object::Texts(const std::string& attribute) const {
  const Lock lock;
  const Attribute found(*this, attribute, H5T_STRING);
  if (found.count == 0) return {};
  const size_t width = H5Tget_size(*found.type);
  if (found.count > bytes_->Size()) Fail("the attribute \"{}\" is damaged", attribute);
  const Buffer values = Buffer::Allocate(found.count * width);
  Checked(H5Aread(*found.handle, *found.type, values.data()));
  const bool is_variable = H5Tis_variable_str(*found.type) > 0;
  std::vector<std::string> texts;
  for (int64_t i = 0; i < found.count; ++i) {
    if (is_variable) {
      const char* text = values.as<char*>()[i];
      texts.emplace_back(text != nullptr ? text : "");
    } else {
      const std::string_view padded = values.view().substr(i * width, width);
      texts.emplace_back(padded.substr(0, padded.find('\0')));
    }
  }
  H5Treclaim(*found.type, *found.space, H5P_DEFAULT, values.data());
  return texts;
}

std::optional<int64_t> Object::Integer(const std::string& attribute) const {
  const Lock lock;
  const Attribute found(*this, attribute, H5T_INTEGER);
  if (found.count != 1) return std::nullopt;
  int64_t value = 0;
  Checked(H5Aread(*found.handle, H5T_NATIVE_INT64, &value));
  return value;
}

void Within(const std::string& path, const std::function<void()>& action) {
  try {
    action();
  } catch (const PlacedError&) {
    throw;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    Fail<PlacedError>("{}: {}", path, error.what());
  }
}

std::string AsName(std::string_view bytes) {
  return FindInvalidUtf8(bytes) == std::string_view::npos ? std::string(bytes) : Printable(bytes);
}

}  // namespace riffle::hdf5
