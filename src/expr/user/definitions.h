#pragma once

#include "expr/user/guard.h"
#include "expr/user/user_function.h"
#include "riffle/udf_arrow.h"

// Makes user functions of their code.

namespace riffle {

struct UserName {
  std::string name;
  std::string unique;  ///< What plans call it: no other function of the session has had this one.
  std::string origin;  ///< For SHOW FUNCTIONS.
  Guard guard;
};

UserFunction DefineScalar(const UserName& name, std::shared_ptr<const detail::ScalarCode> code,
                          FunctionOptions options);
UserFunction DefineScalar(const UserName& name, const ArrowFunction& function,
                          FunctionOptions options);
UserFunction DefineAggregate(const UserName& name,
                             std::shared_ptr<const detail::AggregateCode> code);

/// Checks an array that a user has made, and casts it to `type`.
Column FromUsersArray(const std::shared_ptr<arrow::Array>& array, const TypePtr& type,
                      int64_t rows);

FunctionSummary SummaryOf(const UserName& name, FunctionSummary::Kind kind,
                          const std::string& parameters, const arrow::DataType& result);

}  // namespace riffle
