//! A user's file as text, and the files inside an archive or folder.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use tempfile::TempDir;
use zip::ZipArchive;

use super::formats;

/// Twice the size of Britain's whole collision history.
const MOST_TEXT: u64 = 4 << 30;
/// Real data shrinks 5 to 30 times. Any file may expand to [`SMALL`].
const MOST_EXPANSION: u64 = 100;
const SMALL: u64 = 256 << 20;
const MOST_UNPACKED: u64 = 32 << 30;
const MOST_MEMBERS: usize = 10_000;
const SHAPEFILE_PARTS: [&str; 4] = ["shx", "dbf", "prj", "cpg"];
/// The detector is slow, so it is shown only this many stretches of text that are not ASCII.
const STRETCHES_TO_DETECT_BY: usize = 500;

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

/// It may be gzipped.
pub fn open_bytes(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path)?;
    ensure!(
        file.metadata()?.len() <= MOST_TEXT,
        "it holds more than the limit of {} GiB; split it",
        MOST_TEXT >> 30
    );
    let limit = expansion_limit(&file)?.min(MOST_TEXT);
    Ok(if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
        Box::new(Limited(MultiGzDecoder::new(file).take(limit), limit))
    } else {
        Box::new(Limited(file.take(MOST_TEXT + 1), MOST_TEXT))
    })
}

/// The encoding with this label, or with no label the one that the bytes show.
pub fn encoding_of(bytes: &[u8], label: Option<&str>) -> Result<&'static Encoding> {
    if let Some(label) = label {
        return Encoding::for_label(label.as_bytes())
            .with_context(|| format!("`{label}` is not an encoding, as UTF-8 and windows-1250 are"));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let unsettled = if bytes.is_ascii() { &[] } else { bytes };
    let stretches = unsettled.split_inclusive(|byte| matches!(byte, b'\n' | b' '));
    for stretch in stretches.filter(|stretch| !stretch.is_ascii()).take(STRETCHES_TO_DETECT_BY) {
        detector.feed(stretch, false);
    }
    Ok(detector.guess(None, Utf8Detection::Allow))
}

/// Also gives the encoding that was used, which a byte order mark decides.
pub fn decode(bytes: Vec<u8>, label: Option<&str>) -> Result<(String, &'static Encoding)> {
    let (text, encoding, _) = encoding_of(&bytes, label)?.decode(&bytes);
    match text {
        // A large file that is text already is not copied.
        Cow::Borrowed(text) if text.len() == bytes.len() => Ok((String::from_utf8(bytes)?, encoding)),
        text => Ok((text.into_owned(), encoding)),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open_bytes(path)?.read_to_end(&mut bytes)?;
    Ok(decode(bytes, None)?.0)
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
    /// A zip file or a folder gives those of its files that are in a format that can be read.
    pub fn open(path: &Path) -> Result<Self> {
        let mut unpacked = None;
        let all = if path.metadata()?.is_dir() && extension(path) != "gdb" {
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?
        } else if extension(path) == "zip" {
            unpack(path, unpacked.insert(tempfile::tempdir()?).path())?
        } else {
            return Ok(Self { files: vec![path.to_owned()], _unpacked: None });
        };
        let mut files: Vec<PathBuf> = all.iter().filter(|file| is_readable(file)).cloned().collect();
        files.sort();
        if files.iter().all(|file| extension(file) == "txt") {
            formats::refuse_others(&all, path)?;
        }
        ensure!(
            !files.is_empty(),
            "it holds no table or map layer; an archive within an archive is not opened"
        );
        Ok(Self { files, _unpacked: unpacked })
    }

    /// Without the plain tables and read-mes that lie beside them.
    pub fn map_layers(&self) -> impl Iterator<Item = &PathBuf> {
        self.files
            .iter()
            .filter(|file| !["csv", "tsv", "txt", "xlsx", "xlsm", "xls"].contains(&extension(file).as_str()))
    }
}

fn is_readable(path: &Path) -> bool {
    // macOS adds a `._` twin of every file to its archives.
    formats::is_known(&extension(path)) && !file_name(path).starts_with('.')
}

/// Returns the path of every member, though only those that can be read are written.
fn unpack(path: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut archive = open_zip(path)?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let Some(name) = member.enclosed_name().filter(|_| member.is_file()) else { continue };
        let target = folder.join(name);
        if is_readable(&target) || SHAPEFILE_PARTS.contains(&extension(&target).as_str()) {
            let size = member.size();
            std::fs::create_dir_all(target.parent().unwrap_or(folder))?;
            io::copy(&mut Limited(member.take(size + 1), size), &mut File::create(&target)?)?;
        }
        members.push(target);
    }
    Ok(members)
}

/// The file beside a Shapefile that has this extension, in either case.
pub fn companion(path: &Path, extension: &str) -> Option<PathBuf> {
    let spellings = [extension.to_owned(), extension.to_uppercase()];
    spellings.into_iter().map(|end| path.with_extension(end)).find(|path| path.exists())
}

/// The files on disk that are read when the user gives this path.
pub fn files_behind(path: &Path) -> Result<Vec<PathBuf>> {
    let named = if path.is_dir() { Bundle::open(path)?.files } else { vec![path.to_owned()] };
    let mut files = named.clone();
    for shapefile in named.iter().filter(|file| extension(file) == "shp") {
        files.extend(SHAPEFILE_PARTS.iter().filter_map(|part| companion(shapefile, part)));
    }
    Ok(files)
}
