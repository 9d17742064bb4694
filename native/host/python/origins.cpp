#include "host/python/origins.h"

#include <memory>
#include <system_error>
#include <unordered_set>

#include "collector/collector.h"
#include "collector/periodic.h"
#include "host/python/awaits.h"
#include "host/python/reader.h"
#include "pytorch/ledger.h"
#include "pytorch/operators.h"

namespace rocnb::host {
namespace {

using namespace std::chrono_literals;

struct Line {
  Role role = Role::kFramework;
  Text file;
  int32_t number = kUnknown;
  // Inside that line: the innermost of a library's, or of the code that Inductor wrote.
  Text library_file;
  int32_t library_number = kUnknown;
};

// A stack has dozens of frames in a few files, and each file is looked up once in a walk.
class Files {
 public:
  struct File {
    uintptr_t name;
    Role role;
    bool is_library;
    Text path;
  };

  File of(PythonReader& reader, uintptr_t code, Store& store) {
    const uintptr_t name = reader.file_object(code);
    for (size_t place = count_; place--;)
      if (seen_[place].name == name) return seen_[place];
    const PythonFile& file = reader.file(code);
    if (file.text == kUnknown && (file.role < Role::kFramework || file.generated))
      file.text = store.intern(file.path).id;
    const bool installed = file.role == Role::kLibrary && file.path.front() != '<';
    count_ %= std::size(seen_);
    return seen_[count_++] = {name, file.role, installed || file.generated, {file.text}};
  }

 private:
  File seen_[16];
  size_t count_ = 0;
};

// The innermost of the user's frames or, with none, the innermost of a library's.
Line line_of(PythonReader& reader, uintptr_t thread_state, Store& store) {
  Line found;
  Files files;
  uintptr_t chosen = 0, library = 0;
  const bool whole = reader.walk_codes(thread_state, [&](uintptr_t frame, uintptr_t code) {
    const Files::File file = files.of(reader, code, store);
    if (!library && file.is_library) library = frame, found.library_file = file.path;
    if (file.role < found.role) chosen = frame, found.role = file.role, found.file = file.path;
    return found.role != Role::kUser;
  });
  if (!whole) return {};
  for (const auto& [frame, number] :
       {std::pair(chosen, &found.number), {library, &found.library_number}}) {
    if (!frame) continue;
    const PythonFrame read = reader.read_frame(frame);
    if (!read.code) return {};
    *number = reader.line(read);
  }
  return found;
}

class Finder {
 public:
  Origin find(Session& session) {
    struct PerThread {
      uint64_t session;
      int pass;
      Line caller;
    };
    static thread_local PerThread remembered;
    PerThread& own = remembered;
    if (own.session != session.id()) {
      gpu_threads.insert(thread_id());
      own = {session.id(), -1, {}};
    }
    Line line;
    if (const uintptr_t state = python() ? python()->this_thread() : 0) {
      line = line_of(reader(own_stacks_, Memory::kDirect), state, session.store());
      // A library's launches come in their thousands, and this walks the whole stack.
      if (line.library_number == kUnknown || library_launches_++ % 16 == 0)
        awaits::note_launching(thread_id(), own_stacks_->running_task(state));
    }
    Origin origin{{}, line.file, line.number, line.library_file, line.library_number};
    if (line.role != Role::kUser && python()) {
      const int pass = pytorch::backward_pass();
      if (pass >= 0 && pass != own.pass) own = {own.session, pass, backward_caller(session)};
      origin.in_backward = pass >= 0;
      if (pass >= 0 && own.caller.role < line.role)
        origin.python_file = own.caller.file, origin.python_line = own.caller.number;
    }
    pytorch::add_origin(session, origin);
    return origin;
  }

  std::unordered_set<int64_t> gpu_threads;

 private:
  static PythonReader& reader(std::unique_ptr<PythonReader>& kept, Memory::Access access) {
    if (!kept) kept = std::make_unique<PythonReader>(*python(), access);
    return *kept;
  }

  // Autograd's threads run no Python. The thread that they work for waits in backward().
  Line backward_caller(Session& session) {
    PythonReader& others = reader(other_stacks_, Memory::kGuarded);
    Line found;
    bool ambiguous = false;
    for (const PythonThread& thread : others.threads()) {
      bool waits = false;
      others.walk(thread.state, [&](PythonFrame frame) {
        const std::string& function = others.function(frame.code);
        waits =
            others.file(frame.code).path.find("/torch/autograd/") != std::string::npos &&
            (function == "_engine_run_backward" || function == "backward" || function == "grad");
        return false;
      });
      const Line line = waits ? line_of(others, thread.state, session.store()) : Line{};
      if (line.role < found.role) {
        found = line;
        ambiguous = false;
      } else if (line.role == found.role) {
        ambiguous |= line.file.id != found.file.id || line.number != found.number;
      }
    }
    if (!ambiguous) return found;
    session.note(
        "Some backward kernels have no Python line, because several threads were in backward() "
        "at once, on different lines.");
    return {};
  }

  std::unique_ptr<PythonReader> own_stacks_, other_stacks_;
  uint64_t library_launches_ = 0;
};

// Under the collector's lock.
Finder* finder;

class Origins : public Source {
  void start(const Settings& settings) override {
    if (!settings.origins && !settings.operators) return;
    keeps_memory_ = settings.memory;
    if (const std::string problem = python_problem(); !problem.empty()) collector::note(problem);
    {
      const collector::Lock lock;
      delete std::exchange(finder, new Finder);  // a parent's, after a fork
      set_origin_finder([](Session& session) { return finder->find(session); });
    }
    if (follow_torch() || python_version().empty()) return;
    // PyTorch may yet be imported, which takes far longer than this interval.
    try {
      watcher_ = std::make_unique<Periodic>(
          [this]() -> std::chrono::microseconds { return follow_torch() ? 24h : 20ms; });
    } catch (const std::system_error&) {
      collector::note("PyTorch operators may be missing, because no thread could be started.");
    }
  }

  bool follow_torch() {
    const OwnWork own;  // PyTorch takes locks here, which are not the user's
    modules_.refresh();
    const Module* torch = modules_.named("libtorch_cpu.so");
    if (const std::string problem = torch ? pytorch::follow(*torch, keeps_memory_) : "";
        !problem.empty())
      collector::note(problem);
    return torch;
  }

  void stop() override {
    const OwnWork own;
    watcher_.reset();
    pytorch::stop_following();
    const collector::Lock lock;
    set_origin_finder(nullptr);
    pytorch::Ledger::drop();
    delete std::exchange(finder, nullptr);
  }

  void forked() override {
    (void)watcher_.release();
    new (&modules_) Modules;  // the watcher may have been changing it
    pytorch::ignore_operators();
    set_origin_finder(nullptr);
  }

  Modules modules_;
  bool keeps_memory_ = false;
  std::unique_ptr<Periodic> watcher_;
};

const bool added_origins = (collector::add_source(*new Origins), true);

}  // namespace

bool uses_gpu(int64_t thread) { return finder && finder->gpu_threads.count(thread); }

}  // namespace rocnb::host
