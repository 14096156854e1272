//! The report as one page that needs no other file, and runs no script.

use quick_xml::escape::escape;

use super::chart;
use super::document::{self, Table};
use super::report::BenchReport;
use super::warnings::warnings;

pub fn page(report: &BenchReport) -> String {
    let title = document::title(report);
    let mut body = vec![element("h1", &title)];
    let fact = |(label, text): &(&str, String)| element("dt", label) + &element("dd", text);
    body.push(format!("<dl>{}</dl>", document::facts(report).iter().map(fact).collect::<String>()));
    body.extend([element("h2", "Verdict"), table(&document::verdict(report))]);
    body.extend(document::conclusions(report).iter().map(|line| element("p", line)));
    body.extend(
        warnings(report).iter().map(|line| format!(r#"<p class="warning">{}</p>"#, escape(line))),
    );
    body.extend(chart::overview_svg(report).map(figure));
    for section in &report.sections {
        body.push(element("h2", &section.work.name()));
        body.extend([
            figure(chart::section_svg(report, section)),
            table(&document::times(report, section)),
        ]);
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

/// An SVG file, without the XML declaration that a page cannot hold.
fn figure(svg: String) -> String {
    format!("<figure>{}</figure>", &svg[svg.find("<svg").unwrap_or(0)..])
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: Vec<&str>| {
        let cell = |(text, (_, is_number)): (&str, &(&str, bool))| {
            let class = if *is_number { r#" class="number""# } else { "" };
            format!("<{tag}{class}>{}</{tag}>", escape(text))
        };
        format!(
            "<tr>{}</tr>\n",
            cells.into_iter().zip(&table.columns).map(cell).collect::<String>()
        )
    };
    let head = row("th", table.columns.iter().map(|(heading, _)| *heading).collect());
    let rows = table.rows.iter().map(|cells| row("td", cells.iter().map(String::as_str).collect()));
    format!("<div class=\"table\"><table>\n{head}{}</table></div>", rows.collect::<String>())
}
