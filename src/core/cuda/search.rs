//! The places where a toolkit, conda or pip leaves NVRTC.

use std::env;
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libloading::Library;

/// Folders to search before any other.
pub const NVRTC_VARIABLE: &str = "ROADRISK_NVRTC";
const NAMES: [&str; 2] = ["libnvrtc.so.13", "libnvrtc.so.12"];
const IN_SITE_PACKAGES: [&str; 2] = ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"];

/// Each gives folders that may hold NVRTC. What the user has chosen or activated comes first.
const SOURCES: [fn() -> Vec<PathBuf>; 7] = [
    named_folders,
    loader_folders,
    active_environments,
    own_environment,
    python_packages,
    system_toolkits,
    conda_environments,
];

/// Lazy, since asking Python takes a moment.
pub(super) fn libraries() -> impl Iterator<Item = PathBuf> {
    let folders = SOURCES.into_iter().flat_map(|source| source());
    let libraries = folders.flat_map(|folder| NAMES.map(|name| folder.join(name)));
    libraries.filter(|library| library.is_absolute() && library.is_file())
}

/// Every folder that holds one, for a process that will not inherit this environment.
pub fn nvrtc_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for mut path in libraries() {
        path.pop();
        if !folders.contains(&path) {
            folders.push(path);
        }
    }
    folders
}

fn named_folders() -> Vec<PathBuf> {
    let named = env::var_os(NVRTC_VARIABLE).unwrap_or_default();
    env::split_paths(&named).filter_map(|folder| std::path::absolute(folder).ok()).collect()
}

/// Where `LD_LIBRARY_PATH` and `ld.so.conf` lead.
fn loader_folders() -> Vec<PathBuf> {
    let folder_of = |name: &str| {
        // SAFETY: NVRTC's initialisers have no preconditions. `dladdr` fills `place`, whose file name
        // lives as long as the library, and is copied before that is closed.
        unsafe {
            let library = Library::new(name).ok()?;
            let function = library.get::<*const c_void>(b"nvrtcVersion").ok()?;
            let mut place: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(*function, &mut place) == 0 {
                return None;
            }
            let path = Path::new(OsStr::from_bytes(CStr::from_ptr(place.dli_fname).to_bytes()));
            std::path::absolute(path.parent()?).ok()
        }
    };
    NAMES.into_iter().filter_map(folder_of).collect()
}

/// Those that variables name, the one that this program is installed in, and those on the path.
fn active_environments() -> Vec<PathBuf> {
    let variables = ["CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"];
    let mut prefixes: Vec<PathBuf> = variables.into_iter().filter_map(env::var_os).map(Into::into).collect();
    if let Ok(program) = env::current_exe() {
        prefixes.extend(program.ancestors().nth(2).map(Path::to_owned));
    }
    for programs in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        prefixes.extend(programs.parent().map(Path::to_owned));
    }
    prefixes.iter().flat_map(|prefix| folders_under(prefix)).collect()
}

/// The user's: the one that runs their own models.
pub fn python_interpreter() -> PathBuf {
    env::var_os("ROADRISK_PYTHON").filter(|path| !path.is_empty()).unwrap_or_else(|| "python3".into()).into()
}

/// The environment that a wheel put this program in, though it may not be active.
fn own_environment() -> Vec<PathBuf> {
    let program = env::current_exe().unwrap_or_default();
    program.ancestors().nth(2).map(folders_under).unwrap_or_default()
}

/// Only the interpreter knows its packages when it is behind a shim, or uses `PYTHONPATH` or `--user`.
fn python_packages() -> Vec<PathBuf> {
    let listing = Command::new(python_interpreter())
        .args(["-c", "import sys; print(*sys.path, sep='\\n')"])
        .stdin(Stdio::null())
        .output();
    let Ok(listing) = listing else { return Vec::new() };
    let listing = String::from_utf8_lossy(&listing.stdout);
    listing.lines().flat_map(|packages| IN_SITE_PACKAGES.map(|part| Path::new(packages).join(part))).collect()
}

fn system_toolkits() -> Vec<PathBuf> {
    let toolkits = ["/usr/local", "/opt"].into_iter().flat_map(|parent| entries(Path::new(parent), "cuda"));
    toolkits.flat_map(|toolkit| folders_under(&toolkit)).collect()
}

/// Conda lists every environment that the user has made, active or not.
fn conda_environments() -> Vec<PathBuf> {
    let Some(home) = env::home_dir() else { return Vec::new() };
    let listing = std::fs::read_to_string(home.join(".conda/environments.txt")).unwrap_or_default();
    listing.lines().flat_map(|prefix| folders_under(Path::new(prefix))).collect()
}

/// `prefix` is a toolkit, or a conda or pip environment.
fn folders_under(prefix: &Path) -> Vec<PathBuf> {
    let mut folders = vec![prefix.join("lib64"), prefix.join("lib")];
    for python in entries(&prefix.join("lib"), "python3") {
        folders.extend(IN_SITE_PACKAGES.map(|part| python.join("site-packages").join(part)));
    }
    folders
}

/// What in `folder` has a name that begins with `start`, sorted.
fn entries(folder: &Path, start: &str) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let matching =
        entries.flatten().filter(|entry| entry.file_name().as_bytes().starts_with(start.as_bytes()));
    let mut paths: Vec<PathBuf> = matching.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
