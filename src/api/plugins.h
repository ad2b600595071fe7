#pragma once

#include <string>
#include <vector>

namespace riffle {

class Communicator;

namespace sql {
class Catalog;
}

/// Collective, inside RunTogether. Adds the functions of these shared libraries to the catalog, and
/// gives a text that changes when the content of one does. They stay loaded for good.
std::string LoadPlugins(Communicator& comm, const std::vector<std::string>& paths,
                        sql::Catalog& catalog);

}  // namespace riffle
