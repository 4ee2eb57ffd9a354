#include "host/base/console.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/views.hpp"
#include "host/study/tables.hpp"
#include "host/study/theory.hpp"

namespace advest {

void theory_command(const RunArguments& arguments) {
  const Study study = study_of(arguments);
  const std::vector<Limit> limits = find_limits(study.cells, arguments.resources.threads);
  console().results(theory_csv(study, limits));
  console().messages(gaps_view(study, limits));
}

}  // namespace advest
