#include "api/plugins.h"

#include <map>
#include <mutex>
#include <set>

#include <dlfcn.h>
#include <elf.h>

#include "api/function_registry.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "comm/communicator.h"
#include "expr/user/guard.h"

namespace riffle {
namespace {

/// The loader would crash on a library that is cut off, as one is while it is being copied.
void CheckLibrary(const File& file, const std::string& path) {
  const auto size = static_cast<uint64_t>(file.Size());
  Elf64_Ehdr header{};
  if (size >= sizeof(header)) header = Load<Elf64_Ehdr>(file.ReadAt(0, sizeof(header)).data());
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    Fail("the plugin {} is no shared library; build it with g++ -std=c++20 -O2 -shared -fPIC",
         path);
  }
  if (header.e_ident[EI_CLASS] == ELFCLASS64 &&
      header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize > size) {
    Fail("the plugin {} is cut off", path);
  }
}

uint64_t HashOfLibrary(const std::string& path) {
  constexpr int64_t kPieceBytes = 1 << 20;
  if (!fs::is_regular_file(path)) {
    Fail("the plugin {} {}", path, fs::exists(path) ? "is no file" : "does not exist");
  }
  const File file = File::OpenToRead(path);
  CheckLibrary(file, path);
  uint64_t hash = 0;
  for (int64_t offset = 0, size = file.Size(); offset < size; offset += kPieceBytes) {
    hash = HashText(file.ReadAt(offset, std::min(kPieceBytes, size - offset)).view(), hash);
  }
  return hash;
}

/// The loader knows a library by its path, and would give the old code for a new file.
void CheckSameAsLoaded(void* library, uint64_t hash, const std::string& path) {
  static std::mutex mutex;
  static std::map<void*, uint64_t> hashes;
  const std::scoped_lock lock(mutex);
  if (hashes.emplace(library, hash).first->second != hash) {
    Fail("the plugin {} has changed since this process loaded it", path);
  }
}

template <class Function>
Function* Find(void* library, const char* symbol, const std::string& path) {
  void* const address = dlsym(library, symbol);
  if (address == nullptr) {
    Fail("the library {} is no plugin: it lacks RIFFLE_PLUGIN, from riffle/plugin.h", path);
  }
  return reinterpret_cast<Function*>(address);
}

void LoadPlugin(const std::string& path, uint64_t hash, int ranks, sql::Catalog& catalog) {
  // A path without a slash would be looked for among the system's libraries.
  void* const library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) Fail("could not load the plugin {}: {}", path, dlerror());
  CheckSameAsLoaded(library, hash, path);
  const int version = Find<int()>(library, "riffle_plugin_api_version", path)();
  if (version != detail::kPluginApiVersion) {
    Fail(
        "the plugin {} was built for version {} of the plugin API, but this riffle has version "
        "{}; build it again with this riffle's headers",
        path, version, detail::kPluginApiVersion);
  }
  auto* const add = Find<void(FunctionRegistry&)>(library, "riffle_plugin_register", path);
  CatalogRegistry registry(catalog, ranks, path);
  Guard("the plugin " + path, ranks)([&] { add(registry); });
}

}  // namespace

std::string LoadPlugins(Communicator& comm, const std::vector<std::string>& paths,
                        sql::Catalog& catalog) {
  std::string identity;
  std::set<uint64_t> loaded;
  for (const std::string& path : paths) {
    const uint64_t hash = HashOfLibrary(path);
    const std::vector<uint64_t> hashes = comm.AllGatherValues(hash);
    if (const auto other =
            std::ranges::find_if(hashes, std::bind_front(std::not_equal_to(), hashes[0]));
        other != hashes.end()) {
      Fail<UsageError>("the plugin {} is not the same file on rank 0 and rank {}", path,
                       other - hashes.begin());
    }
    if (!loaded.insert(hash).second) continue;
    LoadPlugin(path, hash, comm.size(), catalog);
    identity += fmt::format("plugin {:016x}\n", hash);
  }
  return identity;
}

}  // namespace riffle
