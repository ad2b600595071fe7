#include "io/generators.h"

#include <bit>
#include <cmath>

#include <arrow/type.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/hash.h"
#include "columns/text_dictionary.h"
#include "io/tpch/tpch.h"
#include "io/tpch/tpch_values.h"

namespace riffle {
namespace {

constexpr std::string_view kTpch = "tpch";  // Its tables are tpch.orders and so on.
constexpr int64_t kUsers = 10'000'000;
constexpr int64_t kHotKey = 42;
constexpr int kSites = 1000;

/// One column of some rows, with its own stream of random numbers.
struct Request {
  uint64_t Random(int64_t row) const { return RandomWord(seed, row); }
  double Uniform(int64_t row) const { return (Random(row) >> 11) * 0x1p-53; }

  template <class T, class ValueAt>
  Column Fill(ValueAt value_at, Column column = {}) const {
    if (!column.values) column = Column::Fixed(sizeof(T), rows.size());
    for (int64_t i = 0; i < rows.size(); ++i) column.as<T>()[i] = value_at(rows.begin + i);
    return column;
  }

  RowRange rows;
  int64_t table_rows;
  uint64_t seed;
};

Column Time(const Request& request) {
  return request.Fill<double>([&](int64_t row) { return request.Uniform(row); });
}

template <class Name>
Column OneOf(const Request& request, int count, Name name) {
  TextDictionary names;
  for (int i = 0; i < count; ++i) names.Add(name(i));
  return request.Fill<uint32_t>([&](int64_t row) { return ScaleTo(request.Random(row), count); },
                                Column::Coded(request.rows.size(), names.ToColumn()));
}

Column RandomHex(const Request& request, std::string_view prefix, int digits) {
  ByteWriter text;
  text.Reserve(request.rows.size() * (prefix.size() + digits));
  PoolVector<size_t> ends;
  for (int64_t row = request.rows.begin; row < request.rows.end; ++row) {
    text.Append(prefix);
    char* out = text.Reserve(digits);
    uint64_t bits = 0;
    for (int i = 0; i < digits; ++i, bits >>= 4) {
      if (i % 16 == 0) bits = request.Random(row * digits + i);
      out[i] = "0123456789abcdef"[bits & 15];
    }
    text.Commit(out + digits);
    ends.push_back(text.size());
  }
  return Column::TextFromEnds(text.Finish(), ends);
}

template <class T, int64_t kLeast, int64_t kCount>
Column UniformInteger(const Request& request) {
  return request.Fill<T>(
      [&](int64_t row) { return kLeast + ScaleTo(request.Random(row), kCount); });
}

Column HotId(const Request& request) {
  const auto percent = [&](int64_t row) { return Mix(request.Random(row)) % 100; };
  Column column = request.Fill<int64_t>([&](int64_t row) {
    return percent(row) < 30 ? kHotKey
                             : static_cast<int64_t>(std::pow(kUsers, request.Uniform(row)));
  });
  column.validity = request.Fill<uint8_t>([&](int64_t row) { return percent(row) < 95; }).values;
  return column;
}

Column Amount(const Request& request) {
  return request.Fill<double>([&](int64_t row) {
    return static_cast<double>(ScaleTo(request.Random(row), 100'000)) / 100;
  });
}

/// A permutation of the row numbers: a bijection on the next power of two, applied until it fits.
Column ShuffledId(const Request& request) {
  const int bits = std::bit_width<uint64_t>(request.table_rows);
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  return request.Fill<int64_t>([&](uint64_t id) {
    do {
      for (int round = 0; round < 3; ++round) {
        id = (id * 0x9E3779B97F4A7C15 + request.Random(round)) & mask;
        id ^= id >> (bits / 2 + 1);
      }
    } while (id >= request.table_rows);
    return id;
  });
}

struct ColumnRecipe {
  std::string name;
  TypePtr type;
  int bytes;
  Column (*make)(const Request&);
};

struct TableRecipe {
  std::string name;
  int64_t usual_rows;
  std::vector<ColumnRecipe> columns;
};

const TableRecipe& RecipeOf(const std::string& name) {
  using arrow::float64, arrow::int64, arrow::utf8;
  constexpr int64_t kStartOf2024 = 1'704'067'200'000'000;
  constexpr int64_t kLeapYear = 366 * 86'400'000'000;
  static const std::vector<TableRecipe> kRecipes = {
      {"records",
       100'000'000,
       {{"time", float64(), 8, Time},
        {"id", utf8(), 4,
         [](const Request& r) { return OneOf(r, 1, [](int) { return "xxx"; }); }}}},
      {"gray",
       10'000'000,
       {{"k", utf8(), 26, [](const Request& r) { return RandomHex(r, "", 10); }},
        {"payload", utf8(), 106, [](const Request& r) { return RandomHex(r, "", 90); }}}},
      {"events",
       30'000'000,
       {{"user_id", int64(), 8, UniformInteger<int64_t, 0, kUsers>},
        {"hot_id", int64(), 9, HotId},
        {"site", utf8(), 4,
         [](const Request& r) {
           return OneOf(r, kSites, [](int i) { return fmt::format("site_{}", i); });
         }},
        {"at_time", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), 8,
         UniformInteger<int64_t, kStartOf2024, kLeapYear>},
        {"amount", float64(), 8, Amount}}},
      {"users",
       kUsers,
       {{"id", int64(), 8, ShuffledId},
        {"name", utf8(), 31, [](const Request& r) { return RandomHex(r, "user_", 10); }},
        {"age", arrow::int32(), 4, UniformInteger<int32_t, 18, 72>}}},
  };
  std::vector<std::string> names;
  for (const TableRecipe& recipe : kRecipes) {
    if (recipe.name == name) return recipe;
    names.push_back(recipe.name);
  }
  names.emplace_back(kTpch);
  Fail<UsageError>("unknown table \"{}\"{}", name, Suggest(name, names));
}

TableMaker MakerOf(const GeneratedTable& table) {
  if (const std::string prefix = std::string(kTpch) + '.'; table.name.starts_with(prefix)) {
    return tpch::MakerOf(table.name.substr(prefix.size()), table.rows, table.seed);
  }
  const TableRecipe& recipe = RecipeOf(table.name);
  Extent row{1, 0};
  arrow::FieldVector fields;
  for (const ColumnRecipe& column : recipe.columns) {
    fields.push_back(arrow::field(column.name, column.type));
    row.bytes += column.bytes;
  }
  const auto make = [&recipe, table](RowRange rows, std::span<const int> columns) {
    Batch batch{rows.size(), {}};
    for (const int index : columns) {
      const ColumnRecipe& column = recipe.columns[index];
      const uint64_t seed = RandomWord(table.seed, HashText(column.name));
      batch.columns.push_back(column.make({rows, table.rows, seed}));
    }
    return batch;
  };
  return {arrow::schema(fields), table.rows, row, true, make};
}

class GeneratedSource final : public Source {
 public:
  GeneratedSource(const RankContext& context, TableMaker maker)
      : Source(maker.schema, {}), maker_(std::move(maker)), tuning_(context.tuning) {
    constexpr int64_t kMostSplits = 4096;
    const Communicator& comm = context.comm;
    const int64_t first = ShareBegin(maker_.units, comm.size(), comm.rank());
    const int64_t units = ShareBegin(maker_.units, comm.size(), comm.rank() + 1) - first;
    const int64_t count =
        std::min({CeilDiv(units * maker_.unit.bytes, tuning_.split_bytes), units, kMostSplits});
    for (int64_t i = 0; i < count; ++i) {
      const RowRange range{first + ShareBegin(units, count, i),
                           first + ShareBegin(units, count, i + 1)};
      ranges_.push_back(range);
      splits_.push_back({range.size() * maker_.unit.rows, range.size() * maker_.unit.bytes});
    }
    has_exact_rows_ = maker_.has_exact_rows;
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const RowRange range = ranges_[split];
    const Extent& extent = splits()[split];
    const int64_t step = CeilDiv(RowsPerBatch(extent, extent.rows, tuning_), maker_.unit.rows);
    for (int64_t begin = range.begin; begin < range.end; begin += step) {
      sink(maker_.make({begin, std::min(begin + step, range.end)}, columns));
    }
  }

 private:
  TableMaker maker_;
  std::vector<RowRange> ranges_;
  Tuning tuning_;
};

}  // namespace

SchemaPtr GeneratedSchema(const std::string& name) { return MakerOf({name}).schema; }

int64_t UsualRows(const std::string& name) {
  return name.starts_with(kTpch) ? tpch::kLinesAtScale1 : RecipeOf(name).usual_rows;
}

std::unique_ptr<Source> Generate(const RankContext& context, const GeneratedTable& table) {
  return std::make_unique<GeneratedSource>(context, MakerOf(table));
}

}  // namespace riffle
