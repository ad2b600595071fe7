#pragma once

#include "expr/function.h"

namespace riffle {

bool IsMap(const TypePtr& type);
bool IsStruct(const TypePtr& type);

/// Of an array or a map, whose elements are (key, value) structs.
const TypePtr& ElementOf(const TypePtr& type);
const TypePtr& KeyOf(const TypePtr& map);
const TypePtr& ValueOf(const TypePtr& map);

/// Fails if the key holds a map.
TypePtr MapOf(const TypePtr& key, const TypePtr& value);

/// The type of the elements of argument i. NULL becomes an array; other types are rejected.
TypePtr RequireArray(Request& call, size_t i);

/// The same where elements are to be compared.
TypePtr RequireOrderableArray(Request& call, size_t i);

/// The type of argument i. NULL becomes a map; other types are rejected.
TypePtr RequireMap(Request& call, size_t i);

/// The WiderType of `held` and argument i, to which that is cast.
TypePtr WidenToHold(Request& call, size_t i, const TypePtr& held);

/// Removes the names from arguments that are (name, value...), and returns them.
std::vector<std::string> TakeNames(Request& call);

/// Such as col1, col2...
std::vector<std::string> NumberedNames(std::string_view prefix, size_t first, size_t count);

/// The same bytes under another type.
ExprPtr Relabel(const std::string& name, const ExprPtr& value, const TypePtr& type);

}  // namespace riffle
