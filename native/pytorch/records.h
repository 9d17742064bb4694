// What is written down of PyTorch. rocnb/collect/model/ makes tables of it.
#pragma once

#include "collector/store/layout.h"

namespace rocnb::pytorch {

// clang-format off
// A distinct way in which an operator was called: see rocnb/pytorch/arguments.py.
#define FIELDS(X) X(Text, operator_) X(Text, shapes) X(Text, arguments)
ROCNB_RECORD(SignatureRecord, "signatures", FIELDS);
#undef FIELDS

// A call that reached the GPU's runtime or computed on the CPU, or a call around such a one.
#define FIELDS(X) X(int32_t, parent) X(int32_t, signature) X(int32_t, module_id)
ROCNB_RECORD(OperatorNodeRecord, "operator_nodes", FIELDS);
#undef FIELDS

#define FIELDS(X) X(int64_t, host_ns) X(int32_t, node)
ROCNB_RECORD(HostOperatorRecord, "host_operators", FIELDS);
#undef FIELDS

// A later record of a module replaces an earlier one. `name` is its attribute in its parent.
#define FIELDS(X) X(int32_t, module_id) X(int32_t, parent) X(Text, name) X(Text, type)
ROCNB_RECORD(ModuleNodeRecord, "module_nodes", FIELDS);
#undef FIELDS
// clang-format on

}  // namespace rocnb::pytorch
