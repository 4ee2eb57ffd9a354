// The context of the call that this thread is serving, so that no function has to pass it on.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "host/types/context.hpp"

namespace advest {

// Makes a copy of a context current on this thread, with its number of threads filled in.
class ContextScope {
 public:
  explicit ContextScope(Context chosen);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  Context own_;
  const Context* outer_;
};

// Outside any scope, it is silent and has one thread.
const Context& context();

inline bool stop_requested() { return context().stop != nullptr && *context().stop; }

inline void check_interrupt() {
  if (stop_requested()) throw Interrupted();
}

// Sends the user a message.
template <class... Arguments>
void tell(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (context().messages)
    context().messages(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// An option as the user would write it, such as `--memory 2GiB` or `memory="2GiB"`.
std::string spelled(std::string_view option, std::string_view value = "");

}  // namespace advest
