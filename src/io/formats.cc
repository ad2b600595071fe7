#include "io/formats.h"

#include <algorithm>
#include <set>

#include <arrow/util/string.h>

#include "base/error.h"
#include "io/arrow_ipc/ipc_format.h"
#include "io/codecs/codec.h"
#include "io/hdf5/hdf5_format.h"
#include "io/hdf5/write/hdf5_writer.h"
#include "io/orc/orc_format.h"
#include "io/parquet/parquet_format.h"
#include "io/text/text_formats.h"

namespace riffle {
namespace {

/// For a format whose files are one table each.
template <std::unique_ptr<TableFile> (*kOpen)(const fs::path&)>
std::unique_ptr<TableFile> Whole(const fs::path& path, const std::string& table,
                                 const FormatSettings& /*options*/) {
  if (!table.empty()) Fail("only an HDF5 file has tables such as {}", table);
  return kOpen(path);
}

const std::vector<Format> kFormats = {
    {"parquet", {".parquet", ".parq", ".pq"}, {"PAR1"}, Whole<OpenParquet>, ParquetWriter},
    {"arrow",
     {".arrow", ".feather", ".ipc"},
     {"ARROW1", "\xFF\xFF\xFF\xFF"},
     Whole<OpenIpc>,
     IpcWriter},
    {"hdf5", {".h5", ".hdf5"}, {"\x89HDF\r\n\x1A\n"}, OpenHdf5, Hdf5Writer},
    {"orc", {".orc"}, {"ORC"}, Whole<OpenOrc>, OrcWriter},
    {"csv", {".csv"}, {}, nullptr, CsvWriter},
    {"tsv", {".tsv", ".tab"}, {}, nullptr, TsvWriter},
    {"jsonl", {".jsonl", ".ndjson"}, {}, nullptr, JsonWriter},
    {"json", {".json"}, {}, nullptr, JsonWriter},
    {"table", {}, {}, nullptr, TableWriter},
};

std::string ExtensionOf(const fs::path& path) {
  return arrow::internal::AsciiToLower(path.extension().native());
}

/// Text too may begin with "ORC". A real file has it again before its last byte.
bool EndsAsOrc(const File& file) {
  return file.Size() > 4 && file.ReadAt(file.Size() - 4, 3).view() == "ORC" &&
         file.ReadAt(file.Size() - 5, 1).view() == "\3";  // Its length.
}

const Format* FormatByMagic(const fs::path& path) {
  const File file = File::OpenToRead(path);
  const Buffer start = file.ReadAt(0, std::min<int64_t>(file.Size(), 8));
  for (const Format& format : kFormats) {
    for (const std::string_view magic : format.magics) {
      if (start.view().starts_with(magic) && (format.name != "orc" || EndsAsOrc(file))) {
        return &format;
      }
    }
  }
  return nullptr;
}

}  // namespace

const Format& FormatNamed(const std::string& name) {
  const std::string lower = arrow::internal::AsciiToLower(name);
  std::vector<std::string> names;
  for (const Format& format : kFormats) {
    if (format.name == lower || std::ranges::contains(format.extensions, '.' + lower)) {
      return format;
    }
    names.push_back(format.name);
  }
  Fail<UsageError>("unknown format \"{}\"{}", name, Suggest(name, names));
}

const Format* FormatByExtension(const fs::path& path) {
  for (const Format& format : kFormats) {
    const std::string extension = ExtensionOf(format.is_text() ? WithoutCodec(path) : path);
    if (std::ranges::contains(format.extensions, extension)) return &format;
  }
  return nullptr;
}

bool HasForeignExtension(const fs::path& path) {
  static const std::set<std::string> kForeign = {
      ".7z",   ".arrows", ".avro", ".db",   ".doc", ".docx", ".dta",    ".duckdb",
      ".fits", ".h5ad",   ".html", ".mat",  ".nc",  ".npy",  ".npz",    ".ods",
      ".pdf",  ".pickle", ".pkl",  ".rds",  ".sav", ".sql",  ".sqlite", ".tar",
      ".tgz",  ".txt",    ".xls",  ".xlsx", ".xml", ".yaml", ".zip"};
  return kForeign.contains(ExtensionOf(path)) || CodecByExtension(path) != nullptr;
}

const Format* FormatOfFile(const fs::path& path, const std::string& format) {
  const Format* found = format.empty() ? FormatByExtension(path) : &FormatNamed(format);
  return found != nullptr ? found : FormatByMagic(path);
}

std::unique_ptr<TableFile> OpenTableFile(const fs::path& path, const std::string& format,
                                         const std::string& table, const FormatSettings& options) {
  const Format* found = FormatOfFile(path, format);
  // After a user block, the magic bytes of HDF5 are not the first.
  if (!table.empty() && (found == nullptr || found->is_text())) found = &FormatNamed("hdf5");
  if (found == nullptr || found->open == nullptr) Fail("it is neither Parquet nor Arrow IPC");
  if (std::error_code ignored; fs::file_size(path, ignored) == 0) Fail("the file is empty");
  return found->open(path, table, options);
}

}  // namespace riffle
