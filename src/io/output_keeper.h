#pragma once

#include <set>
#include <string>

#include "base/file.h"

namespace riffle {

/// The owner of an output folder that is a saved table, which has a say in its commit. Only the
/// root's is asked.
class OutputKeeper {
 public:
  virtual ~OutputKeeper() = default;

  /// Keeps other writers out until the result goes. It is called before the rows are written and
  /// again to commit them, and fails if they must not be. Null if there is nothing to do.
  virtual Owner Lock() = 0;

  // These are called under the lock, just before and after `built` takes the folder's place.
  virtual void BeforeSwap(const fs::path& built) = 0;
  virtual void AfterSwap() = 0;

  /// Of the key=value folders with `old` rows, those that make way when `written` get new ones.
  virtual std::set<fs::path> Replaced(const std::set<fs::path>& old,
                                      const std::set<fs::path>& written) const = 0;

  /// A file whose name begins so may be put into `built`.
  static constexpr std::string_view kMarkerPrefix = ".riffle-made-";
};

}  // namespace riffle
