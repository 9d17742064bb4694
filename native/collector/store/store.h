// Append-only tables of records, within a memory budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/store/layout.h"

namespace rocnb {

// Grows with realloc, which moves large blocks without copying them or doubling their memory.
class Table {
 public:
  explicit Table(const std::string& layout) : layout_(&layout) {}
  // Shows bytes that never change, without copying them.
  Table(const std::string& layout, std::shared_ptr<const std::string> bytes)
      : layout_(&layout), shared_(std::move(bytes)), size_(shared_->size()) {}
  bool append(const void* data, size_t bytes);
  const std::string& layout() const { return *layout_; }
  char* data() const { return shared_ ? const_cast<char*>(shared_->data()) : data_.get(); }
  size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };
  const std::string* layout_;
  std::unique_ptr<char, Free> data_;
  std::shared_ptr<const std::string> shared_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

using Batch = std::vector<Table>;

class Store {
 public:
  explicit Store(size_t budget_bytes) : budget_(budget_bytes) {}

  // For the few records that others refer to, which the budget never refuses.
  template <typename Record>
  void add(const Record& record) {
    add_bytes(Record::layout(), &record, sizeof record);
  }

  // For records that come in any number. False if this one was not kept.
  template <typename Record>
  [[nodiscard]] bool offer(const Record& record, size_t cost = sizeof(Record)) {
    if (full_) return false;
    spent_ += cost;
    full_ = spent_ > budget_ || !table(Record::layout()).append(&record, sizeof record);
    return !full_;
  }

  void add_bytes(const std::string& layout, const void* data, size_t bytes);
  void add_table(Table table) { tables_.push_back(std::move(table)); }
  Text intern(std::string_view text);
  bool full() const { return full_; }
  bool empty() const { return tables_.empty(); }
  Batch take() { return std::exchange(tables_, {}); }

 private:
  Table& table(const std::string& layout);

  Batch tables_;
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, int32_t> string_ids_;
  size_t budget_;
  size_t spent_ = 0;
  bool full_ = false;
};

}  // namespace rocnb
