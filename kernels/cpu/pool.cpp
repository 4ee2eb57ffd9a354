#include "pool.hpp"

#include <algorithm>

namespace advest::cpu {

Pool::Pool(std::size_t threads, const std::atomic<bool>* stop) : stop_(stop) {
  helpers_.reserve(threads - 1);
  for (std::size_t worker = 1; worker < threads; ++worker) {
    helpers_.emplace_back([this, worker](const std::stop_token& token) { serve(token, worker); });
  }
}

void Pool::run(std::size_t count, const Task& task) {
  if (helpers_.empty() || count == 1) {
    for (std::size_t index = 0; index < count && !stopped(); ++index) task(index, 0);
    return;
  }
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_index_ = 0;
  busy_count_ = helpers_.size();
  ++task_number_;
  lock.unlock();
  posted_.notify_all();
  work(0);
  lock.lock();
  finished_.wait(lock, [this] { return busy_count_ == 0; });
}

void Pool::work(std::size_t worker) {
  // Runs of indices keep threads off each other's cache lines, and are short enough to end level.
  const std::size_t run_length = std::max<std::size_t>(count_ / (64 * size()), 1);
  for (std::size_t first = next_index_.fetch_add(run_length); first < count_;
       first = next_index_.fetch_add(run_length)) {
    const std::size_t end = std::min(first + run_length, count_);
    for (std::size_t index = first; index < end && !stopped(); ++index) (*task_)(index, worker);
  }
}

void Pool::serve(const std::stop_token& stop, std::size_t worker) {
  std::unique_lock lock(mutex_);
  for (std::uint64_t served = 0; posted_.wait(lock, stop, [&] { return task_number_ != served; });
       ++served) {
    lock.unlock();
    work(worker);
    lock.lock();
    if (--busy_count_ == 0) finished_.notify_one();
  }
}

}  // namespace advest::cpu
