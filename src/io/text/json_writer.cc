#include <set>

#include <arrow/type.h>

#include "base/error.h"
#include "io/settings.h"
#include "io/text/line_format.h"
#include "io/text/text_formats.h"

namespace riffle {

std::unique_ptr<OutputFormat> JsonWriter(const FormatOptions& options) {
  Settings settings(options.settings);
  Spelling spelling = SpellingOf(settings);
  spelling.omit_null_members = settings.Flag("ignoreNullFields").value_or(false);
  LineStyle style{.ending = '}' + LineEndOf(settings), .null_text = "null"};
  settings.RefuseOthers("writer");
  std::set<std::string> names;
  for (const std::string& name : options.schema->field_names()) {
    if (!names.insert(name).second) {
      Fail("two columns are named \"{}\", so JSON would keep only one", name);
    }
    ByteWriter key;
    AppendJsonString(name, key);
    style.prefixes.push_back(fmt::format("{}{}:", names.size() == 1 ? '{' : ',', key.view()));
  }
  style.spell = [=](const Column& values, const TypePtr& type) {
    return ToJson(values, type, spelling);
  };
  if (spelling.omit_null_members) {
    style.is_one_struct = true;
    style.prefixes = {""};
    style.ending.erase(0, 1);
  }
  return LineFormat(options.schema, std::move(style));
}

}  // namespace riffle
