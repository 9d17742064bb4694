// What the device really did, in the format of nullgpu's log, so that one test checks both.
#pragma once

#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "sim/config.h"
#include "sim/hardware/code.h"

namespace sim {

// Flushed line by line, so that neither a kill nor a fork changes it.
inline FILE* truth_log() {
  static FILE* const file = [] {
    FILE* opened = setting("log") ? std::fopen(setting("log")->c_str(), "ae") : nullptr;
    if (opened) std::setvbuf(opened, nullptr, _IOLBF, 0);
    return opened;
  }();
  return file;
}

inline void log_dispatch(uint64_t id, const Kernel& kernel, uint64_t start_ns, uint64_t end_ns) {
  if (truth_log())
    std::fprintf(truth_log(),
                 R"({"type":"dispatch","pid":%d,"id":%)" PRIu64
                 R"(,"gpu":%d,"kernel":"%s","start_ns":%)" PRIu64 R"(,"end_ns":%)" PRIu64 "}\n",
                 getpid(), id, kernel.gpu, kernel.name.c_str(), start_ns, end_ns);
}

inline void log_sampling(int gpu, bool running) {
  if (truth_log())
    std::fprintf(truth_log(), R"({"type":"sampling_%s","pid":%d,"gpu":%d,"time_ns":%)" PRIu64 "}\n",
                 running ? "start" : "stop", getpid(), gpu, now_ns());
}

// Something costly or harmful that a tool made the SDK do.
inline void log_event(const char* type) {
  if (truth_log())
    std::fprintf(truth_log(),
                 R"({"type":"%s","pid":%d})"
                 "\n",
                 type, getpid());
}

inline void log_counter(uint64_t dispatch, const std::string& name, double sum) {
  if (truth_log())
    std::fprintf(truth_log(),
                 R"({"type":"counter","pid":%d,"dispatch":%)" PRIu64 R"(,"name":"%s","sum":%.0f})"
                 "\n",
                 getpid(), dispatch, name.c_str(), sum);
}

inline void log_sample(uint64_t dispatch, const Outcome& outcome) {
  static const char* const names[] = {
      "issued",          "no_instruction_available", "alu_dependency",
      "waitcnt",         "internal_instruction",     "barrier_wait",
      "arbiter_not_win", "arbiter_win_ex_stall"};
  if (truth_log())
    std::fprintf(truth_log(),
                 R"({"type":"sample","pid":%d,"dispatch":%)" PRIu64 R"(,"offset":%)" PRIu64
                 R"(,"outcome":"%s"})"
                 "\n",
                 getpid(), dispatch, outcome.offset, names[outcome.stall_reason]);
}

}  // namespace sim
