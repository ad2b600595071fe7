#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "columns/batch.h"
#include "columns/datetime_pattern.h"

namespace riffle {

/// Departures from how values are written by default.
struct Spelling {
  std::optional<DatetimePattern> date_format;
  std::optional<DatetimePattern> timestamp_format;
  bool omit_null_members = false;  ///< Of structs.
  bool is_for_json = false;        ///< Timestamps are ISO 8601 and binary is Base64, as in Spark's.
};

/// The values as Spark casts them to STRING, except that nested values are JSON and binary ones
/// hexadecimal, so that nothing is lost. NULLs stay NULL.
Column ToText(const Column& column, const TypePtr& type, const Spelling& spelling = {});

/// Each value as JSON, with `is_for_json` implied. NULLs stay NULL.
Column ToJson(const Column& column, const TypePtr& type, Spelling spelling = {});

void AppendJsonString(std::string_view text, ByteWriter& out);

/// Of a coded column, only the dictionary's entries are rewritten, if those are fewer.
Column RewriteTexts(const Column& texts,
                    const std::function<void(std::string_view, ByteWriter&)>& rewrite);

}  // namespace riffle
