#include "io/tpch/tpch.h"

#include <numeric>

#include <arrow/type.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/text_dictionary.h"
#include "io/tpch/tpch_values.h"
#include "io/tpch/tpch_words.h"

namespace riffle::tpch {
namespace {

using RowNumbers = std::span<const int64_t>;

struct Field {
  std::string name;
  TypePtr type;
  int bytes;
  std::function<Column(RowNumbers)> make;
};

template <class T, class ValueAt>
Column Filled(Column column, RowNumbers rows, const ValueAt& value_at) {
  std::ranges::transform(rows, column.as<T>(), value_at);
  return column;
}

template <class ValueAt>
Field Number(const char* name, const TypePtr& type, const ValueAt& value_at) {
  const int width = TypeOf(*type).width;
  return {name, type, width, [=](RowNumbers rows) {
            const Column column = Column::Fixed(width, rows.size());
            return width == 4 ? Filled<int32_t>(column, rows, value_at)
                              : Filled<int64_t>(column, rows, value_at);
          }};
}

/// One of the phrases that take a word from each list; the last list varies fastest.
template <class CodeAt>
Field Phrase(const char* name, std::initializer_list<std::string_view> lists, CodeAt code_at) {
  std::vector<std::string> phrases = {""};
  for (const std::string_view list : lists) {
    for (const std::string& start : std::exchange(phrases, {})) {
      for (const std::string_view word : Words(list)) phrases.push_back(start + std::string(word));
    }
  }
  TextDictionary dictionary;
  for (const std::string& phrase : phrases) dictionary.Add(phrase);
  return {name, arrow::utf8(), 4, [code_at, entries = dictionary.ToColumn()](RowNumbers rows) {
            return Filled<uint32_t>(Column::Coded(rows.size(), entries), rows,
                                    [&](int64_t row) { return code_at(row, entries->size); });
          }};
}

Field Text(const char* name, int bytes, const std::function<std::string(int64_t)>& text_at) {
  return {name, arrow::utf8(), bytes + 16, [=](RowNumbers rows) {
            ByteWriter text;
            PoolVector<size_t> ends(rows.size());
            for (size_t i = 0; i < rows.size(); ++i) {
              text.Append(text_at(rows[i]));
              ends[i] = text.size();
            }
            return Column::TextFromEnds(text.Finish(), ends);
          }};
}

int64_t Itself(int64_t row) { return row; }
int64_t KeyOf(int64_t row) { return row + 1; }

class Tables {
 public:
  explicit Tables(const Values& values) : v_(values) {}

  std::vector<Field> Region() const {
    return {Number("r_regionkey", arrow::int32(), Itself),
            InTurn("r_name", "AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST"),
            Comment("r_comment", 31, 115)};
  }

  std::vector<Field> Nation() const {
    return {Number("n_nationkey", arrow::int32(), Itself),
            InTurn("n_name",
                   "ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,"
                   "IRAN,IRAQ,JAPAN,JORDAN,KENYA,MOROCCO,MOZAMBIQUE,PERU,CHINA,ROMANIA,"
                   "SAUDI ARABIA,VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES"),
            Number("n_regionkey", arrow::int32(),
                   [](int64_t row) { return "0111403322442400012342331"[row] - '0'; }),
            Comment("n_comment", 31, 114)};
  }

  std::vector<Field> Supplier() const {
    std::vector<Field> fields = Party("s_suppkey", "s_", "Supplier");
    fields.push_back(Text("s_comment", 62, [v = v_](int64_t row) {
      std::string comment(CommentAt(v, "s_comment", row, 25, 100));
      // One supplier in every 2000 gets each verdict.
      const int64_t verdict = (row + v.Draw("verdict", row / 2000, 0, 1999)) % 2000;
      if (verdict % 1000 != 0) return comment;
      const int64_t first = v.Draw("first", row, 0, comment.size() - 19);
      comment.replace(first, 9, "Customer ");
      return comment.replace(v.Draw("second", row, first + 9, comment.size() - 10), 10,
                             verdict == 0 ? "Complaints" : "Recommends");
    }));
    return fields;
  }

