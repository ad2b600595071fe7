// The functions that tests/cli/test_plugins.py calls.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <numeric>
#include <set>

#include <riffle/plugin.h>
#include <unistd.h>

namespace {

using namespace std::chrono;
using riffle::FunctionRegistry;
using std::optional;
using std::span;
using std::string;
using std::string_view;
using std::vector;

template <class T>
void AddEcho(FunctionRegistry& functions, const string& type) {
  functions.registerScalar("echo_" + type, [](const T& value) { return value; });
}

void AddEchoes(FunctionRegistry& functions) {
  AddEcho<bool>(functions, "bool");
  AddEcho<int8_t>(functions, "int8");
  AddEcho<int16_t>(functions, "int16");
  AddEcho<int>(functions, "int32");
  AddEcho<long long>(functions, "int64");
  AddEcho<uint8_t>(functions, "uint8");
  AddEcho<uint64_t>(functions, "uint64");
  AddEcho<float>(functions, "float");
  AddEcho<optional<double>>(functions, "double");
  AddEcho<string>(functions, "string");
  AddEcho<optional<string_view>>(functions, "view");
  AddEcho<vector<std::byte>>(functions, "binary");
  AddEcho<year_month_day>(functions, "date");
  AddEcho<system_clock::time_point>(functions, "timestamp");
  AddEcho<local_time<microseconds>>(functions, "local");
  AddEcho<microseconds>(functions, "duration");
  AddEcho<vector<optional<string>>>(functions, "texts");
  AddEcho<vector<optional<vector<int64_t>>>>(functions, "nested");
  AddEcho<vector<bool>>(functions, "flags");
  AddEcho<std::array<double, 3>>(functions, "vector");
}

struct Odd {};

void AddScalars(FunctionRegistry& functions) {
  functions.registerScalar("answer", [] { return 42; });
  functions.registerScalar("Twice", [](int64_t x) { return 2 * x; });
  functions.registerScalar("parity", [](int64_t x) { return x % 2 == 0 ? "even" : "odd"; });
  functions.registerScalar("or_else", [](optional<int64_t> x, int64_t y) { return x.value_or(y); });
  functions.registerScalar("halve",
                           [](int64_t x) { return x % 2 == 0 ? optional(x / 2) : std::nullopt; });
  functions.registerScalar("tail_of", [](const string& text, int count) {
    return string_view(text).substr(std::min<size_t>(count, text.size()));
  });
  functions.registerScalar("total", [](span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  });
  functions.registerScalar("week_later", [](sys_days day) { return day + days(7); });
  functions.registerScalar("whole_seconds", [](sys_seconds time) { return time; });
  functions.registerBatch("label_all",
                          [](span<const int64_t> ids, span<const optional<string>> tags) {
                            vector<string> labels;
                            for (size_t i = 0; i < ids.size(); ++i) {
                              labels.push_back(tags[i].value_or("?") + std::to_string(ids[i]));
                            }
                            return labels;
                          });
  functions.registerBatch("too_few",
                          [](span<const int64_t> ids) { return vector<int64_t>(ids.size() - 1); });

  // Riffle catches what is thrown for a row that it only tries, so these end the process.
  functions.registerScalar("inverse", [](int64_t x) {
    if (x == 0) std::abort();
    return 60 / x;
  });
  functions.registerScalar("digit", [](string_view text) {
    if (text.size() != 1 || std::isdigit(text[0]) == 0) std::abort();
    return text[0] - '0';
  });
  functions.registerScalar("is_digit", [](string_view text) { return std::isdigit(text[0]) != 0; });

  functions.registerScalar("throw_at", [](int64_t x, int64_t bad, string_view kind) {
    if (x != bad) return x;
    if (kind == "text") throw "plain text";
    if (kind == "odd") throw Odd();
    if (kind == "memory") throw std::bad_alloc();
    throw std::runtime_error("bad\x1b value");
  });
  functions.registerScalar("fail_if_told", [](int64_t x) {
    if (std::getenv("PROBE_FAILS") != nullptr) throw std::runtime_error("told to");
    return x;
  });

  functions.registerScalar("ticket",
                           [] {
                             static std::atomic<int64_t> next = int64_t{getpid()} << 32;
                             return next++;
                           },
                           {.is_deterministic = false});
}

struct Digest {
  optional<string> longest;
  std::map<string, vector<int64_t>> ids;
  std::pair<int64_t, std::set<size_t>> rows_and_lengths;
};

class Span {
 public:
  void Add(int64_t x) { ends_.push_back(x); }
  void Add(const Span& later) { ends_.insert(ends_.end(), later.ends_.begin(), later.ends_.end()); }
  int64_t Width() const { return ends_.empty() ? 0 : ends_.back() - ends_.front(); }
  auto fields() { return std::tie(ends_); }

 private:
  vector<int64_t> ends_;
};

void AddAggregates(FunctionRegistry& functions) {
  functions.registerAggregate(
      "add_up", 0, [](int64_t sum, int64_t x) { return sum + x; }, std::plus());
  functions.registerAggregate(
      "count_nulls", 0, [](int& nulls, optional<int64_t> x) { nulls += x ? 0 : 1; }, std::plus());
  functions.registerAggregate(
      "glue", "", [](string& all, string_view text) { all += text; },
      [](string& all, const string& later) { all += later; });
  functions.registerAggregate(
      "width", {}, [](Span& all, int64_t x) { all.Add(x); },
      [](Span& all, const Span& later) { all.Add(later); },
      [](const Span& all) { return all.Width(); });

  const auto merge = [](Digest& all, const Digest& later) {
    if (later.longest && (!all.longest || later.longest->size() > all.longest->size())) {
      all.longest = later.longest;
    }
    for (const auto& [text, ids] : later.ids) {
      all.ids[text].insert(all.ids[text].end(), ids.begin(), ids.end());
    }
    const auto& [rows, lengths] = later.rows_and_lengths;
    all.rows_and_lengths.first += rows;
    all.rows_and_lengths.second.insert(lengths.begin(), lengths.end());
  };
  functions.registerAggregate(
      "digest", {},
      [merge](Digest& all, const string& text, int64_t id) {
        merge(all, {text, {{text, {id}}}, {1, {text.size()}}});
      },
      merge,
      [](const Digest& all) {
        vector<int64_t> numbers = {all.rows_and_lengths.first,
                                   std::ssize(all.rows_and_lengths.second),
                                   std::ssize(all.longest.value_or(""))};
        for (const auto& [text, ids] : all.ids) {
          numbers.insert(numbers.end(), ids.begin(), ids.end());
        }
        return numbers;
      });

  using Bins = vector<int64_t>;
  functions.registerAggregate(
      "fullest_bin", Bins(1000), [](Bins& bins, int64_t x) { ++bins[x % 1000]; },
      [](Bins& bins, const Bins& later) {
        std::ranges::transform(bins, later, bins.begin(), std::plus());
      },
      [](const Bins& bins) { return std::ranges::max_element(bins) - bins.begin(); });

  // The argument says which step throws.
  using Step = std::array<char, 3>;
  const auto check = [](const Step& step, char own) {
    if (step[0] == own) throw std::logic_error(string("in step ") + own);
  };
  functions.registerAggregate(
      "throw_in", {}, [=](Step& step, string_view name) { check(step = {name[0]}, 'u'); },
      [=](Step& step, const Step& later) { check(step = later, 'm'); },
      [=](const Step& step) { return check(step, 'f'), true; });
}

}  // namespace

RIFFLE_PLUGIN(functions) {
  AddEchoes(functions);
  AddScalars(functions);
  AddAggregates(functions);
}
