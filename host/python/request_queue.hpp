// Carries the engine's calls of a black box to the thread that Python called the library on.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <span>

#include "engine/model/black_box.hpp"
#include "kernels/catalog.hpp"

namespace advest {

// The engine's arrays may be touched only while it is open.
struct SimulationRequest {
  const ModelInfo* model = nullptr;
  CallInputs inputs{};
  std::span<BlackBoxCall> calls{};
  bool is_open = true;
  std::condition_variable closed{};
};

// Any thread may ask or wake. One thread does all the rest.
class RequestQueue {
 public:
  // Returns once the request is closed. Any call that was not answered by then has failed.
  void simulate(const ModelInfo& model, const CallInputs& inputs, std::span<BlackBoxCall> calls);
  // Ends the wait of `take`, or of the next one.
  void wake();

  // The oldest request, or null if none came in time.
  std::shared_ptr<SimulationRequest> take(double seconds);
  void close(SimulationRequest& request);
  // Closes every request, and any that comes later.
  void shut();

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::shared_ptr<SimulationRequest>> waiting_;
  std::deque<SimulationRequest*> open_;
  bool woken_ = false;
  bool is_shut_ = false;
};

}  // namespace advest
