//! Files as people save them: tables, map layers, numbers and dates.

mod dates;
mod delimited;
mod file;
mod headers;
mod layers;
mod numbers;
mod parquet;
mod spreadsheet;
mod table;

pub use dates::{DateOrder, is_date, read_dates, read_instant, read_month};
pub use file::{Bundle, extension, file_name, read_text};
pub use headers::{best_match, plain};
pub use layers::{LAYER_EXTENSIONS, Layer, PLACE_KEYS, Query, Shape, wkt_shape};
pub use numbers::{degrees, number, whole};
pub use table::{Columns, TABLE_EXTENSIONS, Table, Texts, Wanted};
