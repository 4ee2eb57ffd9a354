#include "host/base/current_context.hpp"

#include <sched.h>

#include <thread>

namespace advest {
namespace {

thread_local const Context* current = nullptr;

// On a cluster, a process may use only some of the machine's processors.
std::size_t available_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return std::thread::hardware_concurrency();
  return static_cast<std::size_t>(CPU_COUNT(&allowed));
}

}  // namespace

ContextScope::ContextScope(Context chosen)
    : own_(std::move(chosen)), outer_(std::exchange(current, &own_)) {
  if (own_.resources.threads == 0) own_.resources.threads = available_threads();
}

ContextScope::~ContextScope() { current = outer_; }

const Context& context() {
  static const Context silent{.resources = {.threads = 1}};
  return current == nullptr ? silent : *current;
}

std::string spelled(std::string_view option, std::string_view value) {
  if (context().spell_option != nullptr) return context().spell_option(option, value);
  return value.empty() ? std::string(option) : fmt::format("{} = {}", option, value);
}

}  // namespace advest