  std::vector<Field> Customer() const {
    std::vector<Field> fields = Party("c_custkey", "c_", "Customer");
    fields.push_back(AnyOf("c_mktsegment", {"AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY"}));
    fields.push_back(Comment("c_comment", 29, 116));
    return fields;
  }

  std::vector<Field> Part() const {
    const auto name = [v = v_](int64_t row) {
      std::vector<std::string_view> colours;
      for (int64_t draw = row << 16; colours.size() < 5; ++draw) {
        const std::string_view colour = Colours()[v.Draw("colour", draw, 0, Colours().size() - 1)];
        if (!std::ranges::contains(colours, colour)) colours.push_back(colour);
      }
      return fmt::format("{} {} {} {} {}", colours[0], colours[1], colours[2], colours[3],
                         colours[4]);
    };
    const auto brand = [v = v_](int64_t row, int64_t count) {
      return v.Draw("brand", row, 0, 24) * count / 25;
    };
    return {
        Number("p_partkey", arrow::int64(), KeyOf),
        Text("p_name", 33, name),
        Phrase("p_mfgr", {"Manufacturer#", "1,2,3,4,5"}, brand),
        Phrase("p_brand", {"Brand#", "1,2,3,4,5", "1,2,3,4,5"}, brand),
        AnyOf("p_type",
              {"STANDARD,SMALL,MEDIUM,LARGE,ECONOMY,PROMO", " ",
               "ANODIZED,BURNISHED,PLATED,POLISHED,BRUSHED", " ", "TIN,NICKEL,BRASS,STEEL,COPPER"}),
        Uniform("p_size", arrow::int32(), 1, 50),
        AnyOf("p_container", {"SM,LG,MED,JUMBO,WRAP", " ", "CASE,BOX,BAG,JAR,PKG,PACK,CAN,DRUM"}),
        Number("p_retailprice", money_, [](int64_t row) { return Values::RetailPrice(row + 1); }),
        Comment("p_comment", 5, 22)};
  }

