#include <riffle/riffle.h>

// sort_file IN KEY OUT
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  if (argc != 4) return 2;
  riffle::Session session;
  session.read(argv[1]).sort(argv[2]).write(argv[3]);
}
