#include "riffle/reader_writer.h"

#include "api/frame.h"
#include "io/dataset.h"
#include "plan/verb_plans.h"

namespace riffle::api {

Setting::Setting(double value) : text(fmt::to_string(value)) {}

DataFrameReader DataFrameReader::format(const std::string& name) const {
  DataFrameReader reader = *this;
  reader.options_.format = name;
  return reader;
}

DataFrameReader DataFrameReader::option(const std::string& key, const Setting& value) const {
  DataFrameReader reader = *this;
  reader.options_.options[key] = value.text;
  return reader;
}

DataFrame DataFrameReader::load(const Strings& paths) const {
  return Begin(session_, [paths, options = options_](SessionState& session) {
    return sql::Table::Of(
        PlanScan(Dataset::Discover(*session.context, paths, session.Adjusted(options))));
  });
}

DataFrameWriter DataFrame::write() const { return DataFrameWriter(*this); }

void DataFrame::write(const std::string& path) const { write().save(path); }

DataFrameWriter DataFrameWriter::mode(const std::string& name) const {
  const std::string word = sql::Lower(name);
  const auto* found = std::ranges::find(
      kSaveModeNames, word == "errorifexists" || word == "default" ? "error" : word);
  if (found == kSaveModeNames.end()) {
    Fail<UsageError>("there is no save mode \"{}\"{}", name,
                     Suggest(name, {kSaveModeNames.begin(), kSaveModeNames.end()}));
  }
  DataFrameWriter writer = *this;
  writer.options_.mode = static_cast<SaveMode>(found - kSaveModeNames.begin());
  return writer;
}

DataFrameWriter DataFrameWriter::format(const std::string& name) const {
  DataFrameWriter writer = *this;
  writer.options_.format = name;
  return writer;
}

DataFrameWriter DataFrameWriter::option(const std::string& key, const Setting& value) const {
  DataFrameWriter writer = *this;
  (sql::SameName(key, "path") ? writer.options_.path : writer.options_.options[key]) = value.text;
  return writer;
}

DataFrameWriter DataFrameWriter::partitionBy(const Strings& columns) const {
  DataFrameWriter writer = *this;
  writer.options_.partition_by = columns;
  return writer;
}

DataFrameWriter DataFrameWriter::bucketBy(int count, const Strings& columns) const {
  DataFrameWriter writer = *this;
  writer.options_.buckets.count = count;
  writer.options_.buckets.columns = columns;
  return writer;
}

DataFrameWriter DataFrameWriter::sortBy(const Strings& columns) const {
  DataFrameWriter writer = *this;
  writer.options_.buckets.sorted_by = columns;
  return writer;
}

void DataFrameWriter::save(const std::string& path) const {
  if (path.empty()) Fail<UsageError>("the path to write to is empty");
  WriteOptions options = options_;
  options.path = path;
  rows_.write(options);
}

}  // namespace riffle::api
