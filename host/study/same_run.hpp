// Whether stored rows belong with new ones: the study is the same, and so is the estimator.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "host/run/execution.hpp"
#include "host/study/journal.hpp"
#include "host/study/plan.hpp"
#include "host/study/study.hpp"

namespace advest {

// The plan of a grid as this build would run it, with no hardware or id yet. `files` is the folder
// that the study's paths start from, if it names any.
RunPlan plan_for(const StudyGrid& grid, const Outlines& models, const std::filesystem::path& folder,
                 const std::optional<std::filesystem::path>& files);
RunPlan plan_for(const LoadedStudy& study, const std::filesystem::path& folder);

// How their studies differ, such as "seed was 1, and is now 2". It is empty if they do not. It
// leaves out the replications, the shard, and any header whose digests cannot be compared.
std::string study_changes(const RunPlan& was, const RunPlan& now);
// Whether there is such a header.
bool has_unverified_header(const RunPlan& was, const RunPlan& now);
// Whether one build is known to give the rows of both.
bool share_a_build(const RunPlan& a, const RunPlan& b);

// Fits a few of the journal's replications of each cell, and of each file, again. It says how the
// results differ, and is empty if they agree.
std::string refit_changes(const LoadedStudy& study, const Execution& execution,
                          const Journal& journal);

// Records that the plan's rows also come from the builds and hardware of `other`.
void mix_in(RunPlan& plan, const RunPlan& other);
// Tells the user, if its rows come from more than one build or kind of processor.
void tell_of_mix(const RunPlan& plan);

}  // namespace advest
