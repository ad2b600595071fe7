#pragma once

#include "riffle/export.h"
#include "riffle/udf.h"

/// Begins the function that riffle calls, on every rank, when it loads a plugin:
///
///   RIFFLE_PLUGIN(functions) {
///     functions.registerScalar("twice", [](double x) { return 2 * x; });
///   }
///
/// A plugin links nothing of riffle's: g++ -std=c++20 -O2 -shared -fPIC -I PREFIX/include mine.cc
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter.
#define RIFFLE_PLUGIN(registry)                           \
  extern "C" RIFFLE_API int riffle_plugin_api_version() { \
    return riffle::detail::kPluginApiVersion;             \
  }                                                       \
  extern "C" RIFFLE_API void riffle_plugin_register(riffle::FunctionRegistry& registry)
// NOLINTEND(bugprone-macro-parentheses)
