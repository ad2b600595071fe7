// The libraries' headers that most files include. Parsing them would be half of a first build.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <ranges>
#include <set>
#include <thread>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/ranges.h>

// riffle formats with fmt, but <ostream> would instantiate std::format in each file, for a second.
// libstdc++ has these declarations itself, though only for C++20.
#if _GLIBCXX_RELEASE == 16
namespace std::__format {
extern template _Sink_iter<char> __do_vformat_to<char, 1>(_Sink_iter<char>, string_view,
                                                          format_context&);
extern template _Sink_iter<wchar_t> __do_vformat_to<wchar_t, 1>(_Sink_iter<wchar_t>, wstring_view,
                                                                wformat_context&);
}  // namespace std::__format
#endif
