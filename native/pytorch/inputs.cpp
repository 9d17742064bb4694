#include "pytorch/inputs.h"

#include <iterator>

namespace rocnb::pytorch {
namespace {

// The low byte of a value's first word. A tensor's word also has its type and its number of axes,
// and is followed by how many elements it stores if it is expanded, and then by its sizes.
enum Kind : int64_t { kOther, kInt, kTrue, kFalse, kList, kTensor, kExpanded };
constexpr int64_t kUnknownType = 0xffff;

// In the order of c10::ScalarType, which saved models fix.
constexpr const char* kTypes[] = {"uint8",
                                  "int8",
                                  "int16",
                                  "int32",
                                  "int64",
                                  "float16",
                                  "float32",
                                  "float64",
                                  "complex32",
                                  "complex64",
                                  "complex128",
                                  "bool",
                                  "qint8",
                                  "quint8",
                                  "qint32",
                                  "bfloat16",
                                  "quint4x2",
                                  "quint2x4",
                                  "bits1x8",
                                  "bits2x4",
                                  "bits4x2",
                                  "bits8",
                                  "bits16",
                                  "float8_e5m2",
                                  "float8_e4m3fn",
                                  "float8_e5m2fnuz",
                                  "float8_e4m3fnuz",
                                  "uint16",
                                  "uint32",
                                  "uint64",
                                  "uint1",
                                  "uint2",
                                  "uint3",
                                  "uint4",
                                  "uint5",
                                  "uint6",
                                  "uint7",
                                  "int1",
                                  "int2",
                                  "int3",
                                  "int4",
                                  "int5",
                                  "int6",
                                  "int7",
                                  "float8_e8m0fnu",
                                  "float4_e2m1fn_x2"};

struct Value {
  const void* payload;
  uint32_t tag;
};

// Counted from a TensorImpl's sizes, but for its storage and a list's items.
constexpr int kInlineAxes = 5, kElements = 96, kType = 104, kDevice = 106, kHasDevice = 108;
constexpr int kStorage = 16, kItems = 16;

struct Encoder {
  const Layout& layout;
  Words& words;
  bool on_cpu = false, elsewhere = false;

  void tensor(const void* whole) {
    const char* own = static_cast<const char*>(whole) + layout.sizes;
    if (!field<bool>(own, kHasDevice)) return words.push_back(kOther);  // it is undefined
    (field<int8_t>(own, kDevice) ? elsewhere : on_cpu) = true;
    const auto axes = field<int64_t>(own, 0);
    const bool inside = axes <= kInlineAxes;
    const auto* sizes =
        inside ? reinterpret_cast<const int64_t*>(own + 8) : field<int64_t*>(own, 8);
    const int64_t* strides = sizes + (inside ? kInlineAxes : axes);
    uint64_t elements = 1, stored = 1;
    for (int axis = 0; axis < axes; ++axis) {
      elements *= sizes[axis];
      stored *= strides[axis] ? sizes[axis] : 1;
    }
    // A nested or a symbolic tensor keeps its sizes elsewhere, and a sparse one has no storage.
    if (elements != field<uint64_t>(own, kElements)) return words.push_back(kOther);
    const bool dense = field<void*>(whole, kStorage), expanded = dense && stored < elements;
    const int64_t type = dense ? field<uint16_t>(own, kType) : kUnknownType;
    words.push_back((expanded ? kExpanded : kTensor) | type << 8 | axes << 24);
    if (expanded) words.push_back(stored);
    for (int axis = 0; axis < axes; ++axis) words.push_back(sizes[axis]);
  }

  void value(const Value& given, bool in_list) {
    if (given.tag == layout.tensor_tag) return tensor(given.payload);
    if (given.tag == layout.bool_tag)
      return words.push_back(field<bool>(&given, 0) ? kTrue : kFalse);
    if (given.tag == layout.int_tag) {
      words.push_back(kInt);
      return words.push_back(field<int64_t>(&given, 0));
    }
    if (given.tag != layout.list_tag || in_list) return words.push_back(kOther);
    const auto* first = field<const Value*>(given.payload, kItems);
    const auto* last = field<const Value*>(given.payload, kItems + 8);
    words.push_back(kList | (last - first) << 8);
    for (; first != last; ++first) value(*first, true);
  }
};

void add_item(std::string& list, const std::string& item) {
  list += list.size() > 1 ? ", " + item : item;
}

InputText describe(const int64_t*& next) {
  const int64_t word = *next++, kind = word & 0xff;
  if (kind == kOther) return {"[]", "null"};
  if (kind == kInt) return {"[]", std::to_string(*next++)};
  if (kind == kTrue || kind == kFalse) return {"[]", kind == kTrue ? "true" : "false"};
  InputText text{"[", "["};
  if (kind == kList) {
    bool has_tensors = false;
    for (int64_t left = word >> 8; left--;) {
      const InputText item = describe(next);
      has_tensors |= item.arguments.front() == '"';
      add_item(text.shapes, item.shapes);
      add_item(text.arguments, item.arguments);
    }
    return {has_tensors ? text.shapes + "]" : "[]", text.arguments + "]"};
  }
  const size_t type = word >> 8 & kUnknownType;
  std::string name = type < std::size(kTypes) ? kTypes[type] : "";
  if (kind == kExpanded) name += ":" + std::to_string(*next++);
  for (int64_t left = word >> 24; left--;) add_item(text.shapes, std::to_string(*next++));
  return {text.shapes + "]", '"' + name + '"'};
}

}  // namespace

bool append_inputs(const Layout& layout, const void* record, Words& words) {
  Encoder encoder{layout, words};
  const auto* inputs = field<const Value*>(record, layout.inputs);
  const auto count = field<size_t>(record, layout.inputs + 8);
  for (size_t place = 0; place < count; ++place) encoder.value(inputs[place], false);
  return encoder.on_cpu && !encoder.elsewhere;
}

InputText describe_inputs(const int64_t* first, const int64_t* last) {
  InputText text{"[", "["};
  while (first != last) {
    const InputText item = describe(first);
    add_item(text.shapes, item.shapes);
    add_item(text.arguments, item.arguments);
  }
  return {text.shapes + "]", text.arguments + "]"};
}

}  // namespace rocnb::pytorch
