#pragma once

#include <string_view>

namespace riffle {

/// A place where tests make the process signal itself, by setting
///   RIFFLE_TEST_FAULT="POINT COUNT SIGNAL RANK FILE"
/// Rank RANK gets SIGNAL when it passes POINT (* for any) for the COUNTth time, unless FILE exists.
/// It creates FILE first, so a job that is launched again runs on.
void FaultPoint(std::string_view name);

}  // namespace riffle
