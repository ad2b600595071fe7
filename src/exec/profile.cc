#include "exec/profile.h"

#include <fstream>

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/bytes.h"
#include "base/error.h"
#include "base/machine.h"

namespace riffle {
namespace {

constexpr int kFormatVersion = 1;

template <class TimePoint>
double SecondsSince(TimePoint start) {
  return std::chrono::duration<double>(TimePoint::clock::now() - start).count();
}

}  // namespace

void Profile::RunStage(RankContext& context, const std::string& name,
                       const std::vector<std::string>& details,
                       const std::function<void()>& stage) {
  headings_.push_back({name, details});
  const Clock::time_point start = Clock::now();
  const double cpu_before = machine::CpuSeconds();
  pool::TakePeakBytes();
  const auto record = [&] {
    Measures& measures = measures_.emplace_back(Measures{{},
                                                         SecondsSince(start),
                                                         machine::CpuSeconds() - cpu_before,
                                                         pool::TakePeakBytes(),
                                                         context.memory_bytes,
                                                         context.threads});
    for (size_t i = 0; i < kCounterNames.size(); ++i) {
      measures.counters[i] = context.counters[i].exchange(0);
    }
  };
  try {
    stage();
  } catch (...) {
    record();
    throw;
  }
  record();
}

void Profile::AddRestored(RankContext& context, const std::string& name,
                          const std::vector<std::string>& details) {
  RunStage(context, name, details, [] {});
  headings_.back().restored = true;
}

std::string Profile::Describe(Communicator& comm, size_t first) const {
  std::string text;
  for (size_t stage = first; stage < headings_.size(); ++stage) {
    const Heading& heading = headings_[stage];
    Measures all{};
    for (const Measures& rank : comm.AllGatherValues(measures_[stage])) {
      std::ranges::transform(all.counters, rank.counters, all.counters.begin(), std::plus());
      all.seconds = std::max(all.seconds, rank.seconds);
      all.cpu_seconds += rank.cpu_seconds;
    }
    text += fmt::format("stage {}: {}\n", stage - first + 1, Printable(heading.name));
    for (const std::string& detail : heading.details) text += "  " + Printable(detail) + '\n';
    text +=
        heading.restored
            ? "  restored from the checkpoint\n"
            : fmt::format("  {:.3f} s, {:.3f} s of CPU; {} rows in, {} out; {} sent, {} spilled\n",
                          all.seconds, all.cpu_seconds, all.counters[kRowsIn],
                          all.counters[kRowsOut], FormatByteSize(all.counters[kBytesSent]),
                          FormatByteSize(all.counters[kBytesSpilled]));
  }
  return text;
}

void Profile::Write(Communicator& comm, const std::string& path) const {
  namespace json = boost::json;
  ByteWriter own;
  own.PutString(machine::HostName());
  own.PutArray(measures_);
  const std::vector<std::string> gathered = comm.Gather(own.view());
  if (!comm.is_root()) return;

  std::vector<json::array> ranks_by_stage(headings_.size());
  for (const std::string& bytes : gathered) {
    ByteReader in(bytes);
    const std::string_view host = in.GetString();
    std::vector<Measures> stages = in.GetArray<Measures>();
    stages.resize(headings_.size());  // After a failure, ranks may have got differently far.
    for (size_t stage = 0; stage < stages.size(); ++stage) {
      const Measures& measures = stages[stage];
      json::object rank;
      for (size_t i = 0; i < kCounterNames.size(); ++i) {
        rank[kCounterNames[i]] = measures.counters[i];
      }
      rank["seconds"] = measures.seconds;
      rank["cpu_seconds"] = measures.cpu_seconds;
      rank["peak_memory_bytes"] = measures.peak_memory_bytes;
      rank["memory_budget_bytes"] = measures.memory_budget_bytes;
      rank["threads"] = measures.threads;
      rank["host"] = host;
      ranks_by_stage[stage].emplace_back(std::move(rank));
    }
  }
  json::array stages;
  for (size_t stage = 0; stage < headings_.size(); ++stage) {
    json::array details;
    for (const std::string& detail : headings_[stage].details) {
      details.emplace_back(Printable(detail));
    }
    stages.emplace_back(json::object{{"name", Printable(headings_[stage].name)},
                                     {"restored", headings_[stage].restored},
                                     {"details", std::move(details)},
                                     {"ranks", std::move(ranks_by_stage[stage])}});
  }
  json::object profile{{"version", kFormatVersion},
                       {"seconds", SecondsSince(start_)},
                       {"stages", std::move(stages)}};
  if (!failure_.empty()) profile["error"] = Printable(failure_);

  std::ofstream file(path);
  file << json::serialize(profile) << '\n';
  file.close();
  if (!file) FailWithErrno("write the profile", path);
}

}  // namespace riffle
