#include "pytorch/operators.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <utility>

#include "collector/clock.h"
#include "collector/collector.h"
#include "pytorch/abi.h"
#include "pytorch/allocator.h"
#include "pytorch/inputs.h"
#include "pytorch/ledger.h"
#include "pytorch/modules.h"
#include "pytorch/quiet.h"

namespace rocnb::pytorch {
namespace {

const Torch* torch;
std::vector<uint64_t> handles;
uint64_t profiles_begun;
std::atomic<uint64_t> profile;  // 0 between profiles

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

// Names are copied, since a record that ends on another thread is freed without our knowing.
struct Call {
  const void* record;
  size_t first_word, inputs_word, last_word;  // its name, padded with zeros, and then its inputs
  int32_t module;
  Text name;
  int32_t node;      // once it is written down
  int64_t start_ns;  // if it computes on the CPU
  bool has_inputs, is_range, is_aten;
  bool knows_module;
};

struct Thread {
  uint64_t profile = 0;  // calls of an earlier one do not count
  int count = 0;
  Call calls[64];
  Words words;
  int32_t last_forward = kUnknown, last_backward = kUnknown;  // modules
  bool has_forward = false;
  ModuleFinder modules;

  Call* innermost() { return count ? &calls[count - 1] : nullptr; }
  const char* name(const Call& call) const {
    return reinterpret_cast<const char*>(&words[call.first_word]);
  }

  Call* push(const void* record, std::string_view name) {
    if (count == int(std::size(calls))) return nullptr;
    const size_t first = count ? calls[count - 1].last_word : 0, end = first + name.size() / 8 + 1;
    words.resize(end);
    words.back() = 0;
    std::memcpy(&words[first], name.data(), name.size());
    calls[count] = {record, first, end, end, kUnknown, {}, kUnknown, 0, false, false, false, false};
    return &calls[count++];
  }

  // ATen's operators run no module, so those inside one need not look at Python's frames.
  int32_t module_of(int place) {
    Call& call = calls[place];
    if (call.knows_module) return call.module;
    if (!place || !calls[place - 1].is_aten) call.module = modules.find(profile);
    if (place &&
        (calls[place - 1].is_aten || (call.module == kUnknown && calls[place - 1].knows_module)))
      call.module = module_of(place - 1);
    call.knows_module = true;
    return call.module;
  }

