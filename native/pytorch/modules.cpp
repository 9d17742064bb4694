#include "pytorch/modules.h"

#include <dlfcn.h>

#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/collector.h"
#include "pytorch/abi.h"
#include "pytorch/records.h"

namespace rocnb::pytorch {
namespace {

using Object = void*;
using Known = ModuleFinder::Known;

// clang-format off
#define FUNCTIONS(X) \
  X(int, PyGILState_Ensure, ()) X(void, PyGILState_Release, (int)) X(void, Py_DecRef, (Object)) \
  X(int, PyGC_Disable, ()) X(int, PyGC_Enable, ()) X(void, PyErr_Clear, ()) \
  X(void, PyErr_Fetch, (Object*, Object*, Object*)) X(void, PyErr_Restore, (Object, Object, Object)) \
  X(Object, PyObject_GenericGetDict, (Object, void*)) X(Object, PyWeakref_NewRef, (Object, Object)) \
  X(Object, PyDict_GetItemString, (Object, const char*)) \
  X(int, PyDict_Next, (Object, intptr_t*, Object*, Object*)) \
  X(const char*, PyUnicode_AsUTF8, (Object))
// clang-format on

struct PythonApi {
#define DECLARE(Result, name, parameters) \
  Result(*name) parameters = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_DEFAULT, #name));
  FUNCTIONS(DECLARE)
#undef DECLARE
};

constexpr int kObjectType = 8, kReferent = 16, kTypeName = 24;

uintptr_t word(uintptr_t object, int offset) {
  return field<uintptr_t>(reinterpret_cast<void*>(object), offset);
}

bool is_alive(const Known& known) { return word(known.reference, kReferent) == known.object; }

// Under the collector's lock.
struct Registry {
  struct Node {
    int32_t parent;
    bool named;
  };
  uint64_t profile = 0;
  std::unordered_map<uintptr_t, Known> by_object;
  std::unordered_set<uintptr_t> other_types;
  std::vector<Node> nodes;
  std::vector<uintptr_t> references, unused_references;  // to drop one needs the GIL

  static Registry& of(uint64_t profile) {
    static Registry& one = *new Registry;
    if (one.profile < profile) {
      auto unused = std::move(one.unused_references);
      unused.insert(unused.end(), one.references.begin(), one.references.end());
      one = {profile, {}, {}, {}, {}, std::move(unused)};
    }
    return one;
  }

  const Known* find(uintptr_t object) const {
    const auto found = by_object.find(object);
    return found != by_object.end() && is_alive(found->second) ? &found->second : nullptr;
  }

  bool is_inside(int32_t id, int32_t outer) const {
    while (id != kUnknown && id != outer) id = nodes[id].parent;
    return id == outer;
  }
};

// Holds the GIL, and runs none of the program's code.
class Namer {
 public:
  explicit Namer(uint64_t profile) : profile_(profile), gil_(py_.PyGILState_Ensure()) {
    collects_ = py_.PyGC_Disable();
    py_.PyErr_Fetch(&error_[0], &error_[1], &error_[2]);
    std::vector<uintptr_t> unused;
    collector::with_session([&](Session&) { unused.swap(registry().unused_references); });
    for (const uintptr_t reference : unused) py_.Py_DecRef(Object(reference));
  }

  ~Namer() {
    py_.PyErr_Restore(error_[0], error_[1], error_[2]);
    if (collects_) py_.PyGC_Enable();
    py_.PyGILState_Release(gil_);
  }

  // Names a module that is called inside `caller`, and all below it. kUnknown if it is no module.
  int32_t name_tree(uintptr_t root, int32_t caller) {
    const int32_t id = add(root, caller, nullptr);
    for (; !pending_.empty(); pending_.pop_front()) {
      const auto [children, parent] = pending_.front();
      Object name, child;
      for (intptr_t place = 0; py_.PyDict_Next(children, &place, &name, &child);)
        if (const char* text = py_.PyUnicode_AsUTF8(name)) add(uintptr_t(child), parent, text);
    }
    py_.PyErr_Clear();
    return id;
  }

 private:
  Registry& registry() { return Registry::of(profile_); }

