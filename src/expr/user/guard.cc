#include "expr/user/guard.h"

#include <boost/core/demangle.hpp>
#include <cxxabi.h>

#include "base/error.h"

namespace riffle {
namespace {

std::string DescribeCurrentException() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const std::string& text) {
    return text;
  } catch (const char* text) {
    return text == nullptr ? "" : text;
  } catch (...) {
    const std::type_info* type = abi::__cxa_current_exception_type();
    return "it threw an exception of type " +
           (type == nullptr ? "unknown" : boost::core::demangle(type->name()));
  }
}

}  // namespace

void Guard::FailForCurrentException() const {
  constexpr size_t kMostBytes = 2000;
  const std::string cause = DescribeCurrentException();
  Fail("{} failed: {}{}{}", subject_, Printable(std::string_view(cause).substr(0, kMostBytes)),
       cause.size() > kMostBytes ? "..." : "", is_alone_ ? " (rank 0)" : "");
}

}  // namespace riffle
