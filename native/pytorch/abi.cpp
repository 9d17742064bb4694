#include "pytorch/abi.h"

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace rocnb::pytorch {
namespace {

// One of the headers that each PyTorch ships, without its spaces and comments.
class Header {
 public:
  Header(const std::string& library, const char* name) {
    std::ifstream file(library.substr(0, library.rfind('/') + 1) + "../include/" + name);
    for (std::string line; std::getline(file, line);)
      for (const char character : line.substr(0, line.find("//")))
        if (character > ' ' && character != '\\') code_ += character;
  }

  bool has(std::initializer_list<std::string_view> parts) const {
    return std::all_of(parts.begin(), parts.end(),
                       [&](std::string_view part) { return code_.find(part) != code_.npos; });
  }

  // The place of `item` in the list that follows `start`, or -1.
  int place(std::string_view start, std::string_view item, char separator) const {
    const size_t first = code_.find(start), last = code_.find(item, first);
    return last == code_.npos ? -1 : std::count(&code_[first], &code_[last], separator);
  }

 private:
  std::string code_;
};

template <typename Function>
bool find(void* library, Function*& function, const char* name) {
  return (function = reinterpret_cast<Function*>(dlsym(library, name)));
}

// In a new record, the first word that is -1 is its sequence number.
int sequence_offset(void* library) {
  void (*construct)(void*, uint8_t), (*destroy)(void*);
  if (!find(library, construct, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE") ||
      !find(library, destroy, "_ZN2at14RecordFunctionD1Ev"))
    return -1;
  alignas(16) int64_t words[256] = {};
  construct(words, 0);
  const int64_t* found = std::find(std::begin(words), std::end(words), -1);
  destroy(words);
  return found == std::end(words) ? -1 : (found - words) * sizeof *words;
}

// The undefined tensor has one axis, of size 0 and stride 1, with room for five.
int sizes_offset(void* library) {
  const auto* words =
      static_cast<int64_t*>(dlsym(library, "_ZN3c1019UndefinedTensorImpl10_singletonE"));
  for (int word = 3; words && word < 12; ++word)
    if (words[word] == 1 && words[word + 1] == 0 && words[word + 6] == 1 && !words[word + 11])
      return word * sizeof *words;
  return -1;
}

bool read_layout(const std::string& path, const Header& record, void* library, Layout& layout) {
  const Header value(path, "ATen/core/ivalue.h"), counted(path, "c10/util/intrusive_ptr.h");
  const bool has_keywords =
      record.has({"inputs_;std::unordered_map<std::string,IValue>kwinputs_;"
                  "std::vector<c10::IValue>outputs_;"});
  const bool known =
      record.has({"int64_tsequence_nr_=-1;c10::ArrayRef<constIValue>inputs_;",
                  "outputs_;uint64_tfwd_thread_id_=0;",
                  "runStartCallbacks();StepCallbacksstep_callbacks_;",
                  "StartEndPairscallbacks_;uint64_tthread_id_"}) &&
      (has_keywords || record.has({"inputs_;std::vector<c10::IValue>outputs_;"})) &&
      value.has({"Payloadpayload;Tagtag", "enumclassTag:uint32_t"}) &&
      (counted.has({"std::atomic<uint64_t>combined_refcount_;"}) ||
       counted.has({"std::atomic<uint32_t>refcount_;mutablestd::atomic<uint32_t>weakcount_;"})) &&
      Header(path, "ATen/core/List.h").has({"TypePtrelementType_);list_typelist;"}) &&
      Header(path, "c10/core/impl/SizesAndStrides.h").has({"MAX_INLINE_SIZE5", "size_tsize_"}) &&
      Header(path, "c10/core/TensorImpl.h")
          .has({"protected:Storagestorage_;",
                "sizes_and_strides_;int64_tstorage_offset_=0;int64_tnumel_=1;"
                "caffe2::TypeMetadata_type_;",
                "optional<c10::Device>device_opt_;"});
  if (!known) return false;
  const auto tag = [&](const char* name) { return value.place("_(None)", name, ')'); };
  const int tags[] = {tag("_(Tensor)"), tag("_(Int)"), tag("_(Bool)"), tag("_(GenericList)")};
  layout = {sequence_offset(library),
            0,
            0,
            sizes_offset(library),
            uint32_t(tags[0]),
            uint32_t(tags[1]),
            uint32_t(tags[2]),
            uint32_t(tags[3])};
  layout.inputs = layout.sequence + 8;
  layout.forward_thread = layout.inputs + 16 + has_keywords * sizeof(std::unordered_map<int, int>) +
                          sizeof(std::vector<int>);
  return layout.sequence > 0 && layout.sizes > 0 && *std::min_element(tags, tags + 4) > 0;
}

}  // namespace

const Torch* bind(const std::string& path) {
  Torch torch{};
  // This waits for a load that is under way, and keeps the library loaded.
  void* library = torch.library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const Header record(path, "ATen/record_function.h");
  constexpr std::string_view kScopes = "RecordScope:uint8_t{FUNCTION=0,";
  torch.backward_scope = record.place(kScopes, "BACKWARD_FUNCTION,", ',');
  torch.user_scope = record.place(kScopes, "USER_SCOPE,", ',');
  torch.scopes = record.place(kScopes, "NUM_SCOPES", ',');
  const bool known =
      library && torch.backward_scope > 0 && torch.user_scope > 0 && torch.scopes > 0 &&
      torch.scopes < 64 &&
      record.has({"StartCallback=std::unique_ptr<ObserverContext>(*)(constRecordFunction&);",
                  "EndCallback=void(*)(constRecordFunction&,ObserverContext*);",
                  "StartCallbackstart_;EndCallbackend_;doublesampling_prob_=1.0;"
                  "std::array<bool,static_cast<size_t>(RecordScope::NUM_SCOPES)>scopes_={};"
                  "boolneeds_inputs_=false;boolneeds_outputs_=false;boolneeds_ids_=false;};",
                  "constchar*name()const;",
                  "CallbackHandleaddGlobalCallback(RecordFunctionCallback"}) &&
      find(library, torch.add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
      find(library, torch.remove_callback, "_ZN2at14removeCallbackEm") &&
      find(library, torch.name, "_ZNK2at14RecordFunction4nameEv") &&
      find(library, torch.is_async, "_ZNK2at14RecordFunction7isAsyncEv") &&
      find(library, torch.thread_number, "_ZN2at14RecordFunction15currentThreadIdEv") &&
      find(library, torch.graph_task, "_ZN5torch8autograd25get_current_graph_task_idEv");
  if (!known) return nullptr;
  torch.has_layout = read_layout(path, record, library, torch.layout);
  return new Torch(torch);
}

}  // namespace rocnb::pytorch
