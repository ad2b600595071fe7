// What tests/bench/user_functions.py times beside the built-in functions that do the same.

#include <cmath>

#include <riffle/plugin.h>

RIFFLE_PLUGIN(functions) {
  using std::string;
  using std::string_view;
  functions.registerScalar("my_times", [](double x, double y) { return x * y; });
  functions.registerScalar("my_sqrt", [](double x) { return std::sqrt(x); });
  functions.registerScalar("my_plus", [](int64_t x, int64_t y) { return x + y; });
  functions.registerScalar("my_octet_length",
                           [](string_view text) { return static_cast<int>(text.size()); });
  functions.registerScalar("my_contains", [](string_view text, string_view part) {
    return text.find(part) != string_view::npos;
  });
  functions.registerScalar("my_left",
                           [](string_view text, int count) { return text.substr(0, count); });
  functions.registerScalar("my_upper", [](string text) {
    for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return text;
  });
  functions.registerAggregate("my_sum", 0, [](double& sum, double x) { sum += x; }, std::plus());
}
