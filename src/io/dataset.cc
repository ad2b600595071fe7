#include "io/dataset.h"

#include <map>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>

#include "base/error.h"
#include "io/formats.h"
#include "io/hive_path.h"
#include "io/listing.h"
#include "io/standard_input.h"
#include "io/text/text_discovery.h"

namespace riffle {
namespace {

std::vector<ListedFile> ListOnRoot(RankContext& context, const std::vector<std::string>& inputs) {
  Communicator& comm = context.comm;
  ByteWriter out;
  for (const ListedFile& file :
       comm.is_root() ? ListFiles(inputs, context.scratch) : std::vector<ListedFile>()) {
    out.PutString(file.path);
    out.Put(file.root_length);
  }
  const std::string bytes = comm.Broadcast(out.view());
  std::vector<ListedFile> files;
  for (ByteReader in(bytes); !in.done();) {
    files.push_back({std::string(in.GetString()), in.Get<size_t>()});
  }
  return files;
}

/// Merges schemas by column name, widening types where no value can change.
class SchemaMerger {
 public:
  void Add(const arrow::Schema& schema, const std::string& path) {
    std::map<std::string, int> seen;
    for (const auto& field : schema.fields()) {
      const auto [place, is_new] =
          places_.try_emplace({field->name(), seen[field->name()]++}, fields_.size());
      if (is_new) {
        fields_.push_back(field);
        first_paths_.push_back(path);
      } else {
        Merge(place->second, field, path);
      }
    }
  }

  arrow::FieldVector& fields() { return fields_; }

 private:
  void Merge(size_t place, const std::shared_ptr<arrow::Field>& field, const std::string& path) {
    auto options = arrow::Field::MergeOptions::Permissive();
    options.promote_decimal_to_float = options.promote_integer_to_float = false;
    const auto merged = fields_[place]->MergeWith(field, options);
    if (!merged.ok()) {
      Fail("column \"{}\" is {} in {} but {} in {}", field->name(),
           SqlName(*fields_[place]->type()), first_paths_[place], SqlName(*field->type()), path);
    }
    fields_[place] = *merged;
  }

