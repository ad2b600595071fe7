#include <cstdlib>
#include <cstring>

#include "comm/launcher.h"
#include "riffle/export.h"

// UCX, which libmpi loads, spends 40 ms patching mmap so that it can cache the memory that network
// cards have pinned. A job on one host has no use for that. UCX asks for the setting before any
// code of the program could call setenv, so the program answers the question itself.
extern "C" RIFFLE_API char* getenv(const char* name) noexcept {
  static char no[] = "no";
  char* value = secure_getenv(name);
  const bool is_open = value == nullptr && std::strcmp(name, "UCX_MEM_EVENTS") == 0;
  return is_open && riffle::launcher::IsOnOneHost() ? no : value;
}
