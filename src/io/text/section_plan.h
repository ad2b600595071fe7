#pragma once

#include <vector>

#include "io/text/text_section.h"

namespace riffle {

/// A rank's bytes of a file. In rank order, the shares of a file tile it.
struct ByteShare {
  int file;
  int64_t begin;
  int64_t end;
};

/// Collective. Cuts the files into sections, as their codecs allow, and returns this rank's in
/// order.
std::vector<TextSection> PlanSections(RankContext& context, const TextTable& table,
                                      const std::vector<ByteShare>& shares);

/// Runs action(0) to action(sections.size() - 1) on all threads, and names the file in errors.
void ForEachSection(RankContext& context, const TextTable& table,
                    const std::vector<TextSection>& sections,
                    const std::function<void(int64_t)>& action);

}  // namespace riffle
