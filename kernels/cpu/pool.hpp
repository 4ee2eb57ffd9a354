// A fixed set of threads that share out a range of indices, without allocating.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "../error.hpp"

namespace advest::cpu {

class Pool {
 public:
  // It has fewer threads than asked if the system's limits allow no more, which changes no result.
  // Once `*stop` is true, no further index is begun.
  explicit Pool(std::size_t threads, const std::atomic<bool>* stop = nullptr);

  [[nodiscard]] std::size_t size() const { return helpers_.size() + 1; }
  [[nodiscard]] bool stopped() const {
    return stop_ != nullptr && stop_->load(std::memory_order_relaxed);
  }

  Error outcome() const {
    return stopped() ? Error{ErrorCode::interrupted, "interrupted"} : Error{};
  }

  // Calls `body(index, worker)` for each index below `count`, and returns when all have ended.
  // The caller is worker 0. If a call throws, so does this, and some indices may be left out.
  template <class Body>
  void for_each(std::size_t count, const Body& body) {
    run(count, std::cref(body));  // A std::function holds a reference without allocating.
  }

 private:
  using Task = std::function<void(std::size_t index, std::size_t worker)>;

  void run(std::size_t count, const Task& task);
  void work(std::size_t worker);
  void serve(const std::stop_token& stop, std::size_t worker);

  const std::atomic<bool>* stop_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable finished_;
  const Task* task_ = nullptr;
  std::size_t count_ = 0;
  std::uint64_t task_number_ = 0;
  std::size_t busy_count_ = 0;
  std::exception_ptr failure_;
  std::atomic<std::size_t> next_index_ = 0;
  std::vector<std::jthread> helpers_;  // Last, so that they stop before the rest is destroyed.
};

}  // namespace advest::cpu
