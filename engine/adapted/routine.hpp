// A loop that the estimator leaves to its back end. A CPU's thread calls it through a pointer. On a
// GPU the estimator's thread hands the arguments to its helpers, and waits while they run it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <tuple>
#include <type_traits>

#include "../math/helpers.hpp"

namespace advest::adapted {

// Helpers cannot read their leader's stack, so no argument may point to a local variable.
class Relay {
 public:
  Helpers helpers;

  ADVEST_HD explicit Relay(std::uint32_t helper_count) : helper_count_(helper_count) {}

  template <class... Arguments>
  ADVEST_INLINE void hand_over(std::uint32_t routine, const Arguments&... arguments) {
    static_assert(sizeof(std::tuple<Arguments...>) <= sizeof(arguments_));
    new (arguments_.data()) std::tuple<Arguments...>(arguments...);
    wait_for(routine);
  }

  // These two are for the helpers.
  [[nodiscard]] ADVEST_INLINE std::uint32_t routine() const { return routine_; }
  template <class... Arguments>
  [[nodiscard]] ADVEST_INLINE const std::tuple<Arguments...>& arguments() const {
    return *reinterpret_cast<const std::tuple<Arguments...>*>(arguments_.data());
  }

 private:
  struct Task {
    static constexpr Loop loop = Loop::routine;
  };

  ADVEST_OUTLINE void wait_for(std::uint32_t routine) {
    routine_ = routine;
    helpers.share(helper_count_, Task{});
  }

  std::uint32_t helper_count_;
  std::uint32_t routine_ = 0;
  alignas(double) std::array<std::byte, 640> arguments_{};
};

template <class Signature>
class Routine;

template <class Result, class... Arguments>
class Routine<Result(Arguments...)> {
 public:
  Routine() = default;
  constexpr Routine(Result (*function)(Arguments...)) : function_(function) {}
  // `index` is what the helpers know it by.
  ADVEST_HD Routine(Relay& relay, std::uint32_t index) : relay_(&relay), index_(index) {}

  // A result says whether it succeeded, which the helpers' routines always do.
  ADVEST_INLINE Result operator()(Arguments... arguments) const {
    // After a call through a pointer, nothing would say how large a stack a kernel needs.
    if constexpr (!on_device) {
      if (relay_ == nullptr) return function_(arguments...);
    }
    relay_->hand_over(index_, arguments...);
    return static_cast<Result>(true);
  }

 private:
  Result (*function_)(Arguments...) = nullptr;
  Relay* relay_ = nullptr;
  std::uint32_t index_ = 0;
};

template <auto... functions>
struct RoutineList {};

}  // namespace advest::adapted