  int32_t add(uintptr_t object, int32_t parent, const char* name) {
    const Object attributes = py_.PyObject_GenericGetDict(Object(object), nullptr);
    const Object children = attributes ? py_.PyDict_GetItemString(attributes, "_modules") : nullptr;
    py_.Py_DecRef(attributes);
    const Object reference = children ? py_.PyWeakref_NewRef(Object(object), nullptr) : nullptr;
    py_.PyErr_Clear();
    const uintptr_t type = word(object, kObjectType);
    int32_t id = kUnknown;
    collector::with_session([&](Session& session) {
      Registry& all = registry();
      if (all.profile != profile_) return;
      if (!reference) return void(all.other_types.insert(type));
      all.references.push_back(uintptr_t(reference));
      if (const Known* known = all.find(object)) {
        // One that was called by itself gets its name once its parent is seen.
        id = known->id;
        if (!name || all.nodes[id].named || all.is_inside(parent, id)) return;
      } else {
        id = all.nodes.size();
        all.nodes.emplace_back();
        all.by_object[object] = {object, uintptr_t(reference), id};
        pending_.emplace_back(children, id);
      }
      all.nodes[id] = {parent, name != nullptr};
      Store& store = session.store();
      store.add(ModuleNodeRecord{id, parent, name ? store.intern(name) : Text{},
                                 store.intern(reinterpret_cast<char*>(word(type, kTypeName)))});
    });
    return id;
  }

  static const PythonApi& api() {
    static const PythonApi found;
    return found;
  }

  const PythonApi& py_ = api();
  const uint64_t profile_;
  const int gil_;
  bool collects_;
  Object error_[3];
  std::deque<std::pair<Object, int32_t>> pending_;
};

}  // namespace

// The first argument of each frame that may be a module's, from the innermost.
template <typename Visit>
void ModuleFinder::for_each_candidate(Visit visit) {
  const uintptr_t state = host::python() ? host::python()->this_thread() : 0;
  if (!state) return;
  if (!reader_)
    reader_ = std::make_unique<host::PythonReader>(*host::python(), host::Memory::kDirect);
  reader_->walk_codes(state, [&](uintptr_t frame, uintptr_t code) {
    const std::string_view name = reader_->plain_name(code);
    // A backward pass belongs to the modules that made it, and not to one that asks for it.
    if (name == "_engine_run_backward" || name == "backward") return false;
    if (name != "forward" && name != "_wrapped_call_impl" && name != "generate") return true;
    const uintptr_t object = reader_->first_argument(frame, code);
    return !object || visit(object);
  });
}

int32_t ModuleFinder::find(uint64_t profile) {
  if (naming_) return kUnknown;
  if (std::exchange(profile_, profile) != profile) recent_.fill({});
  int32_t id = kUnknown;
  bool is_new = false;
  for_each_candidate([&](uintptr_t object) {
    Known& recent = recent_[object / 16 % recent_.size()];
    if (recent.object != object || !is_alive(recent)) {
      recent = {};
      collector::with_session([&](Session&) {
        const Registry& all = Registry::of(profile);
        if (const Known* known = all.find(object)) recent = *known;
        is_new = !recent.object && !all.other_types.count(word(object, kObjectType));
      });
    }
    if (recent.object) id = recent.id;
    return !recent.object && !is_new;
  });
  if (!is_new) return id;
  name_new_modules();
  collector::with_session([&](Session&) { id = find_known(profile); });
  return id;
}

int32_t ModuleFinder::find_known(uint64_t profile) {
  const Known* known = nullptr;
  for_each_candidate(
      [&](uintptr_t object) { return !(known = Registry::of(profile).find(object)); });
  return known ? known->id : kUnknown;
}

void ModuleFinder::name_new_modules() {
  std::vector<uintptr_t> objects;
  for_each_candidate([&](uintptr_t object) { return objects.push_back(object), true; });
  naming_ = true;
  Namer namer(profile_);
  int32_t caller = kUnknown;
  for (auto object = objects.rbegin(); object != objects.rend(); ++object)
    if (const int32_t id = namer.name_tree(*object, caller); id != kUnknown) caller = id;
  naming_ = false;
}

}  // namespace rocnb::pytorch
