//! The report as plain text, and as Markdown.

use std::fmt;

use super::document::{self, Table};
use super::report::BenchReport;
use super::warnings::warnings;

const LINE_WIDTH: usize = 100;

/// The verdict comes last, where a terminal leaves it in view.
impl fmt::Display for BenchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fact = |(label, text): (&str, String)| format!("{label:<14} {}", printable(&text));
        let mut parts = vec![lines(document::facts(self).into_iter().map(fact))];
        for section in &self.sections {
            parts.push(format!(
                "{}\n{}",
                section.work.name(),
                columns(&document::times(self, section))
            ));
            parts.extend(document::phases(self, section).as_ref().map(columns));
        }
        parts.push(textwrap::fill(&document::method(self), LINE_WIDTH));
        for (heading, items) in [("Left out", &self.left_out), ("Warnings", &warnings(self))] {
            let options =
                textwrap::Options::new(LINE_WIDTH).initial_indent("  ").subsequent_indent("    ");
            let list = lines(items.iter().map(|item| textwrap::fill(item, &options)));
            parts.extend((!items.is_empty()).then(|| format!("{heading}\n{list}")));
        }
        parts.push(format!(
            "Verdict\n{}",
            textwrap::indent(&columns(&document::verdict(self)), "  ")
        ));
        parts.extend(
            document::conclusions(self).iter().map(|line| textwrap::fill(line, LINE_WIDTH)),
        );
        f.write_str(&parts.join("\n\n"))
    }
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

/// A file's name may hold line breaks, or a terminal's control codes.
fn printable(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(escape).collect()
}

fn columns(table: &Table) -> String {
    let headings: Vec<String> =
        table.columns.iter().map(|(heading, _)| heading.to_string()).collect();
    let rows = || std::iter::once(&headings).chain(&table.rows);
    let pad = |(column, cell): (usize, &String)| {
        let width = rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
        if table.columns[column].1 { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
    };
    let line = |row: &Vec<String>| row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ");
    lines(rows().map(|row| line(row).trim_end().to_owned()))
}

pub fn markdown(report: &BenchReport) -> String {
    let fact = |(label, text): (&str, String)| format!("- **{label}:** {}", escape(&text));
    let list = |heading: &str, items: &[String]| {
        let list = lines(items.iter().map(|item| format!("- {}", escape(item))));
        (!items.is_empty()).then(|| format!("### {heading}\n\n{list}"))
    };
    let mut parts = vec![lines(document::facts(report).into_iter().map(fact))];
    parts.push(format!("### Verdict\n\n{}", pipe_table(&document::verdict(report))));
    parts.extend(document::conclusions(report).iter().map(|line| escape(line)));
    parts.extend(list("Warnings", &warnings(report)));
    for section in &report.sections {
        let (name, table) = (escape(&section.work.name()), document::times(report, section));
        parts.push(format!("### {name}\n\n{}", pipe_table(&table)));
        parts.extend(document::phases(report, section).as_ref().map(pipe_table));
    }
    parts.push(document::method(report));
    parts.extend(list("Left out", &report.left_out));
    parts.join("\n\n") + "\n"
}

fn pipe_table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let (headings, rules) = (table.columns.iter())
        .map(|&(heading, is_number)| {
            (heading.to_owned(), if is_number { "---:" } else { "---" }.to_owned())
        })
        .unzip();
    let rows = table.rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect());
    lines([headings, rules].into_iter().chain(rows).map(line))
}

/// Keeps Markdown from taking any of it for markup.
fn escape(text: &str) -> String {
    let escape = |c: char| "\\`*_[]<>|~&$".contains(c).then_some('\\').into_iter().chain([c]);
    printable(text).chars().flat_map(escape).collect()
}
