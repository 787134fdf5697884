//! Tables in Markdown and LaTeX. Users' text stays text in both.

use super::DisplayTable;
use crate::core::writing::printable;

struct Style {
    text: fn(&str) -> String,
    number: fn(&str) -> String,
    bold: [&'static str; 2],
    between: &'static str,
}

const MARKDOWN: Style =
    Style { text: escape_markdown, number: escape_markdown, bold: ["**", "**"], between: " | " };
const LATEX: Style =
    Style { text: escape_latex, number: latex_numbers, bold: ["\\textbf{", "}"], between: " & " };

pub fn markdown(table: &DisplayTable) -> String {
    let mut text = String::new();
    if !table.title.is_empty() {
        text += &format!("{}\n\n", escape_markdown(&table.title));
    }
    let rules: Vec<&str> =
        table.columns.iter().map(|column| if column.is_numeric { "--:" } else { "---" }).collect();
    let mut rows = joined_rows(table, &MARKDOWN);
    rows.insert(1, rules.join(" | "));
    for row in rows {
        text += &format!("| {row} |\n");
    }
    if !table.notes.is_empty() {
        text.push('\n');
    }
    for note in &table.notes {
        text += &format!("- {}\n", escape_markdown(note));
    }
    text
}

/// For the booktabs package.
pub fn latex(table: &DisplayTable) -> String {
    let mut text = String::new();
    for comment in [&table.title].into_iter().chain(&table.notes).filter(|comment| !comment.is_empty()) {
        text += &format!("% {}\n", printable(comment));
    }
    let alignments: String =
        table.columns.iter().map(|column| if column.is_numeric { 'r' } else { 'l' }).collect();
    text += &format!("\\begin{{tabular}}{{{alignments}}}\n\\toprule\n");
    for (index, row) in joined_rows(table, &LATEX).into_iter().enumerate() {
        if index > 0 {
            text += &format!("{row} \\\\\n");
        } else if table.has_header() {
            text += &format!("{row} \\\\\n\\midrule\n");
        }
    }
    text + "\\bottomrule\n\\end{tabular}\n"
}

/// The header and then each row.
fn joined_rows(table: &DisplayTable, style: &Style) -> Vec<String> {
    let header: Vec<String> = table.columns.iter().map(|column| (style.text)(&column.header)).collect();
    let mut lines = vec![header.join(style.between)];
    for (row, entries) in table.rows.iter().enumerate() {
        let mut written = Vec::new();
        for (column, entry) in entries.iter().enumerate() {
            let text = if table.columns[column].is_numeric { style.number } else { style.text }(entry);
            let [before, after] = if table.best.contains(&(row, column)) { style.bold } else { ["", ""] };
            written.push(format!("{before}{text}{after}"));
        }
        lines.push(written.join(style.between));
    }
    lines
}

/// With true minus signs, and powers of ten.
fn latex_numbers(text: &str) -> String {
    let spelt = |word: &str| match (word.parse::<f64>(), word.split_once("e-"), word.strip_prefix('-')) {
        (Ok(_), Some((digits, power)), _) => format!("${digits}\\times10^{{-{power}}}$"),
        (Ok(_), _, Some(size)) => format!("$-${size}"),
        (.., Some("")) => "--".to_owned(),
        _ => escape_latex(word),
    };
    text.split(' ').map(spelt).collect::<Vec<_>>().join(" ")
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        if "\\`*_[]<>|&~$#!".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn escape_latex(text: &str) -> String {
    let spelt = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${c}$"),
        '±' => "$\\pm$".to_owned(),
        '[' | '*' => format!("{{{c}}}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(spelt).collect()
}

#[cfg(test)]
mod tests {
    use super::super::Column;
    use super::*;

    #[test]
    fn names_stay_text_in_markdown_and_latex() {
        let columns = [Column::text("arm"), Column::number("95%")];
        let table = DisplayTable::new("T", columns, [vec!["a_b|\\c".to_owned(), "1".to_owned()]]);
        assert_eq!(markdown(&table), "T\n\n| arm | 95% |\n| --- | --: |\n| a\\_b\\|\\\\c | 1 |\n");
        let rows =
            "\\toprule\narm & 95\\% \\\\\n\\midrule\na\\_b$|$\\textbackslash{}c & 1 \\\\\n\\bottomrule\n";
        assert_eq!(latex(&table), format!("% T\n\\begin{{tabular}}{{lr}}\n{rows}\\end{{tabular}}\n"));
    }

    #[test]
    fn numbers_are_set_as_numbers_and_the_best_is_bold() {
        let rows = ["-1.5 to +2", "3e-6", "-", "72.1 ± 0.3"].map(|entry| vec![entry.to_owned()]);
        let table =
            DisplayTable { best: [(3, 0)].into(), ..DisplayTable::new("", [Column::number("")], rows) };
        for expected in ["$-$1.5 to +2 ", "$3\\times10^{-6}$ ", "\n-- ", "\\textbf{72.1 $\\pm$ 0.3} "] {
            assert!(latex(&table).contains(expected), "{}", latex(&table));
        }
        assert!(markdown(&table).contains("| **72.1 ± 0.3** |"));
    }
}
