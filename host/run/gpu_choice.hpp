// Whether `--backend auto` should prefer a GPU to the CPU's threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "host/run/card.hpp"
#include "host/run/runner.hpp"

namespace advest {

// What bears on the choice, besides the work and the context.
struct Circumstances {
  BackendChoice began_on = BackendChoice::automatic;  // Of a run that is being resumed.
  std::optional<std::uint32_t> fits_a_cell{};         // If not the work's longest part.
  std::size_t ranks = 1;  // Each has the context's threads, and they may all share one card.
};

// By a calculation that leans towards the CPU, unless the run has begun on one or the other.
bool prefers_gpu(const Work& work, const Circumstances& circumstances, const CardTraits& card);

}  // namespace advest
