//! Files as people save them: tables, map layers, numbers and dates.

mod columns;
mod dates;
mod delimited;
mod file;
mod headers;
mod layers;
mod numbers;
mod parquet;
mod spreadsheet;
mod table;

pub use columns::{Columns, Texts, Wanted};
pub use dates::{DateOrder, is_date, read_dates, read_instant, read_month};
pub use file::{Bundle, extension, file_name, read_text};
pub use headers::{best_match, normalise_header};
pub use layers::{GeometryKind, LAYER_EXTENSIONS, Layer, LayerQuery, PLACE_KEYS, wkt_shape};
pub use numbers::{degrees, number, whole};
pub use table::{TABLE_EXTENSIONS, Table};
