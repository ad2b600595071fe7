#include "io/orc/orc_tail.h"

#include <algorithm>
#include <vector>

#include "base/archive.h"

namespace riffle {
namespace {

// The numbers of fields in orc_proto.proto.
enum TailField { kPostscript = 1, kFooter = 2 };
enum PostscriptField { kFooterBytes = 1, kCodec = 2, kBlockBytes = 3, kMetadataBytes = 5 };
enum FooterField { kContentBytes = 2, kStripes = 3, kRows = 6, kStatistics = 7, kCalendar = 11 };
enum StripeField { kOffset = 1 };
enum StatisticsField { kValues = 1, kOfStrings = 4, kOfBinaries = 8, kHasNull = 10 };
enum LengthSumField { kBinarySum = 1, kStringSum = 3 };
enum Calendar { kJulianGregorian = 1, kProlepticGregorian = 2 };

/// A Protocol Buffers message.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes) {
    for (ByteReader in(bytes); !in.done();) {
      Field& field = fields_.emplace_back(in.GetVarint());
      const uint64_t form = field.tag % 8;
      if (form == kVarint || form == kCounted) field.number = in.GetVarint();
      if (form != kVarint) {
        field.bytes = in.Take(form == kCounted ? field.number : form == 1 ? 8 : 4);
      }
    }
  }

  /// 0 if the field is absent.
  uint64_t Number(int id) const {
    const auto field = std::ranges::find(fields_, id * 8 + kVarint, &Field::tag);
    return field != fields_.end() ? field->number : 0;
  }

  std::vector<Message> Children(int id) const {
    std::vector<Message> children;
    for (const Field& field : fields_) {
      if (field.tag == id * 8 + kCounted) children.emplace_back(field.bytes);
    }
    return children;
  }

  void Set(int id, uint64_t number) {
    Remove(id);
    const uint64_t tag = id * 8 + kVarint;
    // In order, which keeps the postscript's magic last.
    fields_.insert(std::ranges::upper_bound(fields_, tag, {}, &Field::tag), {tag, number});
  }

  void Set(int id, std::span<const Message> children) {
    Remove(id);
    for (const Message& child : children) {
      const std::string bytes = child.Bytes();
      fields_.push_back({static_cast<uint64_t>(id * 8 + kCounted), bytes.size(), bytes});
    }
    std::ranges::stable_sort(fields_, {}, &Field::tag);
  }

  std::string Bytes() const {
    ByteWriter out;
    for (const Field& field : fields_) {
      out.PutVarint(field.tag);
      if (field.tag % 8 == kVarint || field.tag % 8 == kCounted) out.PutVarint(field.number);
      out.Append(field.bytes);
    }
    return std::string(out.view());
  }

 private:
  static constexpr int kVarint = 0;
  static constexpr int kCounted = 2;

  struct Field {
    uint64_t tag;
    uint64_t number = 0;
    std::string bytes;
  };

  void Remove(int id) {
    std::erase_if(fields_, [&](const Field& field) { return field.tag / 8 == id; });
  }

  std::vector<Field> fields_;
};

struct Summary {
  static void Fields(auto& self, auto visit) { visit(self.tail, self.metadata); }

  Message Part(TailField field) const { return Message(tail).Children(field)[0]; }

  std::string tail;
  std::string metadata;  // As it is stored. One after another, these are one message.
};

class MemoryInput final : public orc::InputStream {
 public:
  explicit MemoryInput(std::string bytes) : bytes_(std::move(bytes)) {}

  uint64_t getLength() const override { return bytes_.size(); }
  uint64_t getNaturalReadSize() const override { return bytes_.size(); }
  const std::string& getName() const override { return name_; }
  void read(void* out, uint64_t length, uint64_t offset) override {
    bytes_.copy(static_cast<char*>(out), length, offset);
  }

 private:
  std::string bytes_;
  std::string name_;
};

