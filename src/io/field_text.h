#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

// A column's exact name and type as text, for the attributes of formats with fewer types than
// riffle: Base64 of an Arrow IPC schema with that one field.

namespace riffle {

/// What such an attribute is called.
constexpr const char* kFieldAttribute = "arrow_field";

std::string EncodeField(const std::shared_ptr<arrow::Field>& field);

/// Gives a logical type (column_type.h).
std::shared_ptr<arrow::Field> DecodeField(std::string_view text);

}  // namespace riffle
