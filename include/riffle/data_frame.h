#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "riffle/column.h"
#include "riffle/error.h"
#include "riffle/options.h"
#include "riffle/row.h"
#include "riffle/udf.h"

namespace arrow {
template <class T>
class Result;
class Schema;
class Table;
}  // namespace arrow

namespace riffle::api {

class DataFrameWriter;
class GroupedData;
struct FrameHandle;

struct ColumnDescription {
  std::string name;
  std::string type;  ///< As SQL writes it.
};

/// An immutable recipe for a table that is spread over a session's ranks. It is cheap to copy.
///
/// Only the calls marked so are collective: all ranks make them, in the same order, on DataFrames
/// that they have built alike, and a failure throws the same Error on each. The others only plan,
/// and throw at once if a name or a type is wrong.
class RIFFLE_API DataFrame {
 public:
  std::vector<std::string> columns() const;
  std::vector<ColumnDescription> schema() const;
  std::shared_ptr<arrow::Schema> arrowSchema() const;

  /// This DataFrame's own column, which a join cannot confuse with another's of that name.
  Column operator[](const std::string& name) const;

  // A call that takes Columns also takes any number of columns, names and vectors of them.

  DataFrame select(const Columns& columns) const;
  DataFrame selectExpr(const Strings& expressions) const;
  DataFrame filter(const Column& condition) const;
  DataFrame filter(const std::string& condition) const { return filter(Column::Parse(condition)); }
  DataFrame where(const Column& condition) const { return filter(condition); }
  DataFrame where(const std::string& condition) const { return filter(condition); }

  /// Replaces the column of that name, or else adds one at the end.
  DataFrame withColumn(const std::string& name, const Column& value) const;

  /// As in Spark, these two ignore a name that no column has.
  DataFrame withColumnRenamed(const std::string& name, const std::string& new_name) const;
  DataFrame drop(const Columns& columns) const;
  DataFrame toDF(const Strings& names) const;

  /// Names the table, for col("name.column").
  DataFrame alias(const std::string& name) const;

  /// Keeps the rows with no NULL or NaN in these columns; by default in any.
  DataFrame dropna(const Strings& names = {}) const;
  DataFrame sample(double fraction, std::optional<int64_t> seed = {}) const;

  /// `how` is inner, left, right, full, semi, anti or cross, or another of Spark's spellings.
  /// Columns that are joined by their names come first, and once.
  DataFrame join(const DataFrame& right, const Strings& names,
                 const std::string& how = "inner") const;
  DataFrame join(const DataFrame& right, const Column& condition,
                 const std::string& how = "inner") const;
  DataFrame crossJoin(const DataFrame& right) const;

  /// For the next join: "broadcast", "merge" or "shuffle_hash". Others are ignored.
  DataFrame hint(const std::string& name) const;

  GroupedData groupBy(const Columns& keys) const;
  GroupedData rollup(const Columns& keys) const;
  GroupedData cube(const Columns& keys) const;
  DataFrame agg(const Columns& results) const;

  DataFrame distinct() const { return dropDuplicates(); }

  /// Keeps the first of the rows that agree in these columns; by default in all.
  DataFrame dropDuplicates(const Strings& names = {}) const;

  /// Spark's union, which C++ has as a keyword: matches columns by place, and keeps duplicates.
  DataFrame unionAll(const DataFrame& other) const;
  DataFrame unionByName(const DataFrame& other, bool allows_missing_columns = false) const;
  DataFrame intersect(const DataFrame& other) const;
  DataFrame intersectAll(const DataFrame& other) const;
  DataFrame except(const DataFrame& other) const;
  DataFrame exceptAll(const DataFrame& other) const;

  /// Lower ranks get the earlier rows.
  DataFrame sort(const Columns& keys) const;
  DataFrame orderBy(const Columns& keys) const { return sort(keys); }

  /// Orders each part of the repartition just before it; without one, all rows.
  DataFrame sortWithinPartitions(const Columns& keys) const;
  DataFrame limit(int64_t rows) const;
  DataFrame offset(int64_t rows) const;

  /// By Spark's hash of the keys, or else evenly. As the last step, it gives a file for each part.
  DataFrame repartition(int64_t parts, const Columns& keys) const;
  DataFrame repartition(const Columns& keys) const;

  // As the verbs do these, by names whose dots and backticks are plain characters. The join gives
  // this table's columns and then those of `right`, with _right after a name that clashes.
  DataFrame sortByNames(const std::vector<SortOrder>& keys) const;
  DataFrame joinByNames(const DataFrame& right, const JoinOptions& options) const;
  DataFrame repartitionByNames(int64_t parts, const std::vector<std::string>& keys) const;

  /// The rows that `function` makes of each batch: any number, or null for none. Their columns are
  /// cast to those of `schema`, such as "id BIGINT, x DOUBLE". Many threads call it at once.
  using BatchMap = std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>(
      const std::shared_ptr<arrow::RecordBatch>&)>;
  DataFrame mapInArrow(const BatchMap& function, const std::string& schema,
                       FunctionOptions options = {}) const;
  DataFrame mapInArrow(const BatchMap& function, const std::shared_ptr<arrow::Schema>& schema,
                       FunctionOptions options = {}) const;

  /// Collective. The next action keeps the rows, in memory or spilled, for this DataFrame and all
  /// that are made from it afterwards. They go with the last of those, or with unpersist.
  DataFrame cache() const;
  DataFrame unpersist() const;

  /// Collective. Computes the rows now, and gives a DataFrame that no longer knows how. They are
  /// saved in the session's checkpoint folder, if it has one.
  [[nodiscard]] DataFrame checkpoint() const;

  /// Lets the session's SQL read this. All ranks make the same views.
  void createTempView(const std::string& name) const;
  void createOrReplaceTempView(const std::string& name) const;

