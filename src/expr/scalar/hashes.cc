#include <array>

#include <arrow/type.h>
#include <openssl/evp.h>
#include <zlib.h>

#include "base/error.h"
#include "expr/families.h"
#include "expr/row_wise.h"
#include "kernels/spark_hash.h"

namespace riffle {
namespace {

/// Setting an algorithm up takes longer than hashing a value, so each thread does it once.
template <int kBits>
void AppendDigest(ByteWriter& out, Bytes bytes) {
  static const std::string kName = kBits == 128   ? "MD5"
                                   : kBits == 160 ? "SHA1"
                                                  : fmt::format("SHA{}", kBits);
  thread_local const auto kContext = [] {
    std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (EVP_DigestInit_ex2(context.get(), EVP_get_digestbyname(kName.c_str()), nullptr) != 1) {
      Fail("this machine's OpenSSL does not compute {}", kName);
    }
    return context;
  }();
  std::array<uint8_t, kBits / 8> digest{};
  if (EVP_DigestInit_ex2(kContext.get(), nullptr, nullptr) != 1 ||
      EVP_DigestUpdate(kContext.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestFinal_ex(kContext.get(), digest.data(), nullptr) != 1) {
    Fail("OpenSSL failed to compute {}", kName);
  }
  constexpr Text kDigits = "0123456789abcdef";
  char* place = out.Reserve(2 * digest.size());
  for (const uint8_t byte : digest) {
    *place++ = kDigits[byte >> 4];
    *place++ = kDigits[byte & 15];
  }
  out.Commit(place);
}

bool Sha2(ByteWriter& out, Bytes bytes, int32_t bits) {
  const auto append = bits == 224                ? AppendDigest<224>
                      : bits == 256 || bits == 0 ? AppendDigest<256>
                      : bits == 384              ? AppendDigest<384>
                      : bits == 512              ? AppendDigest<512>
                                                 : nullptr;
  if (append != nullptr) append(out, bytes);
  return append != nullptr;
}

bool HoldsMap(const arrow::DataType& type) {
  return type.id() == arrow::Type::MAP ||
         std::ranges::any_of(StorageOf(type).fields(),
                             [](const auto& field) { return HoldsMap(*field->type()); });
}

template <class Word>
Resolver RowHash(PoolVector<Word> (*hash)(const Batch&, const arrow::Schema&,
                                          std::span<const int>)) {
  return [hash](Request& call) {
    arrow::FieldVector fields;
    for (size_t i = 0; i < call.args.size(); ++i) {
      if (HoldsMap(*call.type(i))) call.Reject(i, "free of maps, whose entries have no order");
      fields.push_back(arrow::field("", call.type(i)));
    }
    const auto compute = [hash, schema = arrow::schema(fields)](const Inputs& in) {
      Batch batch{in.rows, {}};
      for (size_t i = 0; i < in.columns.size(); ++i) batch.columns.push_back(in.Expanded(i));
      Column result = Column::Fixed(sizeof(Word), in.rows);
      std::ranges::copy(hash(batch, *schema, FirstIndices(schema->num_fields())),
                        result.as<Word>());
      return result;
    };
    return call.Finish(SqlTypeOf<std::make_signed_t<Word>>(), compute, {.propagates_null = false});
  };
}

}  // namespace

Family HashFamily() {
  // clang-format off
  return {"Hashes", {
    {"hash", {1, kAnyNumber}, "value, ...", "Spark's Murmur3 hash of the values, an INT.",
     RowHash(SparkHashes)},
    {"xxhash64", {1, kAnyNumber}, "value, ...", "Spark's xxHash of the values, a BIGINT.",
     RowHash(SparkXxHashes)},
    {"md5", {1}, "bytes", "The MD5 digest, in hexadecimal.", RowWise(AppendDigest<128>)},
    {"sha1 sha", {1}, "bytes", "The SHA-1 digest, in hexadecimal.", RowWise(AppendDigest<160>)},
    {"sha2", {2}, "bytes, bits", "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.",
     RowWise(Sha2)},
    {"crc32", {1}, "bytes", "The CRC-32 checksum.",
     RowWise([](Bytes bytes) -> int64_t {
       return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
     })},
  }};
  // clang-format on
}

}  // namespace riffle
