#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/output_format.h"
#include "io/table_file.h"
#include "riffle/options.h"

namespace riffle {

struct Format {
  /// Text is read through io/text/, and may be compressed as a whole.
  bool is_text() const { return magics.empty() && !extensions.empty(); }

  std::string name;
  std::vector<std::string> extensions;  ///< The first is for files that riffle names.
  std::vector<std::string_view> magics;
  /// Null for text.
  std::unique_ptr<TableFile> (*open)(const fs::path&, const std::string& table,
                                     const FormatSettings& options);
  std::unique_ptr<OutputFormat> (*writer)(const FormatOptions&);
};

const Format& FormatNamed(const std::string& name);

/// Null if the extension is of no format that riffle has. That of text may precede a codec's.
const Format* FormatByExtension(const fs::path& path);

/// Whether the name ends as files of some other format or of a codec do.
bool HasForeignExtension(const fs::path& path);

/// Goes by `format` unless that is empty, then by the extension, then by the first bytes. Null if
/// none of them says, which leaves text of some kind.
const Format* FormatOfFile(const fs::path& path, const std::string& format);

/// Opens a file that is not text. `table` is that of an input PATH:/table. Of a reader's
/// `options`, only HDF5 takes one: the encoding.
std::unique_ptr<TableFile> OpenTableFile(const fs::path& path, const std::string& format,
                                         const std::string& table = "",
                                         const FormatSettings& options = {});

}  // namespace riffle
