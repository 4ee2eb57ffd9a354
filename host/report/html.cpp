#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/report/page.hpp"
#include "host/study/folder_files.hpp"

namespace advest::page {
namespace {

constexpr std::size_t html_row_count_max = 2000;

constexpr std::string_view html_head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { max-width: 64rem; margin: 2.5rem auto; padding: 0 1.25rem; color: #1c1f23; background: white;
       font: 16px/1.5 system-ui, Helvetica, Arial, sans-serif; }
h1 { font-size: 1.8rem; line-height: 1.2; overflow-wrap: anywhere; }
h2 { font-size: 1.25rem; margin: 2.75rem 0 0.75rem; padding-top: 1rem; border-top: 1px solid #d8dce0; }
h2 span { margin-left: 0.5em; font-weight: normal; color: #555d66; }
p, figcaption { max-width: 50rem; }
nav { display: flex; flex-wrap: wrap; gap: 0.2rem 1.1rem; margin: 1.25rem 0; }
a, summary { color: #0062a0; text-decoration: none; cursor: pointer; }
figure { margin: 1.5rem 0; }
figcaption { margin: 0.5rem 0; font-size: 0.875rem; color: #454c54; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr));
         gap: 0.75rem 1.5rem; }
@media (min-width: 44rem), print { .plots { grid-template-columns: 1fr 1fr; } }
img { width: 100%; break-inside: avoid; }
img.wide { grid-column: 1 / -1; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; border-block: 2px solid #1c1f23; font-size: 0.85rem;
        font-variant-numeric: tabular-nums; white-space: nowrap; }
thead { border-bottom: 1px solid #1c1f23; }
th, td { padding: 0.17rem 0.6rem; text-align: left; }
th { font-weight: 600; vertical-align: bottom; }
th[colspan] { text-align: center; }
th.group { background: linear-gradient(#8a929b, #8a929b) bottom / calc(100% - 1.2rem) 1px no-repeat; }
tbody tr:nth-child(even) { background: #f4f6f8; }
.number { text-align: right; }
td:has(+ .error) { padding-right: 0; }
.error { padding-left: 0.3rem; }
.error, .quiet { color: #666e77; }
.good { color: #00694c; }
.warning { color: #b03f00; font-weight: 600; }
pre { padding: 0.75rem 1rem; background: #f4f6f8; font-size: 0.85rem; overflow-x: auto; }
@media print {
  body { margin: 0; font-size: 11px; } table { font-size: 8.5px; } th, td { padding: 1px 4px; }
  nav, details:not([open]) { display: none; } h2 { break-after: avoid; }
}
</style>
)";
static_assert(html_head.find(page_mark) < mark_reach - page_mark.size());

std::string html_text(std::string_view text) {
  return respell(text, [](char32_t letter, const std::string& bytes) {
    const bool markup = std::u32string_view(U"<>&\"'").find(letter) != std::u32string_view::npos;
    return markup ? "&#" + std::to_string(letter) + ";" : bytes;
  });
}

std::string element(std::string_view tag, std::string_view attributes, std::string_view text) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, html_text(text));
}

// As an image, a figure keeps its ids to itself, can run nothing, and can be saved from the page.
std::string data_address(std::string_view svg) {
  constexpr std::string_view reserved = "%#&\"<>?";
  std::string address = "data:image/svg+xml,";
  for (const char letter : svg) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte == '\n' || byte == '\t') {
      if (address.back() != ' ') address += ' ';
    } else if (byte < ' ' || byte > '~' || reserved.find(letter) != std::string_view::npos) {
      address += fmt::format("%{:02X}", byte);
    } else {
      address += letter;
    }
  }
  return address;
}

std::string html_figure(const Figure& figure, const Painter& paint) {
  std::string images;
  for (const Plot& plot : figure.plots) {
    const std::string svg = paint(plot);
    if (svg.empty()) continue;
    const std::string description = plot.title + (plot.title.empty() ? "" : ": ") + plot.y.label +
                                    (plot.y.label.empty() ? "" : " against ") + plot.x.label;
    images += plot.y.names.empty() ? "<img" : "<img class=\"wide\"";
    images += " alt=\"" + html_text(description) + "\" src=\"" + data_address(svg) + "\">\n";
  }
  if (images.empty()) return element("p", "", "(No figure could be drawn here.)");
  return "<figure><div class=\"plots\">\n" + images + "</div>" +
         element("figcaption", "", figure.caption) + "</figure>";
}

std::string html_headings(const Table& table) {
  std::string text;
  for (const auto& [heading, fields] : groups(table)) {
    const std::string span = fmt::format(" colspan=\"{}\"", fields);
    text += element("th", heading.empty() ? span : span + " class=\"group\"", heading);
  }
  if (!text.empty()) text += "</tr>\n<tr>";
  constexpr std::array attributes{"", " class=\"number\"", " colspan=\"2\""};  // By Content.
  for (const Column& column : table.columns)
    text += element("th", attributes.at(static_cast<std::size_t>(column.content)), column.heading);
  return "<thead><tr>" + text + "</tr></thead>\n";
}

std::string html_row(const Table& table, const Row& row) {
  constexpr std::array tones{"", "quiet", "good", "warning"};
  std::string text;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Content content = table.columns[i].content;
    std::string classes = tones.at(static_cast<std::size_t>(row[i].tone));
    if (content != Content::words) classes += classes.empty() ? "number" : " number";
    text += element("td", classes.empty() ? "" : " class=\"" + classes + '"', row[i].text);
    if (content == Content::number_and_error)
      text += element("td", " class=\"error\"", row[i].error);
  }
  return "<tr>" + text + "</tr>\n";
}

std::string html_table(const Table& table) {
  const std::size_t row_count = std::min(table.rows.size(), html_row_count_max);
  std::string caption = table.caption;
  if (row_count < table.rows.size()) {
    caption += fmt::format(" These are the first {} of {} rows; tables.tex has them all.",
                           row_count, table.rows.size());
  }
  std::string text = "<figure>" + element("figcaption", "", caption);
  text += "\n<div class=\"scroll\"><table>\n" + html_headings(table) + "<tbody>\n";
  for (std::size_t i = 0; i < row_count; ++i) text += html_row(table, table.rows[i]);
  return text + "</tbody></table></div></figure>";
}

std::string html_blocks(const Blocks& blocks, const Painter& paint) {
  std::string text;
  for (const Block& block : blocks) {
    if (const auto* const prose = std::get_if<Paragraph>(&block))
      text += element("p", "", prose->text);
    if (const auto* const code = std::get_if<Listing>(&block))
      text += element("pre", "", code->text);
    if (const auto* const table = std::get_if<Table>(&block)) text += html_table(*table);
    if (const auto* const figure = std::get_if<Figure>(&block)) text += html_figure(*figure, paint);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string html(const Page& page, const Painter& paint) {
  const std::string opening = html_blocks(page.opening, paint);
  std::string links;
  std::string body;
  for (std::size_t i = 0; i < page.sections.size(); ++i) {
    const Section& section = page.sections[i];
    links += element("a", fmt::format(" href=\"#part{}\"", i), section.name) + '\n';
    body += fmt::format("<h2 id=\"part{}\">{}", i, html_text(section.name));
    if (!section.subject.empty()) body += ' ' + element("span", "", section.subject);
    body += "</h2>\n" + html_blocks(section.blocks, paint);
    if (section.folded.empty()) continue;
    body += "<details>" + element("summary", "", section.folded_name) + '\n';
    body += html_blocks(section.folded, paint) + "</details>\n";
  }
  return fmt::format("{}{}\n</head>\n<body>\n{}\n{}<nav>\n{}</nav>\n{}</body>\n</html>\n",
                     html_head, element("title", "", page.title), element("h1", "", page.title),
                     opening, links, body);
}

}  // namespace advest::page
