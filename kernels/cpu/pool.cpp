#include "pool.hpp"

#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "address_space.hpp"

namespace advest::cpu {
namespace {

// Under a limit on address space, stacks may take a quarter of what is left.
std::size_t affordable_threads(std::size_t threads) {
  if (threads == 1) return 1;
  const std::optional<std::size_t> spare = spare_address_space();
  if (!spare) return threads;
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, 1);  // Or each thread that allocates would reserve 64 MiB more.
#endif
  pthread_attr_t defaults;
  std::size_t stack_size = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_size);
  pthread_attr_destroy(&defaults);
  return std::min(threads, 1 + *spare / 4 / stack_size);
}

}  // namespace

Pool::Pool(std::size_t threads, const std::atomic<bool>* stop) : stop_(stop) {
  threads = affordable_threads(threads);
  helpers_.reserve(threads - 1);
  for (std::size_t worker = 1; worker < threads; ++worker) {
    try {
      helpers_.emplace_back([this, worker](const std::stop_token& token) { serve(token, worker); });
    } catch (const std::system_error&) {
      break;  // The threads that did start do the work.
    }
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
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Pool::work(std::size_t worker) try {
  // Runs of indices keep threads off each other's cache lines, and are short enough to end level.
  const std::size_t run_length = std::max<std::size_t>(count_ / (64 * size()), 1);
  for (std::size_t first = next_index_.fetch_add(run_length); first < count_;
       first = next_index_.fetch_add(run_length)) {
    const std::size_t end = std::min(first + run_length, count_);
    for (std::size_t index = first; index < end && !stopped(); ++index) (*task_)(index, worker);
  }
} catch (...) {
  next_index_ = count_;
  const std::scoped_lock lock(mutex_);
  failure_ = std::current_exception();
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
