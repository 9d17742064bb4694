#include "collector/store/store.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace rocnb {

bool Table::append(const void* data, size_t bytes) {
  if (size_ + bytes > capacity_) {
    const size_t wanted = std::max({size_ + bytes, capacity_ * 2, size_t{1024}});
    void* grown = std::realloc(data_.get(), wanted);
    if (!grown) return false;
    (void)data_.release();
    data_.reset(static_cast<char*>(grown));
    capacity_ = wanted;
  }
  if (bytes) std::memcpy(data_.get() + size_, data, bytes);
  size_ += bytes;
  return true;
}

void Store::add_bytes(const std::string& layout, const void* data, size_t bytes) {
  if (!table(layout).append(data, bytes)) throw std::bad_alloc();
}

Text Store::intern(std::string_view text) {
  static const auto* layout = new std::string("strings 1");
  text = text.substr(0, text.find('\0'));  // NUL separates the table's entries
  if (auto known = string_ids_.find(text); known != string_ids_.end()) return {known->second};
  const std::string& kept = strings_.emplace_back(text);
  add_bytes(*layout, kept.c_str(), kept.size() + 1);
  spent_ += 2 * kept.size();
  const auto id = static_cast<int32_t>(string_ids_.size());
  string_ids_.emplace(kept, id);
  return {id};
}

Table& Store::table(const std::string& layout) {
  for (Table& candidate : tables_)
    if (&candidate.layout() == &layout) return candidate;
  return tables_.emplace_back(layout);
}

}  // namespace rocnb
