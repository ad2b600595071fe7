#pragma once

#include <memory>
#include <string>

#include "riffle/data_frame.h"

// Spark's chains of settings for reading and writing. Only a chain's last call is collective.

namespace riffle {
struct SessionState;
}

namespace riffle::api {

/// The text of an option's value, which may be given as a bool or a number.
struct RIFFLE_API Setting {
  template <Text T>
  Setting(const T& value) : text(value) {}
  Setting(bool value) : text(value ? "true" : "false") {}
  Setting(char value) : text(1, value) {}
  template <std::integral T>
  Setting(T value) : text(std::to_string(value)) {}
  Setting(double value);

  std::string text;
};

class RIFFLE_API DataFrameReader {
 public:
  DataFrameReader(std::shared_ptr<SessionState> session, ReadOptions options)
      : session_(std::move(session)), options_(std::move(options)) {}

  DataFrameReader format(const std::string& name) const;
  DataFrameReader option(const std::string& key, const Setting& value) const;

  /// The types to read text with, such as "a INT, b STRING".
  DataFrameReader schema(const std::string& columns) const { return option("schema", columns); }

  DataFrame load(const Strings& paths) const;
  DataFrame parquet(const Strings& paths) const { return format("parquet").load(paths); }
  DataFrame csv(const Strings& paths) const { return format("csv").load(paths); }
  DataFrame json(const Strings& paths) const { return format("json").load(paths); }
  DataFrame orc(const Strings& paths) const { return format("orc").load(paths); }

 private:
  std::shared_ptr<SessionState> session_;
  ReadOptions options_;
};

class RIFFLE_API DataFrameWriter {
 public:
  explicit DataFrameWriter(DataFrame rows) : rows_(std::move(rows)) {}

  /// error (the default), overwrite, overwrite-partitions, append or ignore.
  DataFrameWriter mode(const std::string& name) const;
  DataFrameWriter format(const std::string& name) const;
  DataFrameWriter option(const std::string& key, const Setting& value) const;
  DataFrameWriter partitionBy(const Strings& columns) const;

  /// These two are for saveAsTable.
  DataFrameWriter bucketBy(int count, const Strings& columns) const;
  DataFrameWriter sortBy(const Strings& columns) const;

  /// One file if the path has a format's extension, else a folder of parts.
  void save(const std::string& path) const;
  void parquet(const std::string& path) const { format("parquet").save(path); }
  void csv(const std::string& path) const { format("csv").save(path); }
  void json(const std::string& path) const { format("json").save(path); }
  void orc(const std::string& path) const { format("orc").save(path); }

  /// Into the session's warehouse. Rows join a table by name; with insertInto, by position.
  void saveAsTable(const std::string& name) const;
  void insertInto(const std::string& name) const;

  // clang-format off
  template <Text... T> DataFrameWriter partitionBy(const T&... t) const { return partitionBy(Strings{std::string(t)...}); }
  template <Text... T> DataFrameWriter bucketBy(int count, const T&... t) const { return bucketBy(count, Strings{std::string(t)...}); }
  template <Text... T> DataFrameWriter sortBy(const T&... t) const { return sortBy(Strings{std::string(t)...}); }
  // clang-format on

 private:
  DataFrame rows_;
  WriteOptions options_;
};

}  // namespace riffle::api
