// A toy simulation that analyses its particles in situ, on its own MPI and its own arrays.
//
//   mpirun -n 4 particles

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include <mpi.h>
#include <riffle/riffle.h>

using namespace riffle::functions;

constexpr int kCells = 8;
constexpr int kParticlesPerRank = 20'000;

struct Cell {
  int cell;
  int64_t particles;
  double energy;
};

/// Particles on a ring of length 1, drawn to its middle.
struct Particles {
  explicit Particles(int rank) {
    std::mt19937 random(rank);
    for (int i = 0; i < kParticlesPerRank; ++i) {
      id.push_back(int64_t{rank} * kParticlesPerRank + i);
      x.push_back(std::uniform_real_distribution()(random));
      v.push_back(std::normal_distribution(0.0, 0.1)(random));
    }
  }

  void Step(double time) {
    for (size_t i = 0; i < x.size(); ++i) {
      v[i] += (0.5 - x[i]) * time;
      x[i] = std::fmod(x[i] + v[i] * time + 1, 1);
    }
  }

  std::vector<int64_t> id;
  std::vector<double> x;
  std::vector<double> v;
};

/// Works the cells out again with MPI alone.
static bool AreRight(const std::vector<Cell>& cells, const Particles& particles) {
  std::array<double, kCells> energy{};
  for (size_t i = 0; i < particles.x.size(); ++i) {
    energy.at(static_cast<int>(particles.x[i] * kCells)) += particles.v[i] * particles.v[i] / 2;
  }
  MPI_Allreduce(MPI_IN_PLACE, energy.data(), kCells, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  for (const Cell& cell : cells) energy.at(cell.cell) -= cell.energy;
  return std::ranges::all_of(energy, [](double left) { return std::abs(left) < 1e-6; });
}

static bool Simulate() {
  riffle::Session session(MPI_COMM_WORLD, {.memory_bytes = 256 << 20});
  Particles particles(session.rank());

  // This copies nothing, so each action sees the particles as they then are.
  const riffle::DataFrame now =
      session.fromArrays({{"id", particles.id}, {"x", particles.x}, {"v", particles.v}});
  const riffle::DataFrame start = now.select("id", col("x").alias("x0")).checkpoint();
  const std::vector<double> x0 = particles.x;
  const riffle::DataFrame profile =
      now.groupBy(floor(col("x") * kCells).alias("cell"))
          .agg(count("*").alias("particles"), sum(col("v") * col("v") / 2).alias("energy"))
          .sort(desc("particles"));

  bool is_right = true;
  for (int step = 1; step <= 30; ++step) {
    particles.Step(0.05);
    if (step % 10 != 0) continue;
    const std::vector<Cell> cells = profile.collect<Cell>();
    if (session.rank() == 0) std::printf("step %d: cell %d is densest\n", step, cells[0].cell);
    is_right &= AreRight(cells, particles);
  }

  const riffle::DataFrame moved = now.join(start, "id").withColumn("by", abs(col("x") - col("x0")));
  moved.sort(desc("by")).show(3);
  double furthest = 0;
  for (size_t i = 0; i < x0.size(); ++i) {
    furthest = std::max(furthest, std::abs(particles.x[i] - x0[i]));
  }
  MPI_Allreduce(MPI_IN_PLACE, &furthest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  is_right &= moved.agg(max("by")).first<double>() == furthest;

  // Each rank takes back a stretch of the ring, as a new decomposition of the domain would.
  const std::vector<double> own = now.sort("x").select("x").collectLocal<double>();
  return is_right && std::ranges::is_sorted(own);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  bool is_right = false;
  try {
    is_right = Simulate();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
