#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "riffle/options.h"

namespace riffle {

struct Plan;
struct SessionState;

struct ColumnDescription {
  std::string name;
  std::string type;  ///< As SQL writes it.
};

/// An immutable recipe for a table; nothing runs until Write. It must not outlive its Session.
/// Write and Explain are collective.
class DataFrame {
 public:
  std::vector<ColumnDescription> columns() const;

  /// Rows with equal keys keep their order.
  DataFrame Sort(const std::vector<SortOrder>& keys) const;

  /// This table's columns, then those of `right`; a name that clashes gets the suffix _right.
  DataFrame Join(const DataFrame& right, const JoinOptions& options) const;

  /// Written to a folder, gives `parts` files: by Spark's hash of `columns`, or else even ones.
  DataFrame Repartition(int64_t parts, const std::vector<std::string>& columns = {}) const;

  /// The first `rows` rows.
  DataFrame Limit(int64_t rows) const;

  /// Runs the plan. A failure leaves no new output, and an old one whole.
  void Write(const WriteOptions& options) const;

  /// The stages that Write would run.
  std::string Explain(const WriteOptions& options) const;

 private:
  friend class Session;
  DataFrame(SessionState& session, std::shared_ptr<const Plan> plan);

  SessionState* session_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace riffle
