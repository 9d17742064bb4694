#include "pytorch/ledger.h"

#include <algorithm>

#include "pytorch/inputs.h"
#include "pytorch/records.h"

namespace rocnb::pytorch {
namespace {

constexpr int32_t kMostHostCalls = 1'000'000;
constexpr size_t kMostForwards = 1 << 20;

Ledger* current;

}  // namespace

Ledger& Ledger::of(Session& session) {
  if (!current || current->session_id_ != session.id())
    delete std::exchange(current, new Ledger(session));
  return *current;
}

void Ledger::drop() { delete std::exchange(current, nullptr); }

int32_t Ledger::add_call(int32_t parent, const Signature& signature, int32_t module, Text& name) {
  Store& store = session_.store();
  if (store.full()) return kUnknown;
  const Known own = known(signature);
  name = own.name;
  return store.offer(OperatorNodeRecord{parent, own.number, module}) ? nodes_++ : kUnknown;
}

Ledger::Known Ledger::known(const Signature& signature) {
  const auto* name = reinterpret_cast<const char*>(signature.name);
  const std::string_view key(name, (signature.end - signature.name) * sizeof *signature.name);
  if (const auto found = signatures_.find(key); found != signatures_.end()) return found->second;
  Store& store = session_.store();
  SignatureRecord record{store.intern(name), {}, {}};
  if (signature.has_inputs) {
    const InputText text = describe_inputs(signature.inputs, signature.end);
    record.shapes = store.intern(text.shapes);
    record.arguments = store.intern(text.arguments);
  }
  store.add(record);
  const Known made{int32_t(signatures_.size()), record.operator_};
  return signatures_[keys_.emplace_back(key)] = made;
}

bool Ledger::wants_host_calls() {
  if (host_calls_ == kMostHostCalls)
    session_.note(
        "Only the first million calls of operators on the CPU are in .operators and .modules. "
        "Profile a shorter run to get them all.");
  return host_calls_ <= kMostHostCalls && host_calls_++ < kMostHostCalls;
}

void Ledger::add_host_call(int32_t node, int64_t host_ns) {
  if (node == kUnknown)
    ++session_.status().dropped_records;
  else
    session_.keep(HostOperatorRecord{host_ns, node});
}

void Ledger::add_forward(uint64_t thread, int64_t sequence, int32_t module) {
  auto& changes = forwards_[thread];
  changes.emplace_back(sequence, module);
  if (changes.size() > kMostForwards) changes.pop_front();
}

// Several operators may see one number, and the last of them made the node.
int32_t Ledger::module_of_forward(uint64_t thread, int64_t sequence) {
  const auto& changes = forwards_[thread];
  const auto after = std::partition_point(changes.begin(), changes.end(),
                                          [&](const auto& one) { return one.first <= sequence; });
  return after == changes.begin() ? kUnknown : after[-1].second;
}

}  // namespace rocnb::pytorch
