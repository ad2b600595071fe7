#include "support/model_table.h"

#include <cmath>

#include <arrow/type.h>
#include <fmt/format.h>

#include "base/bytes.h"
#include "columns/take.h"
#include "columns/text_dictionary.h"
#include "store/block.h"

namespace riffle::test {
namespace {

template <class T>
T Pick(Random& random, const std::vector<T>& choices) {
  return choices[random() % choices.size()];
}

Cell RandomCell(Random& random, int column, uint64_t distinct) {
  using namespace std::string_literals;
  const bool is_awkward = distinct > 1 && random() % 8 == 0;
  const auto number = static_cast<int64_t>(random() % distinct - distinct / 2);
  if (column == 0) {
    return is_awkward ? Pick<int64_t>(random, {INT64_MIN, INT64_MAX, -1, 0}) : number;
  }
  if (column == 1) {
    return is_awkward ? Pick<double>(random, {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 5e-324})
                      : static_cast<double>(number) / 3;
  }
  if (!is_awkward) return fmt::format("a shared prefix {}", number);
  return Pick<std::string>(
      random, {"", "\0"s, "a", "a\0"s, "a share", "a shared", "\xFF", std::string(300, 'a')});
}

Column ToColumn(std::span<const Row> rows, int index, const arrow::Field& field) {
  const ColumnType type = TypeOf(*field.type());
  TextDictionary texts;
  texts.Add("");
  Column column = Column::Fixed(type.is_variable() ? 4 : 8, rows.size());
  column.validity = Buffer::Allocate(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const Cell& cell = rows[row][index];
    column.valid()[row] = cell.index() == 0 ? 0 : 1;
    if (type.is_variable()) {
      column.codes()[row] = cell.index() == 0 ? 0 : texts.Add(std::get<std::string>(cell));
    } else if (const auto* real = std::get_if<double>(&cell)) {
      column.as<double>()[row] = *real;
    } else {
      column.as<int64_t>()[row] =
          cell.index() == 0 ? row : std::get<int64_t>(cell);  // NULLs hold junk.
    }
  }
  if (column.validity.view().find('\0') == std::string_view::npos) column.validity = {};
  if (!type.is_variable()) return column;
  column.layout = Column::kCoded;
  column.dictionary = texts.ToColumn();
  return field.name() == "coded" ? column : Decoded(column);
}

class BatchSource final : public Source {
 public:
  BatchSource(SchemaPtr schema, std::vector<Extent> extents,
              std::vector<std::vector<Batch>> batches)
      : Source(std::move(schema), std::move(extents)), batches_(std::move(batches)) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    for (const Batch& batch : batches_[split]) sink(batch.Select(columns));
  }

 private:
  std::vector<std::vector<Batch>> batches_;
};

}  // namespace

int Compare(const Cell& a, const Cell& b) {
  if (const auto* x = std::get_if<double>(&a);
      x != nullptr && (std::isnan(*x) || std::isnan(std::get<double>(b)))) {
    return int{std::isnan(*x)} - int{std::isnan(std::get<double>(b))};
  }
  return int{b < a} - int{a < b};
}

bool IsBefore(const Row& a, const Row& b, const std::vector<SortKey>& keys) {
  for (const SortKey& key : keys) {
    const bool a_is_null = a[key.column].index() == 0;
    const bool b_is_null = b[key.column].index() == 0;
    if (a_is_null != b_is_null) return a_is_null == key.nulls_first;
    const int order = a_is_null ? 0 : Compare(a[key.column], b[key.column]);
    if (order != 0) return (order < 0) != key.descending;
  }
  return false;
}

std::vector<std::string> Spell(const std::vector<Row>& rows) {
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (const Cell& cell : row) {
      if (const auto* integer = std::get_if<int64_t>(&cell)) line += fmt::to_string(*integer);
      if (const auto* real = std::get_if<double>(&cell)) line += fmt::to_string(*real);
      if (const auto* text = std::get_if<std::string>(&cell)) line += '"' + *text + '"';
      line += '|';
    }
  }
  return lines;
}

SchemaPtr ModelSchema() {
  return arrow::schema({{"int", arrow::int64()},
                        {"double", arrow::float64()},
                        {"text", arrow::utf8()},
                        {"coded", arrow::utf8()},
                        {"row", arrow::int64()}});
}

