// A fit by `adapted`, which finds its own starts and roots, and says what it cannot estimate.
#include <bit>
#include <utility>

#include "host/fit/estimate.hpp"

namespace advest {
namespace {

Standing standing_of(Status status) {
  if (status == Status::on_bound) return Standing::on_bound;
  if (status == Status::separated) return Standing::separated;
  return status == Status::not_identified ? Standing::not_identified : Standing::estimated;
}

}  // namespace

Estimate estimate_adapted(Fitter& fitter, const Task& task) {
  Estimate found{task, fitter.run(task), first_standings(task), {}};
  // Parameters that cannot be estimated are held where they stand, and the rest are fitted again.
  while (standing_of(found.attempt.report.status) != Standing::estimated) {
    const Standing standing = standing_of(found.attempt.report.status);
    const std::uint64_t inestimable = found.attempt.findings.inestimable;
    for (std::size_t j = 0; j < found.standings.size(); ++j) {
      if ((inestimable >> j & 1) != 0) found.standings[j] = standing;
    }
    // Of several that trade off against each other, one is enough to hold.
    const std::uint64_t held =
        found.task.held |
        (standing == Standing::not_identified ? std::bit_floor(inestimable) : inestimable);
    if (held == found.task.held || std::cmp_equal(std::popcount(held), found.standings.size()))
      break;
    found.task.held = held;
    found.task.start = found.attempt.theta;
    found.attempt = fitter.run(found.task);
  }
  return found;
}

}  // namespace advest
