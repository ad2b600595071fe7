#pragma once

#include "io/text/text_section.h"

namespace riffle {

/// Collective. Reads all sections, says how many bad records they have, and saves those if the
/// options ask for it. The saved file is named after the input and replaced whole, so running
/// again, on any number of ranks, leaves each record in it once.
void ReportBadRecords(RankContext& context, const TextTable& table,
                      const std::vector<TextSection>& sections);

}  // namespace riffle