  std::vector<Field> PartSupplier() const {
    const auto part = [](int64_t row) { return row / kSuppliersPerPart + 1; };
    return {Number("ps_partkey", arrow::int64(), part),
            Number("ps_suppkey", arrow::int64(),
                   [part, v = v_](int64_t row) {
                     return v.SupplierOfPart(part(row), row % kSuppliersPerPart);
                   }),
            Uniform("ps_availqty", arrow::int32(), 1, 9999),
            Uniform("ps_supplycost", money_, 100, 100'000), Comment("ps_comment", 49, 198)};
  }

  std::vector<Field> Orders() const {
    const Values& v = v_;
    const auto status = [v](int64_t order, int64_t /*count*/) {
      const int64_t open = v.SumOverLines(order, [&](int64_t line) { return v.IsOpen(line); });
      return open == 0 ? 0 : open == v.LinesOf(order) ? 1 : 2;
    };
    const auto total = [v](int64_t order) {
      return v.SumOverLines(order, [&](int64_t line) {
        return v.Price(line) * (100 - v.Discount(line)) / 100 * (100 + v.Tax(line)) / 100;
      });
    };
    const auto clerk = [v, clerks = std::max<int64_t>(1000, v.Scaled(1000))](int64_t order) {
      return fmt::format("Clerk#{:09}", v.Draw("clerk", order, 1, clerks));
    };
    return {Number("o_orderkey", arrow::int64(), Values::OrderKey),
            Number("o_custkey", arrow::int64(), [v](int64_t row) { return v.CustomerOf(row); }),
            Phrase("o_orderstatus", {"F,O,P"}, status),
            Number("o_totalprice", money_, total),
            Number("o_orderdate", arrow::date32(), [v](int64_t row) { return v.OrderDate(row); }),
            AnyOf("o_orderpriority", {"1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW"}),
            Text("o_clerk", 15, clerk),
            Uniform("o_shippriority", arrow::int32(), 0, 0),
            Comment("o_comment", 19, 78)};
  }

  std::vector<Field> Lines() const {
    const Values& v = v_;
    const TypePtr& key = arrow::int64();
    const TypePtr& date = arrow::date32();
    const auto supplier = [v](int64_t line) {
      return v.SupplierOfPart(v.PartOf(line), v.Draw("which", line, 0, kSuppliersPerPart - 1));
    };
    const auto flag = [v](int64_t line, int64_t /*count*/) {
      return v.ReceiptDate(line) > kCurrentDate ? 2 : v.Draw("flag", line, 0, 1);
    };
    const auto commit = [v](int64_t line) {
      return v.OrderDate(line >> kLineBits) + v.Draw("commit", line, 30, 90);
    };
    return {
        Number("l_orderkey", key, [](int64_t line) { return Values::OrderKey(line >> kLineBits); }),
        Number("l_partkey", key, [v](int64_t line) { return v.PartOf(line); }),
        Number("l_suppkey", key, supplier),
        Number("l_linenumber", arrow::int32(),
               [](int64_t line) { return line % (1 << kLineBits) + 1; }),
        Number("l_quantity", money_, [v](int64_t line) { return 100 * v.Quantity(line); }),
        Number("l_extendedprice", money_, [v](int64_t line) { return v.Price(line); }),
        Number("l_discount", money_, [v](int64_t line) { return v.Discount(line); }),
        Number("l_tax", money_, [v](int64_t line) { return v.Tax(line); }),
        Phrase("l_returnflag", {"R,A,N"}, flag),
        Phrase("l_linestatus", {"F,O"}, [v](int64_t line, int64_t) { return v.IsOpen(line); }),
        Number("l_shipdate", date, [v](int64_t line) { return v.ShipDate(line); }),
        Number("l_commitdate", date, commit),
        Number("l_receiptdate", date, [v](int64_t line) { return v.ReceiptDate(line); }),
        AnyOf("l_shipinstruct", {"DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN"}),
        AnyOf("l_shipmode", {"REG AIR,AIR,RAIL,SHIP,TRUCK,MAIL,FOB"}),
        Comment("l_comment", 10, 43)};
  }

 private:
  static std::string_view CommentAt(const Values& v, std::string_view stream, int64_t row,
                                    int shortest, int longest) {
    const std::string_view prose = Prose();
    return prose.substr(v.Draw(stream, 2 * row, 0, prose.size() - longest),
                        v.Draw(stream, 2 * row + 1, shortest, longest));
  }

  Field Comment(const char* name, int shortest, int longest) const {
    return {name, arrow::utf8(), (shortest + longest) / 2 + 16,
            [=, v = v_, stream = std::string_view(name)](RowNumbers rows) {
              return Filled<std::string_view>(
                  Column::Text(rows.size(), nullptr), rows,
                  [&](int64_t row) { return CommentAt(v, stream, row, shortest, longest); });
            }};
  }

  Field Uniform(const char* name, const TypePtr& type, int64_t least, int64_t greatest) const {
    return Number(name, type, [=, v = v_, stream = std::string(name)](int64_t row) {
      return v.Draw(stream, row, least, greatest);
    });
  }

  Field AnyOf(const char* name, std::initializer_list<std::string_view> lists) const {
    return Phrase(name, lists,
                  [v = v_, stream = std::string_view(name)](int64_t row, int64_t count) {
                    return v.Draw(stream, row, 0, count - 1);
                  });
  }

  static Field InTurn(const char* name, std::string_view list) {
    return Phrase(name, {list}, [](int64_t row, int64_t /*count*/) { return row; });
  }

  /// The columns that suppliers and customers share.
  std::vector<Field> Party(const char* key, const std::string& prefix, const char* title) const {
    const auto address = [v = v_, stream = prefix + "address"](int64_t row) {
      constexpr std::string_view kLetters =
          "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ, ";
      std::string text(v.Draw(stream, 64 * row + 63, 10, 40), ' ');
      for (int i = 0; i < text.size(); ++i) text[i] = kLetters[v.Draw(stream, 64 * row + i, 0, 63)];
      return text;
    };
    const auto nation = [v = v_, stream = prefix + "nation"](int64_t row) {
      return v.Draw(stream, row, 0, 24);
    };
    const auto phone = [nation, v = v_, stream = prefix + "phone"](int64_t row) {
      return fmt::format("{}-{}-{}-{}", nation(row) + 10, v.Draw(stream, 3 * row, 100, 999),
                         v.Draw(stream, 3 * row + 1, 100, 999),
                         v.Draw(stream, 3 * row + 2, 1000, 9999));
    };
    return {Number(key, arrow::int64(), KeyOf),
            Text((prefix + "name").c_str(), 18,
                 [title](int64_t row) { return fmt::format("{}#{:09}", title, row + 1); }),
            Text((prefix + "address").c_str(), 25, address),
            Number((prefix + "nationkey").c_str(), arrow::int32(), nation),
            Text((prefix + "phone").c_str(), 15, phone),
            Uniform((prefix + "acctbal").c_str(), money_, -99'999, 999'999)};
  }

  Values v_;
  TypePtr money_ = arrow::decimal128(15, 2);
};

std::pair<int64_t, std::vector<Field>> UnitsAndFields(const std::string& table, const Values& v) {
  const Tables tables(v);
  if (table == "region") return {5, tables.Region()};
  if (table == "nation") return {25, tables.Nation()};
  if (table == "supplier") return {v.suppliers(), tables.Supplier()};
  if (table == "customer") return {v.customers(), tables.Customer()};
  if (table == "part") return {v.parts(), tables.Part()};
  if (table == "partsupp") return {kSuppliersPerPart * v.parts(), tables.PartSupplier()};
  if (table == "orders") return {v.Scaled(1'500'000), tables.Orders()};
  if (table == "lineitem") return {v.Scaled(1'500'000), tables.Lines()};
  Fail<UsageError>("TPC-H has no table \"{}\"{}", table, Suggest(table, TableNames()));
}

PoolVector<int64_t> LinesOfOrders(const Values& values, RowNumbers orders) {
  PoolVector<int64_t> lines(orders.size() << kLineBits);
  int64_t* end = lines.data();
  for (const int64_t order : orders) {
    std::iota(end, end + (1 << kLineBits), order << kLineBits);
    end += values.LinesOf(order);
  }
  lines.resize(end - lines.data());
  return lines;
}

}  // namespace

const std::vector<std::string>& TableNames() {
  static const std::vector<std::string> kNames = {"region", "nation",   "supplier", "customer",
                                                  "part",   "partsupp", "orders",   "lineitem"};
  return kNames;
}

TableMaker MakerOf(const std::string& table, int64_t lines, uint64_t seed) {
  const Values values(lines, seed);
  const auto recipe = UnitsAndFields(table, values);
  const bool has_lines = table == "lineitem";
  Extent unit{has_lines ? 4 : 1, 0};
  arrow::FieldVector columns;
  for (const Field& field : recipe.second) {
    columns.push_back(arrow::field(field.name, field.type));
    unit.bytes += unit.rows * field.bytes;
  }
  const auto make = [=, fields = recipe.second](RowRange units, std::span<const int> wanted) {
    PoolVector<int64_t> rows(units.size());
    std::ranges::iota(rows, units.begin);
    if (has_lines) rows = LinesOfOrders(values, rows);
    Batch batch{std::ssize(rows), {}};
    for (const int column : wanted) batch.columns.push_back(fields[column].make(rows));
    return batch;
  };
  return {arrow::schema(columns), recipe.first, unit, !has_lines, make};
}

}  // namespace riffle::tpch
