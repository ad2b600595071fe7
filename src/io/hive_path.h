#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/batch.h"

namespace riffle {

/// What a folder named `key=value` says of the rows below it.
struct FolderValue {
  std::string key;
  std::optional<std::string> value;  ///< Absent for NULL.
};

/// The folder's name, escaped so that no value can leave its parent or pass for another.
/// Fails if that is too long for a name.
std::string FolderName(const FolderValue& folder);

std::optional<FolderValue> ParseFolderName(std::string_view name);

struct TypedValues {
  TypePtr type;
  Column column;
};

using FolderTexts = std::vector<std::optional<std::string>>;

/// Gives folder values the first of INT, BIGINT, DOUBLE, DATE and TIMESTAMP that spells all of
/// them back as they are, or as pyarrow would; otherwise, as with 00501, they stay text.
TypedValues InferFolderValues(const FolderTexts& values);

/// Fails on a value that is not of the type.
TypedValues ParseFolderValues(const FolderTexts& values, const TypePtr& type);

}  // namespace riffle
