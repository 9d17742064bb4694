#include "host/operators.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <memory>
#include <utility>

#include "collector/thread.h"

namespace rocnb::host::operators {
namespace {

// at::RecordFunctionCallback, with room for it to grow. It is passed on the stack or by address.
struct Callback {
  std::unique_ptr<char> (*start)(const void* record);
  void (*end)(const void* record, void* context);
  double sampling_probability = 1;
  // Operators and backward nodes; not record_function ranges, which need not nest.
  bool scopes_then_needs[104] = {true, true};
};

// What `Callback` relies on. Each PyTorch ships the header that says so, whatever its version.
constexpr const char* kHeader = "../include/ATen/record_function.h";
constexpr std::string_view kDeclarations[] = {
    "RecordScope:uint8_t{FUNCTION=0,BACKWARD_FUNCTION,",
    "StartCallback=std::unique_ptr<ObserverContext>(*)(constRecordFunction&);",
    "EndCallback=void(*)(constRecordFunction&,ObserverContext*);",
    "StartCallbackstart_;EndCallbackend_;doublesampling_prob_=1.0;"
    "std::array<bool,static_cast<size_t>(RecordScope::NUM_SCOPES)>scopes_={};"
    "boolneeds_inputs_=false;boolneeds_outputs_=false;boolneeds_ids_=false;};",
    "constchar*name()const;",
    "CallbackHandleaddGlobalCallback(RecordFunctionCallback",
};

struct Torch {
  uint64_t (*add_callback)(Callback);
  void (*remove_callback)(uint64_t);
  const char* (*name)(const void* record);
  bool (*is_async)(const void* record);
  int (*graph_task)();
};

Torch torch;
std::atomic<bool> bound;
std::atomic<uint64_t> handle;

// Names are copied, since a record that ends on another thread is freed without our knowing.
struct OpenOperators {
  struct Entry {
    const void* record;
    uint8_t length;
    char name[119];
  };
  uint64_t handle;  // entries of an earlier profile do not count
  int count;
  Entry entries[24];
};
thread_local OpenOperators open;

std::unique_ptr<char> on_start(const void* record) {
  ++since_last_call().operators;
  OpenOperators& own = open;
  if (const uint64_t now = handle.load(std::memory_order_acquire); own.handle != now)
    own.handle = now, own.count = 0;
  if (own.count == int(std::size(own.entries)) || torch.is_async(record)) return nullptr;
  OpenOperators::Entry& entry = own.entries[own.count++];
  const char* name = torch.name(record);
  entry.record = record;
  entry.length = strnlen(name, sizeof entry.name);
  std::memcpy(entry.name, name, entry.length);
  return nullptr;
}

void on_end(const void* record, void*) {
  OpenOperators& own = open;
  for (int place = own.count; place--;) {
    if (own.entries[place].record != record) continue;
    std::copy(own.entries + place + 1, own.entries + own.count, own.entries + place);
    --own.count;
    return;
  }
}

bool header_agrees(const std::string& library) {
  std::ifstream header(library.substr(0, library.rfind('/') + 1) + kHeader);
  std::string code;
  for (std::string line; std::getline(header, line);)
    for (const char character : line.substr(0, line.find("//")))
      if (character > ' ') code += character;
  return std::all_of(std::begin(kDeclarations), std::end(kDeclarations),
                     [&](std::string_view wanted) { return code.find(wanted) != code.npos; });
}

bool bind(const std::string& path) {
  // This waits for a load that is under way, and keeps the library loaded.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&](auto& function, const char* name) {
    using Pointer = std::remove_reference_t<decltype(function)>;
    return (function = reinterpret_cast<Pointer>(dlsym(library, name))) != nullptr;
  };
  return library && header_agrees(path) &&
         find(torch.add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
         find(torch.remove_callback, "_ZN2at14removeCallbackEm") &&
         find(torch.name, "_ZNK2at14RecordFunction4nameEv") &&
         find(torch.is_async, "_ZNK2at14RecordFunction7isAsyncEv") &&
         find(torch.graph_task, "_ZN5torch8autograd25get_current_graph_task_idEv");
}

}  // namespace

std::string follow(const Module& library) {
  if (!bound && !(bound = bind(library.path)))
    return "PyTorch operators are missing: this PyTorch's include/ATen/record_function.h is "
           "absent, or declares an interface that rocnb does not know. Try a newer rocnb.";
  if (!handle) handle = torch.add_callback({on_start, on_end});
  // A launched program's session ends after PyTorch's list of callbacks has been destroyed.
  [[maybe_unused]] static const int at_exit = std::atexit(stop_following);
  return "";
}

void stop_following() {
  if (const uint64_t added = handle.exchange(0)) torch.remove_callback(added);
}

std::string_view current() {
  const OpenOperators& own = open;
  if (!own.count || own.handle != handle.load(std::memory_order_relaxed)) return {};
  return {own.entries[own.count - 1].name, own.entries[own.count - 1].length};
}

int backward_pass() { return handle.load(std::memory_order_acquire) ? torch.graph_task() : -1; }

}  // namespace rocnb::host::operators