/// Only the counts and lengths, by which readers size their work. Each stripe keeps its bounds.
Message SumOfStatistics(const Message& first, const Message& second) {
  Message sum;
  sum.Set(kValues, first.Number(kValues) + second.Number(kValues));
  sum.Set(kHasNull, first.Number(kHasNull) | second.Number(kHasNull));
  for (const auto& [kind, field] : {std::pair{kOfStrings, kStringSum}, {kOfBinaries, kBinarySum}}) {
    Message lengths;
    for (const Message* statistics : {&first, &second}) {
      for (const Message& own : statistics->Children(kind)) {
        lengths.Set(field, lengths.Number(field) + own.Number(field));  // Zigzag doubles each.
        sum.Set(kind, {&lengths, 1});
      }
    }
  }
  return sum;
}

/// As blocks of a compressed file that were left as they are.
std::string AsPlainBlocks(std::string_view bytes, size_t block_bytes) {
  ByteWriter out;
  for (size_t done = 0; done < bytes.size(); done += block_bytes) {
    const std::string_view block = bytes.substr(done, block_bytes);
    out.Commit(Store<uint32_t>(out.Reserve(4), 2 * block.size() + 1) - 1);
    out.Append(block);
  }
  return std::string(out.view());
}

}  // namespace

bool HasJulianDates(const orc::Reader& reader) {
  return Summary{reader.getSerializedFileTail()}.Part(kFooter).Number(kCalendar) ==
         kJulianGregorian;
}

ClosingBytes::ClosingBytes(std::string_view bytes) {
  const size_t postscript_bytes = static_cast<uint8_t>(bytes.back());
  const Message postscript(bytes.substr(bytes.size() - 1 - postscript_bytes, postscript_bytes));
  const size_t metadata_bytes = postscript.Number(kMetadataBytes);
  last_stripe = bytes.substr(
      0, bytes.size() - 1 - postscript_bytes - postscript.Number(kFooterBytes) - metadata_bytes);
  const std::string_view tail = bytes.substr(last_stripe.size());
  // A reader inflates the footer, and looks no further.
  const auto reader = orc::createReader(
      std::make_unique<MemoryInput>(std::string(kOrcMagic).append(tail)), orc::ReaderOptions());
  summary = Archive(
      Summary{reader->getSerializedFileTail(), std::string(tail.substr(0, metadata_bytes))});
}

std::string JoinTails(std::span<const Segment> segments) {
  Message footer = Unarchive<Summary>(segments[0].summary).Part(kFooter);
  Message postscript = Unarchive<Summary>(segments[0].summary).Part(kPostscript);
  uint64_t rows = 0;
  uint64_t content_bytes = 0;
  std::string metadata;
  std::vector<Message> stripes;
  std::vector<Message> statistics;
  for (const Segment& segment : segments) {
    const auto summary = Unarchive<Summary>(segment.summary);
    const Message part = summary.Part(kFooter);
    std::vector<Message> own = part.Children(kStatistics);
    for (size_t i = 0; i < own.size() && !stripes.empty(); ++i) {
      own[i] = SumOfStatistics(statistics[i], own[i]);
    }
    statistics = std::move(own);
    for (Message& stripe : part.Children(kStripes)) {
      stripe.Set(kOffset, stripe.Number(kOffset) - kOrcMagic.size() + segment.offset);
      stripes.push_back(std::move(stripe));
    }
    rows += part.Number(kRows);
    content_bytes += part.Number(kContentBytes);
    metadata += summary.metadata;
  }
  footer.Set(kRows, rows);
  footer.Set(kContentBytes, content_bytes);
  footer.Set(kStripes, stripes);
  footer.Set(kStatistics, statistics);
  footer.Set(kCalendar, kProlepticGregorian);
  const std::string stored = postscript.Number(kCodec) == orc::CompressionKind_NONE
                                 ? footer.Bytes()
                                 : AsPlainBlocks(footer.Bytes(), postscript.Number(kBlockBytes));
  postscript.Set(kFooterBytes, stored.size());
  postscript.Set(kMetadataBytes, metadata.size());
  return metadata + stored + postscript.Bytes() + static_cast<char>(postscript.Bytes().size());
}

}  // namespace riffle
