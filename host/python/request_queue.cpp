#include "host/python/request_queue.hpp"

#include <chrono>
#include <utility>

namespace advest {

void RequestQueue::simulate(const ModelInfo& model, const CallInputs& inputs,
                            std::span<BlackBoxCall> calls) {
  for (BlackBoxCall& call : calls) call.failed = true;
  const auto request = std::make_shared<SimulationRequest>();
  request->model = &model;
  request->inputs = inputs;
  request->calls = calls;
  std::unique_lock lock(mutex_);
  if (is_shut_) return;
  waiting_.push_back(request);
  open_.push_back(request.get());
  arrived_.notify_one();
  request->closed.wait(lock, [&] { return !request->is_open; });
}

void RequestQueue::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  arrived_.notify_one();
}

std::shared_ptr<SimulationRequest> RequestQueue::take(double seconds) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [&] { return woken_ || !waiting_.empty(); });
  woken_ = false;
  if (waiting_.empty()) return nullptr;
  std::shared_ptr<SimulationRequest> request = std::move(waiting_.front());
  waiting_.pop_front();
  return request;
}

void RequestQueue::close(SimulationRequest& request) {
  {
    const std::scoped_lock lock(mutex_);
    request.is_open = false;
    std::erase(open_, &request);
  }
  request.closed.notify_one();
}

void RequestQueue::shut() {
  const std::scoped_lock lock(mutex_);
  is_shut_ = true;
  waiting_.clear();
  for (SimulationRequest* const request : std::exchange(open_, {})) {
    request->is_open = false;
    request->closed.notify_one();
  }
}

}  // namespace advest
