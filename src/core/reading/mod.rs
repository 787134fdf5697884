//! Files as people save them. Every format is read into one [`Table`], whose values keep their types.

mod collector;
mod column;
mod dates;
mod file;
mod formats;
mod headers;
mod month_names;
mod numbers;
mod table;

pub use column::{Column, Value};
pub use dates::{Clock, DateFormats, DateOrder, Stamp, read_days};
pub use file::{Bundle, extension, file_name, files_behind, read_text};
pub use formats::{PLACE_KEYS, wkt_shape};
pub use headers::{best_match, normalise_header};
pub use month_names::month_number;
pub use numbers::{Decimal, Quantity};
pub use table::{GeometryKind, Query, Syntax, Table};