std::vector<Row> RandomRows(Random& random, size_t count) {
  std::vector<Row> rows(count);
  for (int column = 0; column < kModelKeyColumns; ++column) {
    const auto distinct = Pick<uint64_t>(random, {1, 3, 40, 2000, UINT64_MAX});
    const auto null_percent = Pick<uint64_t>(random, {0, 0, 10, 90, 100});
    for (Row& row : rows) {
      row.push_back(random() % 100 < null_percent ? Cell() : RandomCell(random, column, distinct));
    }
  }
  for (int64_t number = 0; Row& row : rows) row.emplace_back(number++);
  return rows;
}

std::vector<SortKey> RandomKeys(Random& random) {
  std::vector<SortKey> keys(1 + random() % 3);
  for (SortKey& key : keys) {
    key = {static_cast<int>(random() % kModelKeyColumns), random() % 2 == 0, random() % 2 == 0};
  }
  return keys;
}

Batch ToBatch(std::span<const Row> rows, const arrow::Schema& schema) {
  Batch batch{std::ssize(rows), {}};
  for (int i = 0; i < schema.num_fields(); ++i) {
    batch.columns.push_back(ToColumn(rows, i, *schema.field(i)));
  }
  return batch;
}

std::vector<Row> ToRows(const Batch& batch, const arrow::Schema& schema) {
  std::vector<Row> rows(batch.rows);
  for (int i = 0; i < schema.num_fields(); ++i) {
    const Column& column = batch.columns[i];
    const ColumnType::Kind kind = TypeOf(*schema.field(i)->type()).kind;
    for (int64_t row = 0; row < batch.rows; ++row) {
      rows[row].push_back(column.IsNull(row)           ? Cell()
                          : kind == ColumnType::kText  ? Cell(std::string(column.BytesAt(row)))
                          : kind == ColumnType::kFloat ? Cell(column.as<double>()[row])
                          : column.width == 1          ? Cell(int64_t{column.as<uint8_t>()[row]})
                                                       : Cell(column.as<int64_t>()[row]));
    }
  }
  return rows;
}

std::unique_ptr<Source> Distribute(const std::vector<Row>& rows, const SchemaPtr& schema,
                                   const Communicator& comm, uint64_t seed) {
  Random random(seed);
  std::vector<size_t> cuts = {0, rows.size()};
  while (cuts.size() <= comm.size()) {
    cuts.push_back(random() % 4 == 0 ? 0 : random() % (rows.size() + 1));
  }
  std::ranges::sort(cuts);
  std::vector<Extent> extents;
  std::vector<std::vector<Batch>> batches;
  const size_t end = cuts[comm.rank() + 1];
  for (size_t row = cuts[comm.rank()]; row < end;) {
    if (batches.empty() || random() % 2 == 0) {
      batches.emplace_back();
      extents.emplace_back();
    }
    const size_t count = std::min<size_t>(1 + random() % (1 + rows.size() / 16), end - row);
    const Batch& batch =
        batches.back().emplace_back(ToBatch(std::span(rows).subspan(row, count), *schema));
    extents.back() += {batch.rows, batch.ByteSize()};
    row += count;
  }
  return std::make_unique<BatchSource>(schema, std::move(extents), std::move(batches));
}

std::vector<Row> Collect(RankContext& context, const Source& source) {
  std::vector<ByteWriter> splits(source.splits().size());
  context.ForEachTask(splits.size(), [&](int64_t split) {
    source.Read(split, FirstIndices(source.schema()->num_fields()),
                [&](const Batch& batch) { splits[split].PutString(Block::Encode(batch).view()); });
  });
  std::string own;
  for (const ByteWriter& split : splits) own += split.view();
  std::vector<Row> rows;
  for (const std::string& bytes : context.comm.AllGather(own)) {
    for (ByteReader in(bytes); !in.done();) {
      const Batch batch = Block::Decode(Buffer::CopyOf(in.GetString()), TypesOf(*source.schema()));
      std::ranges::move(ToRows(batch, *source.schema()), std::back_inserter(rows));
    }
  }
  return rows;
}

}  // namespace riffle::test
