#include "host/python/roles.h"

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <string>
#include <utility>

#include "host/python/installed.h"

namespace rocnb::host {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return text.find(part) != text.npos; });
}

// Null until rocnb is imported. The sampler's thread may be running by then.
std::atomic<const std::string*> package_folder;

constexpr std::pair<std::string_view, std::string_view> kCompilers[] = {
    {"/rocnb/hip/module.py", "compile"},
    {"/triton/compiler/compiler.py", "compile"},
    {"/triton/compiler/compiler.py", "_init_handles"},
    {"/triton/runtime/jit.py", "_do_compile"},
    {"/numba/core/compiler.py", "compile_extra"},
    {"/triton/runtime/build.py", "_build"},
    {"/torch/_dynamo/convert_frame.py", "_compile"},
    {"/torch/_inductor/compile_fx.py", "compile_fx_inner"},
    {"/torch/utils/cpp_extension.py", "_jit_compile"},
    {"/cupy/cuda/compiler.py", "_compile_module_with_cache"},
    {"/jax/_src/compiler.py", "compile_or_get_cached"},
    {"/jax/_src/interpreters/pxla.py", "from_hlo"},
    {"/jax/_src/interpreters/pxla.py", "lower_sharding_computation"},
    {"/jax/_src/interpreters/partial_eval.py", "trace_to_jaxpr"},
    {"/jax/_src/interpreters/partial_eval.py", "trace_to_jaxpr_dynamic"},
};

}  // namespace

void set_package_folder(std::string folder) { package_folder = new std::string(std::move(folder)); }

bool is_from_inductor(std::string_view file) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  return name.size() == 55 && name.front() == 'c' && name.substr(52) == ".py" &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == 52;
}

Role role_of(std::string_view file) {
  if (!file.find('<')) {
    if (has_any(file, {"-input-", "<stdin", "<dynamic-code>"})) return Role::kUser;
    // Both `python -c` and a dataclass's methods are called "<string>".
    return file == "<string>" ? Role::kLibrary : Role::kFramework;
  }
  const bool installed = has_any(file, {"/site-packages/", "/dist-packages/"});
  const std::string* own = package_folder;
  if ((own && !file.find(*own)) ||
      has_any(file, {"-packages/rocnb/", "/IPython/", "-packages/ipykernel", "-packages/debugpy/"}))
    return Role::kTool;
  if (has_any(file, {"-packages/torch/", "-packages/triton/", "/torchinductor_"}) ||
      is_from_inductor(file))
    return Role::kFramework;
  if (installed) return Role::kLibrary;
  // A package that is installed elsewhere has the role that it would have in site-packages.
  if (const std::string_view package = installed_package(file); !package.empty())
    return role_of("/site-packages" + std::string(file.substr(package.rfind('/'))));
  if (has_any(file, {"/lib/python3", "/lib64/python3"})) return Role::kFramework;
  return file.rfind("/opt/rocm", 0) == 0 ? Role::kLibrary : Role::kUser;
}

bool compiles(std::string_view file, std::string_view function) {
  function.remove_prefix(function.rfind('.') + 1);  // a method's class, from Python 3.11
  return std::any_of(std::begin(kCompilers), std::end(kCompilers), [&](const auto& entry) {
    return function == entry.second && has_any(file, {entry.first});
  });
}

}  // namespace rocnb::host
