#pragma once

#include <cstddef>
#include <cstdint>

// Numbers and times as Spark writes them. Each function needs kLongestScalar bytes at `out`, and
// returns the end of the text.

namespace riffle {

constexpr size_t kLongestScalar = 64;

char* SpellUnsigned(uint64_t value, char* out);
char* SpellInteger(int64_t value, char* out);

/// As Java does: the shortest digits that read back, with an exponent outside 0.001 to 1e7.
char* SpellFloat(float value, char* out);
char* SpellFloat(double value, char* out);

/// `value` divided by 10 to the power of `scale`, which is from 0 to 18.
char* SpellDecimal(int64_t value, int scale, char* out);

char* SpellDate(int64_t days, char* out);

/// The decimals end with the last that is not zero; with `in_threes` there are 3, 6 or 9.
char* SpellTime(int64_t nanos_of_day, bool in_threes, char* out);

}  // namespace riffle
