//! The report as a self-contained HTML page without scripts.

use quick_xml::escape::escape;

use super::chart;
use super::document::{self, ReportTable};
use super::report::BenchReport;
use super::warnings::warnings;

pub fn page(report: &BenchReport) -> String {
    let title = document::title(report);
    let mut body = vec![element("h1", &title)];
    let fact = |(label, text): &(&str, String)| element("dt", label) + &element("dd", text);
    body.push(format!("<dl>{}</dl>", document::facts(report).iter().map(fact).collect::<String>()));
    body.extend([element("h2", "Verdict"), table(&document::verdict(report))]);
    body.extend(document::conclusions(report).iter().map(|line| element("p", line)));
    let warning = |line: &String| format!(r#"<p class="warning">{}</p>"#, escape(line));
    body.extend(warnings(report).iter().map(warning));
    body.extend(chart::overview_figure(report));
    for section in &report.sections {
        body.push(element("h2", &section.work.name()));
        body.push(chart::section_figure(report, section));
        body.push(table(&document::times(report, section)));
        body.extend(document::phases(report, section).as_ref().map(table));
    }
    body.extend([element("h2", "Method"), element("p", &document::method(report))]);
    if !report.left_out.is_empty() {
        let items: String = report.left_out.iter().map(|item| element("li", item)).collect();
        body.extend([element("h2", "Left out"), format!("<ul>{items}</ul>")]);
    }
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {}\n<style>\n{}</style>\n<main>\n{}\n</main>\n</html>\n",
        element("title", &format!("bitsweep bench: {title}")),
        include_str!("page.css"),
        body.join("\n")
    )
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

fn table(table: &ReportTable) -> String {
    let mut rows = String::new();
    for (index, row) in table.rows.iter().enumerate() {
        let tag = if index == 0 { "th" } else { "td" };
        let cell = |(text, &is_numeric): (&String, &bool)| {
            let class = if is_numeric { r#" class="number""# } else { "" };
            format!("<{tag}{class}>{}</{tag}>", escape(text))
        };
        let cells: String = row.iter().zip(&table.is_numeric).map(cell).collect();
        rows += &format!("<tr>{cells}</tr>\n");
    }
    format!("<div class=\"table\"><table>\n{rows}</table></div>")
}
