#include "io/hidden_columns.h"

#include <array>

#include <arrow/type.h>
#include <arrow/util/string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "io/standard_input.h"

namespace riffle {
namespace {

/// Escapes what Java's URIs do, so that key=value folders look as they do in Spark.
std::string InUri(std::string_view path) {
  constexpr std::string_view kSpecial = "\"#%<>?[\\]^`{|}\x7F";
  std::string escaped;
  for (const char letter : path) {
    const auto byte = static_cast<uint8_t>(letter);
    if (byte <= ' ' || kSpecial.contains(letter)) {
      escaped += fmt::format("%{:02X}", byte);
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

Column OneText(const std::string& text) {
  return Column::TextFromEnds(Buffer::CopyOf(text), std::array{text.size()});
}

}  // namespace

const arrow::FieldVector& HiddenFields() {
  static const arrow::FieldVector kFields = {
      arrow::field("_metadata.file_path", arrow::utf8()),
      arrow::field("_metadata.file_name", arrow::utf8()),
      arrow::field("_metadata.file_size", arrow::int64()),
      arrow::field("_metadata.file_modification_time",
                   arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")),
      arrow::field("_metadata.row_index", arrow::int64()),
      arrow::field("_row_index", arrow::int64())};
  return kFields;
}

std::optional<HiddenColumn> HiddenColumnNamed(std::string_view name) {
  for (int column = 0; column < kHiddenColumns; ++column) {
    if (arrow::internal::AsciiEqualsCaseInsensitive(HiddenFields()[column]->name(), name)) {
      return static_cast<HiddenColumn>(column);
    }
  }
  return std::nullopt;
}

Column HiddenValueOf(const std::string& path, HiddenColumn column) {
  if (NameOfInput(path) != path) {  // The copy of a stream.
    return column == kFilePath || column == kFileName ? OneText("-")
                                                      : Column::AllNull(TypeOf(*arrow::int64()), 1);
  }
  if (column == kFilePath) {
    return OneText("file://" + InUri(fs::absolute(path).lexically_normal().native()));
  }
  if (column == kFileName) return OneText(InUri(fs::path(path).filename().native()));
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("read", path);
  // Spark gives whole milliseconds.
  const int64_t millis = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000;
  Column value = Column::Fixed(sizeof(int64_t), 1);
  *value.as<int64_t>() = column == kFileSize ? status.st_size : 1000 * millis;
  return value;
}

}  // namespace riffle
