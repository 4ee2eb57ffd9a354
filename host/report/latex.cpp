#include <fmt/ranges.h>

#include <map>

#include "host/report/page.hpp"
#include "host/study/folder_files.hpp"

namespace advest::page {

std::string latex_text(std::string_view text) {
  static const std::map<char32_t, std::string_view> commands{{U'\\', R"(\textbackslash{})"},
                                                             {U'^', R"(\textasciicircum{})"},
                                                             {U'~', R"(\textasciitilde{})"},
                                                             {U'<', R"(\textless{})"},
                                                             {U'>', R"(\textgreater{})"},
                                                             {U'|', R"(\textbar{})"},
                                                             {U'[', "{[}"},
                                                             {U'*', "{*}"},
                                                             {U'\n', " "},
                                                             {U'–', "--"},
                                                             {U'“', "``"},
                                                             {U'”', "''"},
                                                             {U'−', "$-$"},
                                                             {U'±', R"($\pm$)"},
                                                             {U'∞', R"($\infty$)"},
                                                             {U'λ', R"($\lambda$)"},
                                                             {U'μ', R"($\mu$)"},
                                                             {U'θ', R"($\theta$)"},
                                                             {U'ψ', R"($\psi$)"},
                                                             {U'²', "$^2$"},
                                                             {U'₁', "$_1$"},
                                                             {U'₂', "$_2$"}};
  return respell(text, [](char32_t letter, const std::string& bytes) {
    if (commands.contains(letter)) return std::string(commands.at(letter));
    if (std::u32string_view(U"#$%&_{}").find(letter) != std::u32string_view::npos) {
      return '\\' + bytes;
    }
    const bool latin = letter < 0x80 || (letter >= U'À' && letter <= U'ÿ');
    return latin ? bytes : fmt::format("{{[}}U+{:04X}]", static_cast<std::uint32_t>(letter));
  });
}

namespace {

constexpr std::string_view latex_head =
    R"(% Written by `advest report`, which will replace it. A table needs booktabs and longtable.
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[a4paper, landscape, margin=15mm]{geometry}
\usepackage{booktabs, longtable}
\setlength{\parindent}{0pt}
\setlength{\tabcolsep}{4pt}
\setlength{\LTcapwidth}{0.8\textwidth}
\begin{document}
)";
static_assert(latex_head.starts_with(latex_mark));

std::string latex_row(const std::vector<std::string>& fields) {
  return fmt::format("{} \\\\\n", fmt::join(fields, " & "));
}

std::string spanning(std::size_t fields, std::string_view text) {
  return fmt::format(R"(\multicolumn{{{}}}{{c}}{{{}}})", fields, latex_text(text));
}

std::string latex_headings(const Table& table) {
  std::vector<std::string> fields;
  std::string rules;
  std::size_t done = 0;
  for (const auto& [heading, count] : groups(table)) {
    fields.push_back(spanning(count, heading));
    if (!heading.empty()) rules += fmt::format("\\cmidrule(lr){{{}-{}}}\n", done + 1, done + count);
    done += count;
  }
  const std::string above = fields.empty() ? "" : latex_row(fields) + rules;
  fields.clear();
  for (const Column& column : table.columns) {
    fields.push_back(field_count(column) == 1 ? latex_text(column.heading)
                                              : spanning(2, column.heading));
  }
  return "\\toprule\n" + above + latex_row(fields) + "\\midrule\n";
}

std::string latex_table(const Table& table) {
  std::string alignment;
  for (const Column& column : table.columns) {
    alignment += column.content == Content::words ? "l" : "r";
    if (column.content == Content::number_and_error) alignment += "@{ }l";
  }
  std::string text = fmt::format(
      "{{\\footnotesize\n\\begin{{longtable}}{{{0}}}\n\\caption*{{{1}}} \\\\\n{2}\\endfirsthead\n"
      "{2}\\endhead\n\\bottomrule\n\\endfoot\n",
      alignment, latex_text(table.caption), latex_headings(table));
  for (const Row& row : table.rows) {
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string field = latex_text(row[i].text);
      fields.push_back(row[i].tone == Tone::warning ? "\\textbf{" + field + "}" : field);
      if (field_count(table.columns[i]) == 2) fields.push_back(latex_text(row[i].error));
    }
    text += latex_row(fields);
  }
  return text + "\\end{longtable}}\n\n";
}

std::string latex_tables(const Blocks& blocks) {
  std::string text;
  for (const Block& block : blocks) {
    if (const auto* const table = std::get_if<Table>(&block)) text += latex_table(*table);
  }
  return text;
}

}  // namespace

std::string latex(const Page& page) {
  std::string text = fmt::format("{}\\section*{{{}}}\n\n", latex_head, latex_text(page.title));
  for (const Block& block : page.opening) {
    if (const auto* const paragraph = std::get_if<Paragraph>(&block)) {
      text += latex_text(paragraph->text) + "\n\n";
    }
  }
  text += latex_tables(page.opening);
  for (const Section& section : page.sections) {
    const std::string tables = latex_tables(section.blocks) + latex_tables(section.folded);
    if (tables.empty()) continue;
    text += fmt::format("\\subsection*{{{}{}{}}}\n\n{}", latex_text(section.name),
                        section.subject.empty() ? "" : ": ", latex_text(section.subject), tables);
  }
  return text + "\\end{document}\n";
}

}  // namespace advest::page
