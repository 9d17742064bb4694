// The PyTorch in this process. It is found at run time, and checked against its own headers.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace rocnb::pytorch {

// at::RecordFunctionCallback, with room for it to grow. It is passed on the stack or by address.
struct Callback {
  std::unique_ptr<char> (*start)(const void* record);
  void (*end)(const void* record, void* context);
  double sampling_probability = 1;
  bool scopes_then_needs[104] = {};
};

// Offsets in bytes, and the numbers of an IValue's tags.
struct Layout {
  int sequence, inputs, forward_thread;  // in at::RecordFunction
  int sizes;                             // in c10::TensorImpl
  uint32_t tensor_tag, int_tag, bool_tag, list_tag;
  static constexpr int kCallbackCount = 16;  // in at::RecordFunction
};

struct Torch {
  void* library;
  uint64_t (*add_callback)(Callback);
  void (*remove_callback)(uint64_t);
  const char* (*name)(const void* record);
  bool (*is_async)(const void* record);
  int (*graph_task)();
  uint64_t (*thread_number)();
  int backward_scope, user_scope, scopes;
  bool has_layout;  // without it only names can be read
  Layout layout;
};

// Null if this libtorch_cpu has an interface that is not known.
const Torch* bind(const std::string& path);

template <typename T>
T field(const void* object, int offset) {
  T value;
  __builtin_memcpy(&value, static_cast<const char*>(object) + offset, sizeof value);
  return value;
}

}  // namespace rocnb::pytorch
