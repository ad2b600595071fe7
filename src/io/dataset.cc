#include "io/dataset.h"

#include <map>
#include <mutex>
#include <numeric>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/archive.h"
#include "base/error.h"
#include "columns/take.h"
#include "io/formats.h"
#include "io/hdf5/hdf5_format.h"
#include "io/schema_merge.h"
#include "io/standard_input.h"
#include "io/text/text_discovery.h"

namespace riffle {
namespace {

/// What one rank has found in its share of the files.
struct Summary {
  struct Note {
    static void Fields(auto& self, auto visit) { visit(self.file, self.text); }

    int64_t file = 0;
    std::string text;
  };

  static void Fields(auto& self, auto visit) {
    visit(self.extents, self.schemas, self.faults, self.has_exact_rows);
  }

  std::vector<Extent> extents;
  std::vector<Note> schemas;  // Each distinct one, with the first file that has it.
  std::vector<Note> faults;
  bool has_exact_rows = true;
};

/// Reads this rank's share of the footers, and hands text files to `text`.
Summary SummarizeFiles(RankContext& context, const Dataset& dataset, Dataset::Care care,
                       TextDiscovery& text) {
  const Communicator& comm = context.comm;
  const auto first_of = [&](int rank) {
    const int readers = dataset.is_on_root_only ? 1 : comm.size();
    return ShareBegin(dataset.paths.size(), readers, std::min(rank, readers));
  };
  const int64_t first = first_of(comm.rank());
  Summary summary;
  summary.extents.resize(first_of(comm.rank() + 1) - first);
  std::mutex mutex;
  std::map<std::string, int64_t> schemas;
  SchemaPtr last_schema;  // Files that are alike may share the very object.
  int64_t* earliest = nullptr;
  const auto summarize = [&](int64_t index) {
    const std::string& path = dataset.paths[index];
    const Format* format = FormatOfFile(path, dataset.format);
    if ((format == nullptr || format->is_text()) && dataset.tables[index].empty()) {
      return text.Add(index, format != nullptr ? format->name : "");
    }
    const auto file = OpenTableFile(path, dataset.format, dataset.tables[index],
                                    dataset.listing->options.options);
    for (const Extent& section : file->sections()) summary.extents[index - first] += section;
    const std::lock_guard lock(mutex);
    summary.has_exact_rows &= file->has_exact_rows();
    if (std::exchange(last_schema, file->schema()) != file->schema()) {
      const auto bytes = Check(arrow::ipc::SerializeSchema(*last_schema, pool::ForArrow()));
      earliest = &schemas.try_emplace(bytes->ToString(), index).first->second;
    }
    *earliest = std::min(*earliest, index);
  };
  context.ForEachTask(summary.extents.size(), [&](int64_t task) {
    try {
      ReadingFile(dataset.paths[first + task], [&] { summarize(first + task); });
    } catch (const Error& error) {
      if (care == Dataset::kStrict || typeid(error) != typeid(Error)) throw;
      const std::lock_guard lock(mutex);
      summary.faults.push_back({first + task, error.what()});
    }
  });
  for (const auto& [schema, index] : schemas) summary.schemas.push_back({index, schema});
  return summary;
}

/// Sizes the text files, and returns their columns.
SchemaPtr AdoptText(Dataset& dataset) {
  const TextTable& text = *dataset.text;
  const bool has_others = text.files.size() + dataset.faults.size() < dataset.paths.size();
  for (const auto& [index, file] : text.files) {
    // Otherwise a stray note in a folder of Parquet would become rows.
    if (has_others && FormatByExtension(file.path) == nullptr && !IsSpooled(file.path)) {
      Fail("could not read {}: it is neither Parquet nor Arrow IPC, as other inputs are",
           file.path);
    }
    dataset.extents[index] = text.ExtentOf(file);
  }
  dataset.has_exact_rows = false;
  return text.SchemaOf(FirstIndices(text.columns.size()));
}

/// The columns of a declared table that are in its files; null if the table is not declared.
SchemaPtr StoredSchema(const Listing& listing) {
  if (!listing.declared) return nullptr;
  arrow::FieldVector fields = listing.declared->schema->fields();
  fields.resize(fields.size() - listing.declared->folder_columns);
  return arrow::schema(fields);
}

/// Refuses a column whose values would change their meaning or order in the declared type. A value
/// that is too large for it is an error once it is read.
void CheckFit(const arrow::Schema& schema, const arrow::Schema& declared, const std::string& file) {
  const auto is_number = [](const TypePtr& type) {
    return arrow::is_numeric(type->id()) || arrow::is_decimal(type->id());
  };
  const std::vector<int> places = MatchFields(declared.fields(), schema.fields());
  for (int column = 0; column < declared.num_fields(); ++column) {
    if (places[column] < 0) continue;
    const TypePtr& from = schema.field(places[column])->type();
    const TypePtr& to = declared.field(column)->type();
    const bool are_times = from->id() == arrow::Type::TIMESTAMP && from->id() == to->id();
    if (are_times || (is_number(from) && is_number(to)) || MergedType(to, from)) continue;
    Fail("column \"{}\" is {} in the table but {} in {}", declared.field(column)->name(),
         SqlName(*to), SqlName(*from), file);
  }
}

/// `schemas` are by the first file that has each.
arrow::FieldVector StoredFields(const Dataset& dataset,
                                const std::map<int64_t, SchemaPtr>& schemas) {
  const SchemaPtr declared = StoredSchema(*dataset.listing);
  SchemaMerger merger;
  for (const auto& [index, schema] : schemas) {
    const std::string file = NameOfInput(dataset.paths[index]);
    declared ? CheckFit(*schema, *declared, file) : merger.Add(*schema, file);
  }
  return declared ? declared->fields() : merger.fields();
}

/// An HDF5 file without the table adds no rows, but one of them must have it.
void RefuseAbsentTable(const Dataset& dataset) {
  if (dataset.paths.empty() || dataset.text || dataset.is_on_root_only) return;
  const std::string& path = dataset.paths[0];
  ReadingFile(path, [&] {
    if (!dataset.tables[0].empty() || FormatOfFile(path, dataset.format) == &FormatNamed("hdf5")) {
      FailForLackOfHdf5Table(path, dataset.tables[0]);
    }
  });
}

bool IsAllParquet(const Dataset& dataset) {
  if (!dataset.format.empty()) return dataset.format == "parquet";
  return std::ranges::all_of(dataset.paths, [&parquet = FormatNamed("parquet")](const auto& path) {
    return FormatByExtension(path) == &parquet;
  });
}

void AddFolderColumns(Dataset& dataset, Rows files, arrow::FieldVector& fields) {
  const std::vector<Listing::FolderColumn>& columns = dataset.listing->folder_columns;
  arrow::FieldVector keys;
  for (const auto& [name, values] : columns) keys.push_back(arrow::field(name, values.type));
  // Some writers keep the key in the files as well, where it has its true type.
  dataset.folder_columns = MatchFields(keys, fields);
  for (size_t i = 0; i < keys.size(); ++i) {
    int& column = dataset.folder_columns[i];
    if (column < 0) {
      column = static_cast<int>(fields.size());
      fields.push_back(keys[i]);
    }
    dataset.folder_values[column] = {keys[i]->type(), Take(columns[i].values.column, files)};
  }
}

}  // namespace

std::shared_ptr<const Dataset> Dataset::Discover(RankContext& context,
                                                 const std::vector<std::string>& inputs,
                                                 const ReadOptions& options) {
  const auto listing = Listing::Of(context, inputs, options);
  return Open(context, listing, AllFiles(*listing), kStrict);
}

std::shared_ptr<const Dataset> Dataset::Open(RankContext& context,
                                             std::shared_ptr<const Listing> listing,
                                             const std::vector<uint32_t>& files, Care care) {
  auto dataset = std::make_shared<Dataset>(std::move(listing));
  const Listing& table = *dataset->listing;
  dataset->format = table.options.format;
  if (!dataset->format.empty()) FormatNamed(dataset->format);
  for (const uint32_t file : files) {
    dataset->paths.push_back(table.files[file].path);
    dataset->tables.push_back(table.files[file].table);
  }
  dataset->is_on_root_only = std::ranges::any_of(dataset->paths, IsSpooled);
  TextDiscovery text(context, table.options.options, dataset->paths, StoredSchema(table));

  std::map<int64_t, SchemaPtr> schemas;
  for (const std::string& bytes :
       context.comm.AllGather(Archive(SummarizeFiles(context, *dataset, care, text)))) {
    const auto summary = Unarchive<Summary>(bytes);
    std::ranges::copy(summary.extents, std::back_inserter(dataset->extents));
    dataset->has_exact_rows &= summary.has_exact_rows;
    for (const auto& [index, fault] : summary.faults) dataset->faults[files[index]] = fault;
    for (const auto& [index, schema] : summary.schemas) {
      arrow::io::BufferReader in(arrow::Buffer::FromString(schema));
      arrow::ipc::DictionaryMemo no_dictionaries;
      schemas[index] = Check(arrow::ipc::ReadSchema(&in, &no_dictionaries));
    }
  }
  if (!files.empty() && dataset->faults.size() == files.size()) {
    throw Error(dataset->faults.begin()->second);
  }
  dataset->text = text.Finish(dataset->is_on_root_only, care == kTrial);
  if (dataset->text) schemas[dataset->text->files.begin()->first] = AdoptText(*dataset);
  arrow::FieldVector fields = StoredFields(*dataset, schemas);
  if (fields.empty() && files.size() == table.files.size()) RefuseAbsentTable(*dataset);
  dataset->stored_columns = static_cast<int>(fields.size());
  AddFolderColumns(*dataset, files, fields);
  if (fields.empty()) {
    Fail("{} has no columns{}", NameOfInput(dataset->paths.at(0)),
         dataset->text ? ": it is empty" : "");
  }
  dataset->schema = arrow::schema(fields);
  if (IsAllParquet(*dataset)) dataset->members = {fields, dataset->PlaceOf(kHiddenColumns)};
  return dataset;
}

int Dataset::PlaceOf(HiddenColumn column) const { return schema->num_fields() + column; }

std::optional<HiddenColumn> Dataset::HiddenAt(int column) const {
  if (column < schema->num_fields() || column >= PlaceOf(kHiddenColumns)) return std::nullopt;
  return static_cast<HiddenColumn>(column - schema->num_fields());
}

const std::shared_ptr<arrow::Field>& Dataset::FieldAt(int column) const {
  if (column >= PlaceOf(kHiddenColumns)) return members.fields[column - PlaceOf(kHiddenColumns)];
  const std::optional<HiddenColumn> hidden = HiddenAt(column);
  return hidden ? HiddenFields()[*hidden] : schema->field(column);
}

SchemaPtr Dataset::SchemaWithHidden() const {
  arrow::FieldVector fields = schema->fields();
  std::ranges::copy(HiddenFields(), std::back_inserter(fields));
  std::ranges::copy(members.fields, std::back_inserter(fields));
  return arrow::schema(fields);
}

bool Dataset::IsInNoFile(int column) const {
  return column >= stored_columns && column < schema->num_fields();
}

std::vector<uint32_t> AllFiles(const Listing& listing) {
  std::vector<uint32_t> files(listing.files.size());
  std::ranges::iota(files, 0);
  return files;
}

void ReadingFile(const std::string& path, const std::function<void()>& action) {
  try {
    action();
  } catch (const Stopped&) {
    throw;
  } catch (const SampleMissed&) {
    throw;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    if (message.starts_with("could not ")) throw;  // It names its own file.
    Fail("could not read {}: {}", NameOfInput(path), message);
  }
}

}  // namespace riffle