  /// The start of write().mode("overwrite").parquet(path) and its like.
  DataFrameWriter write() const;

  // All the rest are collective.

  /// A failure leaves no new output, and an old one whole.
  void write(const WriteOptions& options) const;
  void write(const std::string& path) const;

  int64_t count() const;
  bool isEmpty() const { return limit(1).count() == 0; }

  /// Gives all rows to every rank, in order, so it is for results below 2 GB. `T` is Row, a struct
  /// whose members name columns, a tuple of all columns, or the value of the only column.
  template <class T = Row>
  std::vector<T> collect() const {
    return Collect<T>(kAllRanks);
  }

  /// Gives each rank its own share. In rank order, the shares are the rows in order.
  template <class T = Row>
  std::vector<T> collectLocal() const {
    return Collect<T>(kOwnRank);
  }

  template <class T = Row>
  std::vector<T> take(int64_t rows) const {
    return limit(rows).collect<T>();
  }

  /// Fails if there is no row.
  template <class T = Row>
  T first() const {
    std::vector<T> rows = take<T>(1);
    if (rows.empty()) throw Error("first() found no row");
    return std::move(rows[0]);
  }

  /// As collect and collectLocal.
  std::shared_ptr<arrow::Table> toArrow() const { return ToArrow(kAllRanks); }
  std::shared_ptr<arrow::Table> toArrowLocal() const { return ToArrow(kOwnRank); }

  // Rank 0 prints these on standard output.
  void show(int64_t rows = 20) const;
  void printSchema() const;

  /// The stages that writing would run.
  void explain(const WriteOptions& options = {}) const;

  // clang-format off
  template <ColumnSource... C> DataFrame select(const C&... c) const { return select(Columns(c...)); }
  template <ColumnSource... C> DataFrame drop(const C&... c) const { return drop(Columns(c...)); }
  template <ColumnSource... C> DataFrame agg(const C&... c) const { return agg(Columns(c...)); }
  template <ColumnSource... C> DataFrame sort(const C&... c) const { return sort(Columns(c...)); }
  template <ColumnSource... C> DataFrame orderBy(const C&... c) const { return sort(Columns(c...)); }
  template <ColumnSource... C> DataFrame sortWithinPartitions(const C&... c) const { return sortWithinPartitions(Columns(c...)); }
  template <ColumnSource... C> DataFrame repartition(const C&... c) const { return repartition(Columns(c...)); }
  template <ColumnSource... C> DataFrame repartition(int64_t parts, const C&... c) const { return repartition(parts, Columns(c...)); }
  template <ColumnSource... C> GroupedData groupBy(const C&... c) const;
  template <ColumnSource... C> GroupedData rollup(const C&... c) const;
  template <ColumnSource... C> GroupedData cube(const C&... c) const;
  template <Text... T> DataFrame selectExpr(const T&... t) const { return selectExpr(Strings{std::string(t)...}); }
  template <Text... T> DataFrame toDF(const T&... t) const { return toDF(Strings{std::string(t)...}); }
  // clang-format on

  explicit DataFrame(std::shared_ptr<FrameHandle> handle) : handle_(std::move(handle)) {}
  FrameHandle& handle() const { return *handle_; }

 private:
  enum Reach { kOwnRank, kAllRanks };

  template <class T>
  std::vector<T> Collect(Reach reach) const {
    if constexpr (std::is_same_v<T, Row>) {
      return CollectRows(reach);
    } else {
      std::vector<T> rows;
      CollectWith(reach, detail::RowReader(rows));
      return rows;
    }
  }
  std::vector<Row> CollectRows(Reach reach) const;
  void CollectWith(Reach reach, const detail::RowReader& reader) const;
  std::shared_ptr<arrow::Table> ToArrow(Reach reach) const;

  std::shared_ptr<FrameHandle> handle_;
};

/// What groupBy, rollup and cube give. Its results have the keys first. Nothing here is collective.
class RIFFLE_API GroupedData {
 public:
  DataFrame agg(const Columns& results) const;
  DataFrame count() const { return agg(Column::Parse("count(*) AS count")); }

  // clang-format off
  template <ColumnSource... C> DataFrame agg(const C&... c) const { return agg(Columns(c...)); }
  template <ColumnSource... C> DataFrame sum(const C&... c) const { return OfEach("sum", Columns(c...)); }
  template <ColumnSource... C> DataFrame avg(const C&... c) const { return OfEach("avg", Columns(c...)); }
  template <ColumnSource... C> DataFrame mean(const C&... c) const { return avg(c...); }
  template <ColumnSource... C> DataFrame min(const C&... c) const { return OfEach("min", Columns(c...)); }
  template <ColumnSource... C> DataFrame max(const C&... c) const { return OfEach("max", Columns(c...)); }
  // clang-format on

 private:
  friend class DataFrame;
  GroupedData(DataFrame rows, Columns keys, std::string sets);
  DataFrame OfEach(const std::string& function, const Columns& columns) const;

  DataFrame rows_;
  Columns keys_;
  std::string sets_;  // "rollup", "cube" or nothing.
};

template <ColumnSource... C>
GroupedData DataFrame::groupBy(const C&... c) const {
  return groupBy(Columns(c...));
}
template <ColumnSource... C>
GroupedData DataFrame::rollup(const C&... c) const {
  return rollup(Columns(c...));
}
template <ColumnSource... C>
GroupedData DataFrame::cube(const C&... c) const {
  return cube(Columns(c...));
}

}  // namespace riffle::api

namespace riffle {

using api::DataFrame;

namespace functions {
inline DataFrame broadcast(const DataFrame& table) { return table.hint("broadcast"); }
}  // namespace functions

}  // namespace riffle
