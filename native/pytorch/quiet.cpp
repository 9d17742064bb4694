#include "pytorch/quiet.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "host/memory.h"

namespace rocnb::pytorch::quiet {
namespace {

// A name, and after a dot its overload.
constexpr std::string_view kHelpers[] = {"as_strided",
                                         "empty.memory_format",
                                         "empty_strided",
                                         "empty_like",
                                         "resize_",
                                         "to.dtype",
                                         "to.dtype_layout",
                                         "to.device",
                                         "reshape",
                                         "contiguous",
                                         "narrow",
                                         "linear",
                                         "matmul",
                                         "conv2d",
                                         "_batch_norm_impl_index",
                                         "result_type.Scalar",
                                         "result_type.Tensor",
                                         "resolve_conj",
                                         "resolve_neg",
                                         "detach",
                                         "lift_fresh"};
constexpr std::string_view kViews[] = {
    "view",      "transpose.int", "t",      "slice.Tensor", "select.int", "_unsafe_view",
    "unsqueeze", "squeeze.dim",   "expand", "permute",      "alias",      "_reshape_alias"};
constexpr std::string_view kAlwaysQuiet[] = {"size.int", "is_leaf", "output_nr", "_version"};

using Flags = std::vector<char*>;

// Found once, and then never changed.
Flags &helpers = *new Flags, &views = *new Flags;
std::atomic<bool> helpers_are_quiet, views_are_quiet;

// c10::OperatorName and std::optional<c10::OperatorHandle>.
struct Name {
  std::string name, overload;
};
struct Handle {
  char *entry, *iterator;
  bool found;
};

// c10::impl::OperatorEntry ends with its flag, and is followed by its count of definitions.
size_t flag_offset(const Flags& reported, const Flags& quiet) {
  const auto holds = [](size_t offset, int flag) {
    return [=](char* entry) {
      std::array<uint64_t, 3> words;
      const auto address = reinterpret_cast<uintptr_t>(entry + offset - 8);
      return host::copy_if_mapped(address, &words, sizeof words) == sizeof words && !words[0] &&
             int(words[1] & 0xff) == flag && words[2] == 1;
    };
  };
  for (size_t offset = 1024; offset < 8192; offset += 8)
    if (std::all_of(reported.begin(), reported.end(), holds(offset, 1)) &&
        std::all_of(quiet.begin(), quiet.end(), holds(offset, 0)))
      return offset;
  return 0;
}

void find_flags(void* library) {
  const auto dispatcher =
      reinterpret_cast<void* (*)()>(dlsym(library, "_ZN3c1010Dispatcher13realSingletonEv"));
  const auto find = reinterpret_cast<Handle (*)(void*, const Name&)>(
      dlsym(library, "_ZN3c1010Dispatcher6findOpERKNS_12OperatorNameE"));
  // PyTorch's wheels before 2.7 have another std::string, and this name then has no tag.
  const bool same_strings = dlsym(library, "_ZN3c108demangleB5cxx11EPKc");
  if (!dispatcher || !find || !same_strings || sizeof(std::string) != 32) return;
  const auto entries = [&](const auto& names) {
    Flags found;
    for (const std::string_view whole : names) {
      const size_t dot = std::min(whole.find('.'), whole.size());
      const Handle handle =
          find(dispatcher(), {"aten::" + std::string(whole.substr(0, dot)),
                              std::string(whole.substr(std::min(dot + 1, whole.size())))});
      if (handle.found) found.push_back(handle.entry);
    }
    return found;
  };
  const Flags own[] = {entries(kHelpers), entries(kViews)}, quiet = entries(kAlwaysQuiet);
  Flags reported = own[0];
  reported.insert(reported.end(), own[1].begin(), own[1].end());
  const bool complete = quiet.size() == std::size(kAlwaysQuiet) && own[0].size() > 10;
  const size_t offset = complete ? flag_offset(reported, quiet) : 0;
  if (!offset) return;
  for (char* entry : own[0]) helpers.push_back(entry + offset);
  for (char* entry : own[1]) views.push_back(entry + offset);
}

void set(const Flags& flags, bool reported) {
  for (char* flag : flags) __atomic_store_n(flag, reported, __ATOMIC_RELAXED);
}

}  // namespace

bool computes_nothing(std::string_view name) {
  const auto is_it = [&](std::string_view whole) {
    return whole.size() >= name.size() && whole[0] == name[0] &&
           whole.substr(0, whole.find('.')) == name;
  };
  return !name.empty() &&
         ((!helpers_are_quiet && std::any_of(std::begin(kHelpers), std::end(kHelpers), is_it)) ||
          (!views_are_quiet && std::any_of(std::begin(kViews), std::end(kViews), is_it)));
}

void begin(void* library) {
  [[maybe_unused]] static const bool searched = (find_flags(library), true);
  set(helpers, false);
  set(views, false);
  helpers_are_quiet = views_are_quiet = !helpers.empty();
}

void report_views() {
  if (views_are_quiet.load(std::memory_order_relaxed) && views_are_quiet.exchange(false))
    set(views, true);
}

void end() {
  report_views();
  if (helpers_are_quiet.load(std::memory_order_relaxed) && helpers_are_quiet.exchange(false))
    set(helpers, true);
}

}  // namespace rocnb::pytorch::quiet