  arrow::FieldVector fields_;
  std::vector<std::string> first_paths_;
  std::map<std::pair<std::string, int>, size_t> places_;  // By name and occurrence of that name.
};

/// Reads this rank's share of the footers, and hands text files to `text`. Returns their extents,
/// and each distinct schema with the first file that has it.
std::string SummarizeFiles(RankContext& context, const Dataset& dataset, TextDiscovery& text) {
  const Communicator& comm = context.comm;
  const auto first_of = [&](int rank) {
    const int readers = dataset.is_on_root_only ? 1 : comm.size();
    return ShareBegin(dataset.paths.size(), readers, std::min(rank, readers));
  };
  const int64_t first = first_of(comm.rank());
  std::vector<Extent> extents(first_of(comm.rank() + 1) - first);
  std::mutex mutex;
  std::map<std::string, int64_t> schemas;
  context.ForEachTask(extents.size(), [&](int64_t task) {
    const int64_t index = first + task;
    ReadingFile(dataset.paths[index], [&] {
      const Format* format = FormatOfFile(dataset.paths[index], dataset.format);
      if (format == nullptr || format->is_text()) {
        return text.Add(index, format != nullptr ? format->name : "");
      }
      const auto file = OpenTableFile(dataset.paths[index], dataset.format);
      for (const Extent& section : file->sections()) extents[task] += section;
      const auto schema = Check(arrow::ipc::SerializeSchema(*file->schema(), pool::ForArrow()));
      const std::lock_guard lock(mutex);
      int64_t& earliest = schemas.try_emplace(schema->ToString(), index).first->second;
      earliest = std::min(earliest, index);
    });
  });
  ByteWriter out;
  out.PutArray(extents);
  for (const auto& [schema, index] : schemas) {
    out.Put(index);
    out.PutString(schema);
  }
  return std::string(out.view());
}

/// Sizes the text files, and returns their columns.
SchemaPtr AdoptText(Dataset& dataset) {
  const TextTable& text = *dataset.text;
  for (const auto& [index, file] : text.files) {
    // Otherwise a stray note in a folder of Parquet would become rows.
    if (text.files.size() < dataset.paths.size() && FormatByExtension(file.path) == nullptr &&
        !IsSpooled(file.path)) {
      Fail("could not read {}: it is neither Parquet nor Arrow IPC, as other inputs are",
           file.path);
    }
    dataset.extents[index] = text.ExtentOf(file);
  }
  return text.SchemaOf(FirstIndices(text.columns.size()));
}

void AddFolderColumns(const std::vector<ListedFile>& files, arrow::FieldVector& fields,
                      std::map<int, TypedValues>& values) {
  std::vector<std::string> keys;
  std::map<std::string, std::vector<std::optional<std::string>>> by_key;
  for (size_t index = 0; index < files.size(); ++index) {
    const fs::path below = files[index].path.substr(files[index].root_length);
    for (const fs::path& name : below.parent_path()) {
      const std::optional<FolderValue> folder = ParseFolderName(name.native());
      if (!folder) continue;
      const auto [entry, is_new] = by_key.try_emplace(folder->key, files.size());
      if (is_new) keys.push_back(folder->key);
      entry->second[index] = folder->value;
    }
  }
  for (const std::string& key : keys) {
    // Some writers keep the key in the files as well, where it has its true type.
    const size_t column = std::ranges::find(fields, key, &arrow::Field::name) - fields.begin();
    values[column] = InferFolderValues(by_key[key]);
    if (column == fields.size()) fields.push_back(arrow::field(key, values[column].type));
  }
}

}  // namespace

std::shared_ptr<const Dataset> Dataset::Discover(RankContext& context,
                                                 const std::vector<std::string>& inputs,
                                                 const ReadOptions& options) {
  const std::string& format = options.format;
  if (!format.empty()) FormatNamed(format);
  auto dataset = std::make_shared<Dataset>();
  dataset->inputs = inputs;
  dataset->format = format;
  dataset->settings = options.options;
  TextDiscovery text(context, options.options, dataset->paths);
  const std::vector<ListedFile> files = ListOnRoot(context, inputs);
  for (const ListedFile& file : files) dataset->paths.push_back(file.path);
  dataset->is_on_root_only = std::ranges::any_of(dataset->paths, IsSpooled);

  std::map<int64_t, SchemaPtr> schemas;
  for (const std::string& summary :
       context.comm.AllGather(SummarizeFiles(context, *dataset, text))) {
    ByteReader in(summary);
    std::ranges::copy(in.GetArray<Extent>(), std::back_inserter(dataset->extents));
    while (!in.done()) {
      const auto index = in.Get<int64_t>();
      arrow::io::BufferReader bytes(arrow::Buffer::FromString(std::string(in.GetString())));
      arrow::ipc::DictionaryMemo no_dictionaries;
      schemas[index] = Check(arrow::ipc::ReadSchema(&bytes, &no_dictionaries));
    }
  }
  dataset->text = text.Finish(dataset->is_on_root_only);
  if (dataset->text) schemas[dataset->text->files.begin()->first] = AdoptText(*dataset);
  SchemaMerger merger;
  for (const auto& [index, schema] : schemas) {
    merger.Add(*schema, NameOfInput(dataset->paths[index]));
  }
  dataset->stored_columns = static_cast<int>(merger.fields().size());
  AddFolderColumns(files, merger.fields(), dataset->folder_values);
  if (merger.fields().empty()) {
    Fail("{} has no columns{}", NameOfInput(dataset->paths[0]),
         dataset->text ? ": it is empty" : "");
  }
  dataset->schema = arrow::schema(merger.fields());
  return dataset;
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
