//! One result, for people and for programs.

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use serde_json::Value;

use super::Sheet;
use crate::core::writing::{printable, to_csv};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Markdown,
    Latex,
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    /// One record or a list of them, unrounded.
    pub data: Value,
    /// The CSV header when the list is empty.
    pub columns: &'static [&'static str],
    pub sheets: Vec<Sheet>,
    pub charts: Vec<Chart>,
}

/// Lines of percentages over labelled ticks, which lie evenly along a log axis.
#[derive(Clone, Debug)]
pub struct Chart {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl Page {
    pub fn new(data: impl Serialize, sheets: Vec<Sheet>) -> Result<Self> {
        Ok(Self { data: serde_json::to_value(data)?, sheets, ..Self::default() })
    }

    /// Without its charts.
    pub fn text(&self, format: Format) -> Result<String> {
        let each = |write: fn(&Sheet) -> String| self.sheets.iter().map(write).collect::<Vec<_>>().join("\n");
        Ok(match (format, &self.data) {
            (Format::Table, _) => each(plain),
            (Format::Markdown, _) => each(markdown),
            (Format::Latex, _) => each(latex),
            (Format::Json, data) => serde_json::to_string_pretty(data)? + "\n",
            (Format::Csv, Value::Array(records)) => to_csv(self.columns, records)?,
            (Format::Csv, record) => to_csv(self.columns, [record])?,
        })
    }
}

fn lines(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}

fn plain(sheet: &Sheet) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    if sheet.has_header() {
        table.set_header(sheet.columns.iter().map(|column| printable(&column.name)));
    }
    table.add_rows(sheet.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for (column, kind) in table.column_iter_mut().zip(&sheet.columns) {
        column.set_padding((0, 2)).set_cell_alignment(if kind.is_numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    lines(
        [printable(&sheet.title), table.trim_fmt()]
            .into_iter()
            .chain(sheet.notes.iter().map(|note| format!("  {}", printable(note)))),
    )
}

/// The header and then each row, with every cell escaped.
fn joined_rows(sheet: &Sheet, escape: fn(&str) -> String, between: &str) -> Vec<String> {
    let header: Vec<String> = sheet.columns.iter().map(|column| column.name.clone()).collect();
    [&header]
        .into_iter()
        .chain(&sheet.rows)
        .map(|row| row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(between))
        .collect()
}

fn markdown(sheet: &Sheet) -> String {
    let escape = |text: &str| {
        printable(text)
            .chars()
            .flat_map(|c| "\\`*_[]<>|&~$#!".contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    let mut rows = joined_rows(sheet, escape, " | ");
    rows.insert(
        1,
        sheet
            .columns
            .iter()
            .map(|column| if column.is_numeric { "--:" } else { "---" })
            .collect::<Vec<_>>()
            .join(" | "),
    );
    let table = rows.into_iter().map(|row| format!("| {row} |\n")).collect();
    let parts = [
        lines([escape(&sheet.title)]),
        table,
        lines(sheet.notes.iter().map(|note| format!("- {}", escape(note)))),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<String>>().join("\n")
}

fn latex(sheet: &Sheet) -> String {
    let escape = |text: &str| {
        let spelt = |c: char| match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
            '\\' => "\\textbackslash{}".to_owned(),
            '~' => "\\textasciitilde{}".to_owned(),
            '^' => "\\textasciicircum{}".to_owned(),
            '<' | '>' | '|' => format!("${c}$"),
            '[' | '*' => format!("{{{c}}}"),
            _ => c.to_string(),
        };
        printable(text).chars().map(spelt).collect()
    };
    let mut rows: Vec<String> =
        joined_rows(sheet, escape, " & ").into_iter().map(|row| row + " \\\\").collect();
    rows.insert(1, "\\hline".to_owned());
    let alignments: String =
        sheet.columns.iter().map(|column| if column.is_numeric { 'r' } else { 'l' }).collect();
    let comments = [&sheet.title]
        .into_iter()
        .chain(&sheet.notes)
        .filter(|text| !text.is_empty())
        .map(|text| format!("% {}", printable(text)));
    lines(
        comments
            .chain([format!("\\begin{{tabular}}{{{alignments}}}")])
            .chain(rows)
            .chain(["\\end{tabular}".to_owned()]),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_markdown_and_latex() {
        let page = Page::new(
            (),
            vec![Sheet::new("T", &["arm", ">95%"], [vec!["a_b|\\c".to_owned(), "1".to_owned()]])],
        )
        .unwrap();
        assert_eq!(
            page.text(Format::Markdown).unwrap(),
            "T\n\n| arm | 95% |\n| --- | --: |\n| a\\_b\\|\\\\c | 1 |\n"
        );
        let rows = "arm & 95\\% \\\\\n\\hline\na\\_b$|$\\textbackslash{}c & 1 \\\\\n";
        assert_eq!(
            page.text(Format::Latex).unwrap(),
            format!("% T\n\\begin{{tabular}}{{lr}}\n{rows}\\end{{tabular}}\n")
        );
    }
}
