#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace riffle {

struct Dataset;

/// What tells whether the files of a table have changed: their names, sizes and times.
struct InputStamps {
  struct Stamp {
    static void Fields(auto& self, auto visit) { visit(self.path, self.bytes, self.modified); }
    bool operator==(const Stamp&) const = default;

    /// With -1 bytes if there is no such file.
    static Stamp Of(const std::string& path);

    std::string path;
    int64_t bytes = 0;
    int64_t modified = 0;  ///< In nanoseconds.
  };

  static InputStamps Of(const Dataset& dataset);
  static void Fields(auto& self, auto visit) { visit(self.inputs, self.files); }
  bool operator==(const InputStamps&) const = default;

  /// How the table differs now, if it does, apart from files in the places `own_outputs`.
  /// With `may_be_gone`, a table of which nothing is left counts as unchanged.
  std::optional<std::string> FindChange(const std::vector<fs::path>& own_outputs,
                                        bool may_be_gone) const;

  std::vector<std::string> inputs;
  std::vector<Stamp> files;
};

/// Whether `path` is `place` or lies below it. Both must be canonical.
bool IsWithin(const fs::path& path, const fs::path& place);

}  // namespace riffle
