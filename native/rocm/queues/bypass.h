// Lets packets go around the SDK between sessions.
//
// Once its sampler is declared, or its counters have run, the SDK taxes every launch for good.
#pragma once

#include "rocm/rocr.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

// Wrap the call that gives the SDK this table, so that the handlers which it registers are ours.
class BypassInstaller {
 public:
  explicit BypassInstaller(HsaApiTable& table);
  ~BypassInstaller();
  BypassInstaller(const BypassInstaller&) = delete;

 private:
  RegisterInterceptor& entry_;
};

// The function that registers an interceptor with nothing of ours around it.
RegisterInterceptor plain_register_function(const HsaApiTable& table);

// From now on, use the bypass whenever no other tool has a context running.
void expect_sdk_tax();
// Whether launches between sessions pay that tax.
bool idle_launches_are_taxed();

}  // namespace rocnb::rocm
