#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/text/text_options.h"

namespace riffle {

/// Whether a cell is a number or a time, with a decimal point or comma.
bool IsTyped(std::string_view cell);

/// A warning about a column that will be STRING although its first cells look like numbers or
/// dates, so that it would sort and compare as text. Empty if there is no such doubt.
std::string DoubtAbout(const std::string& name, const std::vector<std::string>& cells,
                       const TextOptions& options, const Dialect& dialect);

}  // namespace riffle
