// Writes the report on a fit, a run or a reproduction.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "host/report/page.hpp"
#include "host/request/request.hpp"
#include "host/types/results.hpp"

namespace advest {

inline constexpr std::string_view reproduction_manifest = "reproduction.json";

// The `report` option of `fit`. Its path is checked before the fit, and written after it. Both do
// nothing if the path is empty.
void check_fit_report_path(const std::filesystem::path& path);
void write_fit_report(const std::filesystem::path& path, const FitResult& result);

// Throws BadInput if a report would replace a file of the user's.
void require_room_for_report(const std::filesystem::path& folder);
// Writes a page and its LaTeX into a folder.
void write_report(const std::filesystem::path& folder, const page::Page& page);
// The same, for the run or the reproduction that the folder holds.
void write_folder_report(const std::filesystem::path& folder,
                         std::span<const std::string> baseline);

// Runs the paper's tables and compares them with the published ones. `numbers` is empty for every
// table. Each table is handed to `print` as soon as it is done.
void reproduce(std::span<const std::string> numbers, const UserRequest& request,
               const std::function<void(std::string_view)>& print);

}  // namespace advest
