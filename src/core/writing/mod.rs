//! What leaves the program: whole files, tables for other programs, and users' text made harmless.

mod files;
mod tables;
mod text;

pub use files::{fill_file, fill_file_once, make_folder, write_file, write_file_once, write_folder};
pub use tables::{
    column, parquet_bytes, stream_csv, stream_parquet, to_csv, write_parquet, write_parquet_in_parts,
};
pub use text::{escape_formula, printable};
