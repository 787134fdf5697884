//! Tables in Markdown and LaTeX. Users' text stays text in both.

use super::DisplayTable;
use crate::core::writing::printable;

pub fn markdown(table: &DisplayTable) -> String {
    let mut text = String::new();
    if !table.title.is_empty() {
        text += &format!("{}\n\n", escape_markdown(&table.title));
    }
    let rules: Vec<&str> =
        table.columns.iter().map(|column| if column.is_numeric { "--:" } else { "---" }).collect();
    let mut rows = joined_rows(table, escape_markdown, " | ");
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

pub fn latex(table: &DisplayTable) -> String {
    let mut text = String::new();
    for comment in [&table.title].into_iter().chain(&table.notes).filter(|comment| !comment.is_empty()) {
        text += &format!("% {}\n", printable(comment));
    }
    let alignments: String =
        table.columns.iter().map(|column| if column.is_numeric { 'r' } else { 'l' }).collect();
    text += &format!("\\begin{{tabular}}{{{alignments}}}\n");
    for (index, row) in joined_rows(table, escape_latex, " & ").into_iter().enumerate() {
        text += &format!("{row} \\\\\n");
        if index == 0 {
            text += "\\hline\n";
        }
    }
    text + "\\end{tabular}\n"
}

/// The header and then each row, with every entry escaped.
fn joined_rows(table: &DisplayTable, escape: fn(&str) -> String, between: &str) -> Vec<String> {
    let header: Vec<String> = table.columns.iter().map(|column| column.header.clone()).collect();
    let joined = |row: &Vec<String>| row.iter().map(|entry| escape(entry)).collect::<Vec<_>>().join(between);
    [&header].into_iter().chain(&table.rows).map(joined).collect()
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
        let rows = "arm & 95\\% \\\\\n\\hline\na\\_b$|$\\textbackslash{}c & 1 \\\\\n";
        assert_eq!(latex(&table), format!("% T\n\\begin{{tabular}}{{lr}}\n{rows}\\end{{tabular}}\n"));
    }
}
