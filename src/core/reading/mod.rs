//! Text files as people save them: tables, numbers and dates.

mod dates;
mod file;
mod headers;
mod numbers;
mod table;

pub use dates::{DateOrder, read_dates};
pub use file::{extension, read_text};
pub use headers::{best_match, plain};
pub use numbers::{number, whole};
pub use table::Table;
