#include "collector/catalog.h"

#include <functional>
#include <iterator>
#include <utility>

namespace rocnb {

std::string code_hash(std::string_view image) {
  return std::to_string(std::hash<std::string_view>{}(image)) + "-" + std::to_string(image.size());
}

Image::Image(std::string contents) : bytes(std::move(contents)), hash(code_hash(bytes)) {}

const CompiledRecord* Image::compiled(std::string_view descriptor_name) const {
  if (!compiled_) compiled_ = compiled_kernels(bytes);
  const auto found = compiled_->find(descriptor_name);
  return found == compiled_->end() ? nullptr : &found->second;
}

void Catalog::load(int32_t code_object_id, std::shared_ptr<const Image> image) {
  for (const auto& [id, other] : code_objects_)
    if (image && other.image && other.image->hash == image->hash) image = other.image;
  code_objects_[code_object_id].image = std::move(image);
}

void Catalog::unload(int32_t code_object_id) {
  if (auto code_object = code_objects_.extract(code_object_id))
    for (const auto& [offset, symbol_id] : code_object.mapped().symbols_by_offset)
      symbols_.erase(symbol_id);
}

void Catalog::add(Symbol symbol) {
  const SymbolRecord record = symbol.record;
  code_objects_[record.code_object_id].symbols_by_offset.emplace(record.offset, record.symbol_id);
  symbols_[record.symbol_id] = std::move(symbol);
}

const Symbol* Catalog::symbol(int32_t symbol_id) const {
  const auto found = symbols_.find(symbol_id);
  return found == symbols_.end() ? nullptr : &found->second;
}

const Image* Catalog::image(int32_t code_object_id) const {
  const auto found = code_objects_.find(code_object_id);
  return found == code_objects_.end() ? nullptr : found->second.image.get();
}

int32_t Catalog::symbol_at(int32_t code_object_id, int64_t offset) const {
  const auto found = code_objects_.find(code_object_id);
  if (found == code_objects_.end()) return kUnknown;
  const auto& symbols = found->second.symbols_by_offset;
  const auto after = symbols.upper_bound(offset);
  return after == symbols.begin() ? kUnknown : std::prev(after)->second;
}

}  // namespace rocnb
