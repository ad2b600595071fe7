#include "io/field_text.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>

#include "base/error.h"
#include "columns/column_type.h"

namespace riffle {

std::string EncodeField(const std::shared_ptr<arrow::Field>& field) {
  const auto message = Check(arrow::ipc::SerializeSchema(arrow::Schema({field})));
  return arrow::util::base64_encode(std::string_view(*message));
}

std::shared_ptr<arrow::Field> DecodeField(std::string_view text) {
  arrow::io::BufferReader message(
      arrow::Buffer::FromString(arrow::util::base64_decode(text).ValueOr("")));
  arrow::ipc::DictionaryMemo dictionaries;
  const auto schema = arrow::ipc::ReadSchema(&message, &dictionaries);
  if (!schema.ok() || (*schema)->num_fields() != 1) {
    Fail("the stored Arrow type of a column is damaged");
  }
  return LogicalSchema(**schema)->field(0);
}

}  // namespace riffle
