#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "io/hdf5/library.h"

namespace riffle::hdf5 {

/// An open group or dataset, which keeps its file open. Its methods take the Lock.
class Object {
 public:
  static Object Root(const fs::path& file);

  hid_t id() const { return *handle_; }
  const fs::path& file() const { return file_; }

  /// By the links that led here from the root.
  const std::string& path() const { return path_; }
  std::string name() const { return path_.substr(path_.rfind('/') + 1); }

  bool is_group() const { return kind_ == H5I_GROUP; }
  bool is_dataset() const { return kind_ == H5I_DATASET; }

  /// Follows a path, from the root if it starts with a slash. Nothing if one of its links is
  /// absent; a link that leads nowhere is an error.
  std::optional<Object> Find(std::string_view path) const;
  Object At(std::string_view path) const;

  /// A group's links, in the order of their creation if the file keeps that, or else by name.
  std::vector<std::string> Names() const;

  /// Empty for a scalar.
  std::vector<int64_t> Shape() const;

  /// The file that has its bytes, which is another one beyond an external link.
  std::shared_ptr<const File> Holder() const;
  fs::path HolderPath() const;

  bool Has(const std::string& attribute) const;

  /// Nothing if the attribute is absent or of another type.
  std::optional<std::string> Text(const std::string& attribute) const;
  std::vector<std::string> Texts(const std::string& attribute) const;
  std::optional<int64_t> Integer(const std::string& attribute) const;

 private:
  Object() = default;

  std::optional<Object> Child(const std::string& link) const;

  Handle handle_;
  H5I_type_t kind_ = H5I_GROUP;
  std::string path_ = "/";
  fs::path file_;
  std::shared_ptr<const File> bytes_;
};

/// Runs `action`, and names the group or dataset in an error that names none yet.
void Within(const std::string& path, const std::function<void()>& action);

/// A name from a file as UTF-8: other bytes become escapes.
std::string AsName(std::string_view bytes);

}  // namespace riffle::hdf5
