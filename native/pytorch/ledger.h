// What one session has written down of operators. Only under the collector's lock.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/session/session.h"

namespace rocnb::pytorch {

// Words that hold an operator's name, and then its inputs.
struct Signature {
  const int64_t *name, *inputs, *end;
  bool has_inputs;
};

class Ledger {
 public:
  static Ledger& of(Session& session);
  static void drop();

  // Gives its node and its name, or kUnknown once the memory budget is spent.
  int32_t add_call(int32_t parent, const Signature& signature, int32_t module, Text& name);
  // Calls on the CPU are limited, so that they leave the budget to the GPU's work.
  bool wants_host_calls();
  void add_host_call(int32_t node, int64_t host_ns);

  // From this number on, the autograd nodes that a thread makes belong to `module`.
  void add_forward(uint64_t thread, int64_t sequence, int32_t module);
  int32_t module_of_forward(uint64_t thread, int64_t sequence);

 private:
  explicit Ledger(Session& session) : session_(session), session_id_(session.id()) {}
  struct Known {
    int32_t number;
    Text name;
  };
  Known known(const Signature& signature);

  Session& session_;
  const uint64_t session_id_;
  std::deque<std::string> keys_;
  std::unordered_map<std::string_view, Known> signatures_;
  std::unordered_map<uint64_t, std::deque<std::pair<int64_t, int32_t>>> forwards_;
  int32_t nodes_ = 0, host_calls_ = 0;
};

}  // namespace rocnb::pytorch
