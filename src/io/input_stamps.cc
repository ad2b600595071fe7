#include "io/input_stamps.h"

#include <algorithm>
#include <map>

#include <sys/stat.h>

#include "base/error.h"
#include "comm/launcher.h"
#include "io/dataset.h"
#include "io/listing.h"
#include "io/standard_input.h"

namespace riffle {
namespace {

std::vector<std::string> ListIfAny(const std::string& input) {
  try {
    return PathsOf(input);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

bool IsWithin(const fs::path& path, const fs::path& place) {
  return std::ranges::mismatch(place, path).in1 == place.end();
}

InputStamps::Stamp InputStamps::Stamp::Of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {path, -1};
  return {path, status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

InputStamps InputStamps::Of(const Dataset& dataset) {
  InputStamps stamps{.inputs = dataset.listing->inputs};
  for (const ListedFile& file : dataset.listing->files) {
    stamps.files.push_back(Stamp::Of(file.path));
  }
  return stamps;
}

std::optional<std::string> InputStamps::FindChange(const std::vector<fs::path>& own_outputs,
                                                   bool may_be_gone) const {
  if (std::ranges::any_of(inputs, IsStream) && !launcher::IsSupervised()) {
    return "a pipe may give other rows each time";
  }
  std::map<std::string, Stamp> now;
  for (const std::string& input : inputs) {
    for (const std::string& path : ListIfAny(input)) now[path] = Stamp::Of(path);
  }
  if (now.empty() && may_be_gone) return std::nullopt;
  const auto matters = [&](const std::string& path) {
    const fs::path canonical = fs::weakly_canonical(fs::absolute(path));
    return std::ranges::none_of(
        own_outputs, [&](const fs::path& output) { return IsWithin(canonical, output); });
  };
  for (const Stamp& then : files) {
    if (Stamp::Of(then.path) != then && matters(then.path)) return then.path + " has changed";
    now.erase(then.path);
  }
  for (const auto& [path, stamp] : now) {
    if (matters(path)) return path + " is new";
  }
  return std::nullopt;
}

}  // namespace riffle
