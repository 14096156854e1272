//! The report as plain text, and as Markdown.

use crate::message::escape_controls;
use std::fmt;

use super::document::{self, ReportTable};
use super::headline::headline;
use super::report::BenchReport;
use super::warnings::warnings;

const LINE_WIDTH: usize = 100;

impl fmt::Display for BenchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fill = |text: &String| textwrap::fill(text, LINE_WIDTH);
        let list = |heading: &str, items: &[String]| {
            let options =
                textwrap::Options::new(LINE_WIDTH).initial_indent("  ").subsequent_indent("    ");
            let list = lines(items.iter().map(|item| textwrap::fill(item, &options)));
            (!items.is_empty()).then(|| format!("{heading}\n{list}"))
        };
        let fact =
            |(label, text): (&str, String)| format!("{label:<14} {}", escape_controls(&text));
        let verdict = textwrap::indent(&columns(&document::verdict(self)), "  ");
        let conclusions = document::conclusions(self);
        let mut paragraphs = vec![headline(self), format!("Verdict\n{verdict}")];
        paragraphs.extend(conclusions.iter().map(fill));
        paragraphs.extend(list("Warnings", &warnings(self)));
        paragraphs.push(lines(document::facts(self).into_iter().map(fact)));
        for section in &self.sections {
            let times = columns(&document::times(self, section));
            paragraphs.push(format!("{}\n{times}", section.work.name()));
            paragraphs.extend(document::phases(self, section).as_ref().map(columns));
        }
        paragraphs.extend(list("Terms", &term_lines(self)));
        paragraphs.push(fill(&document::method(self)));
        paragraphs.extend(list("Left out", &self.left_out));
        // The answer is repeated, since in a terminal the top has scrolled away.
        paragraphs.push(headline(self));
        paragraphs.extend(conclusions.last().filter(|_| self.input.is_some()).cloned());
        f.write_str(&paragraphs.join("\n\n"))
    }
}

fn term_lines(report: &BenchReport) -> Vec<String> {
    document::terms(report).iter().map(|(name, meaning)| format!("{name}: {meaning}")).collect()
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

fn columns(ReportTable { is_numeric, rows }: &ReportTable) -> String {
    let pad = |(column, cell): (usize, &String)| {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        if is_numeric[column] { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
    };
    let line = |row: &Vec<String>| row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ");
    lines(rows.iter().map(|row| line(row).trim_end().to_owned()))
}

pub fn markdown(report: &BenchReport) -> String {
    let fact = |(label, text): (&str, String)| format!("- **{label}:** {}", escape(&text));
    let list = |heading: &str, items: &[String]| {
        let list = lines(items.iter().map(|item| format!("- {}", escape(item))));
        (!items.is_empty()).then(|| format!("### {heading}\n\n{list}"))
    };
    let mut paragraphs = vec![format!("**{}**", headline(report))];
    paragraphs.push(format!("### Verdict\n\n{}", pipe_table(&document::verdict(report))));
    paragraphs.extend(document::conclusions(report).iter().map(|line| escape(line)));
    paragraphs.extend(list("Warnings", &warnings(report)));
    let facts = lines(document::facts(report).into_iter().map(fact));
    paragraphs.push(format!("### This run\n\n{facts}"));
    for section in &report.sections {
        let name = escape(&section.work.name());
        let table = document::times(report, section);
        paragraphs.push(format!("### {name}\n\n{}", pipe_table(&table)));
        paragraphs.extend(document::phases(report, section).as_ref().map(pipe_table));
    }
    paragraphs.extend(list("Terms", &term_lines(report)));
    paragraphs.push(document::method(report));
    paragraphs.extend(list("Left out", &report.left_out));
    paragraphs.join("\n\n") + "\n"
}

fn pipe_table(ReportTable { is_numeric, rows }: &ReportTable) -> String {
    let mut rows =
        Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|cell| escape(cell)))));
    let rule = |&is_numeric: &bool| if is_numeric { "---:" } else { "---" }.to_owned();
    rows.insert(1, is_numeric.iter().map(rule).collect());
    lines(rows.iter().map(|cells| format!("| {} |", cells.join(" | "))))
}

/// Escapes the characters that Markdown treats as markup.
fn escape(text: &str) -> String {
    let escape = |c: char| "\\`*_[]<>|~&$".contains(c).then_some('\\').into_iter().chain([c]);
    escape_controls(text).chars().flat_map(escape).collect()
}
