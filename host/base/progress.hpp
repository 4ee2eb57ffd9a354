// A progress bar with the time left, shown only if the context asks for one.
#pragma once

#include <chrono>

namespace advest {

class Progress {
 public:
  explicit Progress(double total_cost) : total_cost_(total_cost) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();  // Erases the bar.

  void add(double cost);

 private:
  using Clock = std::chrono::steady_clock;

  double total_cost_;
  double done_cost_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point drawn_ = began_;
};

}  // namespace advest
