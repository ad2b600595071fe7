#include "io/hdf5/library.h"

#include <cstdlib>
#include <mutex>
#include <string>

#include "base/error.h"

namespace riffle::hdf5 {
namespace {

std::recursive_mutex library_mutex;
int lock_depth = 0;

/// How errors were printed before the outermost Lock: the program around riffle may rely on it.
H5E_auto2_t former_printer = nullptr;
void* former_printer_data = nullptr;

}  // namespace

Lock::Lock() {
  library_mutex.lock();
  if (lock_depth++ > 0) return;
  H5Eget_auto2(H5E_DEFAULT, &former_printer, &former_printer_data);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  if (--lock_depth == 0) H5Eset_auto2(H5E_DEFAULT, former_printer, former_printer_data);
  library_mutex.unlock();
}

void FailWithCause() {
  std::string cause;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  // After a damaged file the library may fail to shut down, and would say so after this error.
  [[maybe_unused]] static const int once =
      std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
  Fail("libhdf5 says: {}", cause.empty() ? "the call failed" : cause);
}

Handle::Handle(const Handle& other) : id_(other.id_) {
  if (id_ < 0) return;
  const Lock lock;
  H5Iinc_ref(id_);
}

Handle::~Handle() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

Handle FileAccess() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  Checked(H5Pset_fapl_sec2(*access));
  Checked(H5Pset_file_locking(*access, /*use_file_locking=*/false, /*ignore_when_disabled=*/true));
  return access;
}

}  // namespace riffle::hdf5
