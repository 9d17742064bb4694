// What the loaded SDK, the loaded ROCr and each GPU can safely do. docs/setup.md has the evidence.
// All of it needs the SDK to be loaded.
#pragma once

#include <string>

namespace rocnb::rocm {

// Whether a sampling session may be opened on this GPU after its queues were made.
bool can_sample_late(const std::string& arch);

// Whether declaring the SDK's counter service changes nothing until counting starts.
bool counter_service_is_harmless();

// Whether flushing, or sampling a second time, can hang the process.
bool sampling_can_hang();

// Whether to ask a later SDK for intercept queues, in place of its inline ones.
bool prefers_intercept_queues();

}  // namespace rocnb::rocm
