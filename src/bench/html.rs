//! The report as a self-contained HTML page without scripts.

use quick_xml::escape::escape;

use super::chart::{self, Chart};
use super::document::{self, ReportTable};
use super::headline::headline;
use super::report::BenchReport;
use super::warnings::warnings;

pub fn page(report: &BenchReport) -> String {
    let title = headline(report);
    let mut body = vec![element("h1", &title)];
    body.extend([element("h2", "Verdict"), table(&document::verdict(report), "verdict")]);
    body.extend(document::conclusions(report).iter().map(|line| element("p", line)));
    let warning = |line: &String| format!(r#"<p class="warning">{}</p>"#, escape(line));
    body.extend(warnings(report).iter().map(warning));
    body.push(figure(chart::overview(report)));
    body.extend([element("h2", "This run"), definitions(document::facts(report))]);
    body.extend([element("h2", "Terms"), definitions(document::terms(report))]);
    for section in &report.sections {
        body.push(element("h2", &section.work.name()));
        body.push(figure(chart::of_section(report, section)));
        let tables = [Some(document::times(report, section)), document::phases(report, section)];
        body.extend(tables.iter().flatten().map(|details| table(details, "details")));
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

fn definitions(items: Vec<(&str, impl AsRef<str>)>) -> String {
    let items =
        items.iter().map(|(name, text)| element("dt", name) + &element("dd", text.as_ref()));
    format!("<dl>{}</dl>", String::from_iter(items))
}

fn figure(charts: impl IntoIterator<Item = Chart>) -> String {
    format!("<figure>{}</figure>", String::from_iter(charts.into_iter().map(chart::svg)))
}

/// Each cell carries its column's heading, which a narrow screen shows beside it.
fn table(ReportTable { is_numeric, rows }: &ReportTable, class: &str) -> String {
    let mut html = String::new();
    for (index, row) in rows.iter().enumerate() {
        let tag = if index == 0 { "th" } else { "td" };
        let cell = |(column, text): (usize, &String)| {
            let class = if is_numeric[column] { r#" class="number""# } else { "" };
            let heading = escape(&rows[0][column]);
            format!(r#"<{tag}{class} data-heading="{heading}">{}</{tag}>"#, escape(text))
        };
        let is_wrong = row.iter().any(|text| text.ends_with(document::WRONG));
        let class = if is_wrong { r#" class="wrong""# } else { "" };
        html +=
            &format!("<tr{class}>{}</tr>\n", String::from_iter(row.iter().enumerate().map(cell)));
    }
    format!("<div class=\"{class}\"><table>\n{html}</table></div>")
}
