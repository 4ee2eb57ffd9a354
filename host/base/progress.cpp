#include "host/base/progress.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>

#include "host/base/current_context.hpp"

namespace advest {
namespace {

constexpr const char* erase_line = "\r\033[K";

std::string duration_text(double seconds) {
  const auto whole = static_cast<long long>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace

Progress::~Progress() {
  if (drawn_ != began_) tell("{}", erase_line);
}

void Progress::add(double cost) {
  constexpr std::size_t width = 30;
  done_cost_ += cost;
  const auto now = Clock::now();
  if (!context().shows_progress || now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  const double share = std::fmin(done_cost_ / total_cost_, 1);
  const double elapsed = std::chrono::duration<double>(now - began_).count();
  tell("{}[{:<{}}] {:3.0f}%  {} left", erase_line,
       std::string(static_cast<std::size_t>(share * width), '#'), width, 100 * share,
       duration_text(elapsed * (1 - share) / share));
}

}  // namespace advest
