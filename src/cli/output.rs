//! Results go to standard output, and everything else to standard error.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use crate::core::present::{Format, Page, Sheet};
use crate::core::writing::printable;
use crate::tui::chart_as_text;

pub fn print_page(page: &Page, format: Format) -> Result<()> {
    let charts = page
        .charts
        .iter()
        .filter(|_| format == Format::Table)
        .map(|chart| format!("\n{}", chart_as_text(chart)));
    Ok(std::io::stdout().write_all((page.text(format)? + &charts.collect::<String>()).as_bytes())?)
}

/// `data` is one record or a list of them; `sheets` says the same for people.
pub fn print(data: impl Serialize, sheets: Vec<Sheet>, format: Format) -> Result<()> {
    print_list(&[], data, sheets, format)
}

/// `columns` make the CSV header when the list is empty.
pub fn print_list(
    columns: &'static [&'static str],
    data: impl Serialize,
    sheets: Vec<Sheet>,
    format: Format,
) -> Result<()> {
    print_page(&Page { columns, ..Page::new(data, sheets)? }, format)
}

pub fn say(text: impl AsRef<str>) {
    let lines: Vec<String> = text.as_ref().lines().map(printable).collect();
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}