  // Writes down the first `depth` calls, and gives the last one's node.
  int32_t write(Session& session, int depth) {
    int32_t parent = kUnknown;
    for (Call* call = calls; call < calls + depth; parent = call++->node) {
      if (call->node != kUnknown) continue;
      const Signature signature{&words[call->first_word], words.data() + call->inputs_word,
                                words.data() + call->last_word, call->has_inputs};
      call->node = Ledger::of(session).add_call(parent, signature, call->module, call->name);
      if (call->node == kUnknown) return kUnknown;
    }
    return parent;
  }
};

// Not an object with a destructor: operators may run while a thread's objects are destroyed.
thread_local Thread* this_thread;

Thread* own_thread() {
  const uint64_t now = profile.load(std::memory_order_acquire);
  if (!now) return nullptr;
  Thread* own = this_thread;
  if (!own) {
    static const pthread_key_t key = [] {
      pthread_key_t made;
      pthread_key_create(&made, [](void*) { delete std::exchange(this_thread, nullptr); });
      return made;
    }();
    pthread_setspecific(key, own = this_thread = new Thread);
  }
  if (std::exchange(own->profile, now) != now) {
    own->count = own->has_forward = 0;
    own->last_backward = kUnknown;
  }
  return own;
}

std::unique_ptr<char> on_operator(const void* record) {
  ++since_last_call().operators;
  Thread* own = own_thread();
  if (!own || torch->is_async(record)) return nullptr;
  const std::string_view name = torch->name(record);
  Call* call = own->push(record, name);
  if (!call) return nullptr;
  call->is_aten = starts_with(name, "aten::");
  const bool computes = !call->is_aten || !quiet::computes_nothing(name.substr(6));
  const int64_t sequence = torch->has_layout ? field<int64_t>(record, torch->layout.sequence) : -1;
  if (sequence >= 0) quiet::report_views();
  // Another observer, such as torch.profiler, wants every operator.
  if (torch->has_layout && field<uint32_t>(record, Layout::kCallbackCount) > 1) quiet::end();
  if (computes && torch->has_layout) {
    call->has_inputs = true;
    if (append_inputs(torch->layout, record, own->words)) call->start_ns = now_ns();
    call->last_word = own->words.size();
  }
  if (!computes && sequence < 0) return nullptr;
  const int32_t module = own->module_of(own->count - 1);
  if (sequence >= 0 && (!own->has_forward || module != own->last_forward)) {
    own->has_forward = true, own->last_forward = module;
    const uint64_t thread = torch->thread_number();
    collector::with_session(
        [&](Session& session) { Ledger::of(session).add_forward(thread, sequence, module); });
  }
  return nullptr;
}

std::unique_ptr<char> on_backward_node(const void* record) {
  ++since_last_call().operators;
  Thread* own = own_thread();
  Call* step = own ? own->innermost() : nullptr;
  Call* call = own ? own->push(record, torch->name(record)) : nullptr;
  if (!call || !torch->has_layout) return nullptr;
  // AccumulateGrad has no number, and runs straight after the node that made its gradient.
  if (const auto sequence = field<int64_t>(record, torch->layout.sequence); sequence >= 0) {
    const auto thread = field<uint64_t>(record, torch->layout.forward_thread);
    collector::with_session([&](Session& session) {
      own->last_backward = Ledger::of(session).module_of_forward(thread, sequence);
    });
  }
  // The engine's step around the node adds up the gradients that it gives.
  for (Call* each : {step, call})
    if (each) each->module = own->last_backward, each->knows_module = true;
  return nullptr;
}

void on_end(const void* record, void*) {
  Thread* own = own_thread();
  for (int place = own ? own->count : 0; place--;) {
    const Call& call = own->calls[place];
    if (call.record != record) continue;
    if (call.start_ns && collector::recording()) {
      const int64_t host_ns = now_ns() - call.start_ns;
      collector::with_session([&](Session& session) {
        Ledger& ledger = Ledger::of(session);
        if (ledger.wants_host_calls())
          ledger.add_host_call(own->write(session, place + 1), host_ns);
      });
    }
    std::copy(own->calls + place + 1, own->calls + own->count, own->calls + place);
    --own->count;
    return;
  }
}

RangeId range_of(const void* record) { return {&profile, reinterpret_cast<uintptr_t>(record)}; }

// A record_function range need not nest, and may end on another thread.
std::unique_ptr<char> on_range(const void* record) {
  Thread* own = own_thread();
  if (!own) return nullptr;
  const std::string_view name = torch->name(record);
  collector::with_regions([&](Regions& all) { all.start(range_of(record), name, "push_pop"); });
  if (Call* call = starts_with(name, "Optimizer.") ? own->push(record, name) : nullptr)
    call->is_range = true;
  return nullptr;
}

void on_range_end(const void* record, void*) {
  collector::with_regions([&](Regions& all) { all.stop(range_of(record)); });
  on_end(record, nullptr);
}

void add_callback(Callback callback, int scope, bool needs_inputs) {
  callback.scopes_then_needs[scope] = true;
  callback.scopes_then_needs[torch->scopes] = needs_inputs;
  handles.push_back(torch->add_callback(callback));
}

}  // namespace

std::string follow(const host::Module& library, bool allocations) {
  if (!torch && !(torch = bind(library.path)))
    return "PyTorch operators are missing: this PyTorch's include/ATen/record_function.h is "
           "absent, or declares an interface that rocnb does not know. Try a newer rocnb.";
  if (handles.empty()) {
    add_callback({on_operator, on_end}, 0, torch->has_layout);
    add_callback({on_backward_node, on_end}, torch->backward_scope, false);
    add_callback({on_range, on_range_end}, torch->user_scope, false);
  }
  if (torch->has_layout) quiet::begin(torch->library);
  since_last_call().operators = 0;  // an earlier profile may have ended with some
  profile = ++profiles_begun;
  // A launched program's session ends after PyTorch's list of callbacks has been destroyed.
  [[maybe_unused]] static const int at_exit = std::atexit(stop_following);
  if (allocations && !follow_allocator(torch->library))
    return "PyTorch's allocations are missing, because rocnb does not know how this PyTorch "
           "reports them. Try a newer rocnb.";
  if (torch->has_layout) return "";
  return "Shapes, and the modules of backward passes, are missing: rocnb does not know how this "
         "PyTorch keeps an operator's inputs. It reads those of PyTorch 2.3 and later.";
}

void stop_following() {
  profile = 0;
  for (const uint64_t handle : std::exchange(handles, {})) torch->remove_callback(handle);
  quiet::end();
  stop_following_allocator();
}

void ignore_operators() {
  profile = 0;
  quiet::end();
}

void add_origin(Session& session, Origin& origin) {
  Thread* own = own_thread();
  if (!own) return;
  const Call* const first = own->calls;
  const Call* const end = first + own->count;
  const Call* call = own->innermost();
  origin.operator_call = own->write(session, own->count);
  if (call && !call->is_range)
    origin.operator_ =
        call->node != kUnknown ? call->name : session.store().intern(own->name(*call));
  while (call && call != first && !call->knows_module && call[-1].is_aten) --call;
  if (call && call->is_aten && call->knows_module) {
    origin.module_id = call->module;
    return;
  }
  origin.module_id = own->modules.find_known(own->profile);
  for (call = end; origin.module_id == kUnknown && call != first;)
    origin.module_id = (--call)->module;
}

int backward_pass() { return profile.load(std::memory_order_acquire) ? torch->graph_task() : -1; }

}  // namespace rocnb::pytorch
