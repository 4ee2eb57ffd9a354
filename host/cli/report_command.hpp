// `advest report`.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "host/report/comparison.hpp"
#include "host/report/page.hpp"

namespace advest {

inline constexpr std::string_view reproduction_manifest = "reproduction.json";
inline constexpr std::string_view comparison_file = "comparison.csv";
inline constexpr std::string_view page_file = "report.html";
inline constexpr std::string_view latex_file = "tables.tex";

// Whatever becomes of the figures, the tables are written.
void write_page(const std::filesystem::path& path, const page::Page& page);

// Writes the page and the LaTeX for a run's folder or a reproduction's.
void report_command(const std::filesystem::path& folder, std::span<const std::string> baseline);

// Completes a reproduction's folder, whose tables have been run, and writes its report.
void finish_reproduction(const std::filesystem::path& folder,
                         std::span<const Comparison> comparisons);

}  // namespace advest
