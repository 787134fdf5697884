//! One installed copy of NVRTC, the compiler that turns the kernels into a card's code.

use std::ffi::{OsString, c_int};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libloading::Library;

use super::{Card, CudaVersion};
use crate::core::writing::write_folder;

/// What a process needs in its environment, as names and values.
pub type Variables = Vec<(&'static str, OsString)>;

type VersionCall = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
type ListCall = unsafe extern "C" fn(*mut c_int) -> c_int;

/// A loaded copy of NVIDIA's kernel compiler.
#[derive(Clone, Debug, PartialEq)]
pub struct Nvrtc {
    pub library: PathBuf,
    pub(super) version: CudaVersion,
    /// The compute capabilities that it compiles for.
    pub(super) capabilities: Vec<i32>,
}

impl Nvrtc {
    /// `None` if it does not load.
    pub(super) fn examine(library: &Path) -> Option<Self> {
        let mut version = CudaVersion { major: 0, minor: 0 };
        let mut count = 0;
        // SAFETY: the signatures are those of `nvrtc.h`, and the list has the length that NVRTC gave.
        let capabilities = unsafe {
            let loaded = Library::new(library).ok()?;
            loaded.get::<VersionCall>(b"nvrtcVersion").ok()?(&mut version.major, &mut version.minor);
            loaded.get::<ListCall>(b"nvrtcGetNumSupportedArchs").ok()?(&mut count);
            let mut capabilities = vec![0; usize::try_from(count).ok()?];
            loaded.get::<ListCall>(b"nvrtcGetSupportedArchs").ok()?(capabilities.as_mut_ptr());
            capabilities
        };
        Some(Self { library: library.to_owned(), version, capabilities })
    }

    pub(super) fn compiles_for(&self, card: &Card) -> bool {
        self.capabilities.contains(&card.capability)
    }

    /// Lays out a toolkit within `parent`, and returns the variables that make a new process use it.
    ///
    /// cudarc loads whichever `libnvrtc.so` comes first, so the toolkit links to this one. Putting its
    /// real folder on the library path would bring in all else that conda keeps there. The kernels
    /// include one header and use nothing of it, so that is empty.
    pub fn toolkit_in(&self, parent: &Path) -> Result<Variables> {
        let builtins = self.builtins();
        let identity = blake3::hash(format!("{:?} {builtins:?}", self.library).as_bytes());
        let toolkit = parent.join(&identity.to_hex()[..16]);
        if !toolkit.is_dir() {
            write_folder(&toolkit, |folder| {
                fs::create_dir(folder.join("include"))?;
                fs::write(folder.join("include/cuda_runtime.h"), "")?;
                fs::create_dir(folder.join("lib"))?;
                symlink(&self.library, folder.join("lib/libnvrtc.so"))?;
                for name in &builtins {
                    symlink(self.library.with_file_name(name), folder.join("lib").join(name))?;
                }
                Ok(())
            })?;
        }
        let mut libraries = vec![toolkit.join("lib")];
        if let Some(inherited) = std::env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty()) {
            libraries.extend(std::env::split_paths(&inherited));
        }
        let libraries = std::env::join_paths(libraries)
            .with_context(|| format!("cannot put {} on the library path", toolkit.display()))?;
        Ok(vec![("CUDA_PATH", toolkit.into()), ("LD_LIBRARY_PATH", libraries)])
    }

    /// The libraries beside it that it loads by name.
    fn builtins(&self) -> Vec<OsString> {
        let mut names = Vec::new();
        if let Some(Ok(entries)) = self.library.parent().map(fs::read_dir) {
            names.extend(entries.flatten().map(|entry| entry.file_name()));
        }
        names.retain(|name| name.to_string_lossy().starts_with("libnvrtc-builtins.so"));
        names.sort();
        names
    }
}
