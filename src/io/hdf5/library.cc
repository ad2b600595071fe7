#include "io/hdf5/library.h"

#include <mutex>
#include <string>

#include "base/error.h"

namespace riffle::hdf5 {
namespace {

std::recursive_mutex library_mutex;

}  // namespace

Lock::Lock() {
  library_mutex.lock();
  // The library's own clean-up would run before that of statics that hold handles.
  [[maybe_unused]] static const herr_t once = H5dont_atexit();
  // A thread-safe build has this setting for each thread.
  [[maybe_unused]] thread_local const herr_t quiet = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() { library_mutex.unlock(); }

void FailWithCause() {
  std::string cause;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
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
