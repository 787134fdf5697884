//! A user's file as text, and the files inside an archive or folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use tempfile::TempDir;
use zip::ZipArchive;

/// Twice the size of Britain's whole collision history.
const MOST_TEXT: u64 = 4 << 30;
/// Real data shrinks 5 to 30 times. Any file may expand to [`SMALL`].
const MOST_EXPANSION: u64 = 100;
const SMALL: u64 = 256 << 20;
const MOST_UNPACKED: u64 = 32 << 30;
const MOST_MEMBERS: usize = 10_000;

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The lower-case extension, looking past `.gz`.
pub fn extension(path: &Path) -> String {
    file_name(path).to_lowercase().trim_end_matches(".gz").rsplit('.').next().unwrap_or_default().to_owned()
}

fn expansion_limit(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.len().saturating_mul(MOST_EXPANSION).max(SMALL))
}

fn too_large(limit: u64) -> String {
    format!("it expands past the limit of {} MiB; if it is sound, unpack it first", limit >> 20)
}

/// Fails, rather than ends, at its limit.
struct Limited<R>(io::Take<R>, u64);

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 { Err(io::Error::other(too_large(self.1))) } else { self.0.read(buffer) }
    }
}

/// UTF-8, or UTF-16 with a byte order mark, which may be gzipped.
pub fn open_text(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path)?;
    let limit = expansion_limit(&file)?;
    let source: Box<dyn Read> = if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
        Box::new(Limited(MultiGzDecoder::new(file).take(limit), limit))
    } else {
        Box::new(file)
    };
    Ok(DecodeReaderBytesBuilder::new().strip_bom(true).build(source))
}

pub fn read_text(path: &Path) -> Result<String> {
    let size = path.metadata()?.len();
    let over = || format!("it holds more than the limit of {} GiB; split it", MOST_TEXT >> 30);
    ensure!(size <= MOST_TEXT, over());
    let mut bytes = Vec::with_capacity(size as usize + 1);
    open_text(path)?.take(MOST_TEXT + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_TEXT, over());
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// A zip file whose members are within the limits.
pub fn open_zip(path: &Path) -> Result<ZipArchive<File>> {
    let file = File::open(path)?;
    let limit = expansion_limit(&file)?.min(MOST_UNPACKED);
    let mut archive = ZipArchive::new(file).context("it is not a zip file, or its download was cut short")?;
    ensure!(archive.len() <= MOST_MEMBERS, "it holds more than the limit of {MOST_MEMBERS} files");
    let sizes = (0..archive.len()).map(|index| anyhow::Ok(u128::from(archive.by_index_raw(index)?.size())));
    ensure!(sizes.sum::<Result<u128>>()? <= u128::from(limit), too_large(limit));
    Ok(archive)
}

/// What one of the user's paths stands for.
pub struct Bundle {
    pub files: Vec<PathBuf>,
    _unpacked: Option<TempDir>,
}

impl Bundle {
    /// A zip file or a folder gives those of its files that have one of the extensions.
    pub fn open(path: &Path, extensions: &[&str]) -> Result<Self> {
        let mut unpacked = None;
        let mut files = if path.metadata()?.is_dir() {
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?
        } else if extension(path) == "zip" {
            unpack(path, unpacked.insert(tempfile::tempdir()?).path(), extensions)?
        } else {
            return Ok(Self { files: vec![path.to_owned()], _unpacked: None });
        };
        files.retain(|file| is_wanted(file, extensions));
        files.sort();
        ensure!(
            !files.is_empty(),
            "it holds no file that ends in .{}; an archive within an archive is not opened",
            extensions.join(", .")
        );
        Ok(Self { files, _unpacked: unpacked })
    }
}

fn is_wanted(path: &Path, extensions: &[&str]) -> bool {
    // macOS adds a `._` twin of every file to its archives.
    extensions.contains(&extension(path).as_str()) && !file_name(path).starts_with('.')
}

fn unpack(path: &Path, folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut archive = open_zip(path)?;
    let mut files = Vec::new();
    let with_companions = [extensions, &["shx", "dbf", "prj", "cpg"]].concat();
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let Some(name) =
            member.enclosed_name().filter(|name| member.is_file() && is_wanted(name, &with_companions))
        else {
            continue;
        };
        let target = folder.join(name);
        let size = member.size();
        std::fs::create_dir_all(target.parent().unwrap_or(folder))?;
        io::copy(&mut Limited(member.take(size + 1), size), &mut File::create(&target)?)?;
        files.push(target);
    }
    Ok(files)
}
