// Makes up for what folders of format 1 did not record.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "host/study/journal.hpp"
#include "host/study/plan.hpp"

namespace advest::format_1 {

// How a header's key begins in an identity. Its digest also covered the compiler's headers and
// advest's own, so only an equal one says anything about the header.
inline constexpr std::string_view header_key = "the preprocessed text of ";

// The plan, with what later formats state.
RunPlan completed(RunPlan plan, bool has_results);

// The study that has the plan's identity, since an unfinished run had no study.toml. It is empty if
// the identity could also be that of another grid.
std::string study_text(const RunPlan& plan);

// Whether this looks like a study.toml that advest wrote, which had every key and no comment.
bool is_filled_in_study(const std::filesystem::path& path);

// A journal's files did not name their run, so a finished one is checked against the means in
// summary.csv, as far as that can be read. Throws BadInput if they differ.
void check_journal(const std::filesystem::path& folder, const RunPlan& plan, const StudyGrid& grid,
                   const Journal& journal);

}  // namespace advest::format_1
