// What a call may use, where its messages go, and how it is told to stop.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../../kernels/cpu/backend.hpp"

namespace advest {

// `automatic` takes a GPU if it can do the work and should be faster.
enum class BackendChoice : std::uint8_t { automatic, cpu, cuda };

constexpr Names<3> names(BackendChoice) { return {"auto", "cpu", "cuda"}; }

struct Resources {
  BackendChoice backend = BackendChoice::automatic;
  std::size_t threads = 0;                      // 0 means all that this process may use.
  std::size_t memory = std::size_t{512} << 20;  // The budget for buffers, in bytes.
  cpu::InstructionSet instruction_set = cpu::InstructionSet::avx512;  // The widest allowed.
  std::size_t gpu = 0;  // Which card to use, modulo the number of cards.

  // The widest instruction set that is allowed, and that this processor runs.
  [[nodiscard]] cpu::InstructionSet widest() const {
    return std::min(instruction_set, cpu::best_instruction_set());
  }
};

struct Context {
  Resources resources{};
  // Receives text such as "Compiling model.hpp", and must not throw. Without it a call is silent.
  std::function<void(std::string_view)> messages{};
  bool shows_progress = false;  // Whether the messages include a progress bar.
  // Any thread may set `*stop`, and the call then throws Interrupted.
  const std::atomic<bool>* stop = nullptr;
  // How messages write an option, with a value unless that is empty. The command writes
  // `--drop-missing` for ("drop_missing", "true"). By default it is `drop_missing = true`.
  std::string (*spell_option)(std::string_view name, std::string_view value) = nullptr;
};

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace advest
