#pragma once

/// Marks what the shared library exports.
#define RIFFLE_API __attribute__((visibility("default")))
