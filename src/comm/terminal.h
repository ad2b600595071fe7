#pragma once

#include <map>
#include <optional>
#include <string>

/// The terminal, if any, behind a standard stream, which is named by its descriptor. mpirun gives
/// its ranks pipes and a terminal of its own making, whatever its streams are, so this looks past
/// them.
namespace riffle::terminal {

/// A path that opens the terminal; empty if there is none, or only a supervisor can reach it.
std::string PathOf(int stream);

/// The window's width, or 0 if it does not say; none if no person sees the stream.
std::optional<int> Columns(int stream);

/// Whether standard error is a terminal on which a line can be drawn again.
bool DrawsProgress();

/// Whether a launcher passes on what this process prints.
bool IsRelayed();

/// From now on, prints straight to the open `terminal`, past the launcher.
void Bypass(int terminal);

/// What a supervisor tells its ranks about its own streams.
std::map<std::string, std::string> VariablesForRanks();

}  // namespace riffle::terminal
