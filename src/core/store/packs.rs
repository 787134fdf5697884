//! A run as one zip file, with the data and the models' files that it used. It is laid out as a workspace.
//!
//! Logs, Slurm's options and the command for its end stay behind: they tell of the host, and the last would run.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::data::{hashes_used_by, is_hash};
use super::remarks::REMARKS_FILE;
use super::run::make_subfolders;
use super::trash::move_to;
use super::{Run, Workspace, check_copies, dataset_files, names_in};
use crate::core::experiment::Spec;
use crate::core::names::check_name;
use crate::core::writing::make_folder;

const MOST_BYTES: u64 = 100_000_000_000;
const MOST_FILES: usize = 250_000;
/// The folders of a run that are packed, with the ending of their files.
const KEPT_FOLDERS: [(&str, &str); 3] = [("revisions", ".json"), ("cells", ".json"), ("fits", "")];

/// A run that has been unpacked.
pub struct Unpacked {
    pub run: Run,
    pub notes: Vec<String>,
}

/// The name and the hash of each that it learns from.
fn datasets_of(spec: &Spec) -> BTreeSet<(&str, &str)> {
    let own = spec.datasets.iter().map(|dataset| (dataset.name.as_str(), dataset.hash.as_str()));
    own.chain(spec.other_datasets.iter().map(|other| (other.name.as_str(), other.hash.as_str()))).collect()
}

fn readme(Run { name, spec, .. }: &Run) -> String {
    format!(
        "Run `{name}`, made by roadrisk {} with:\n\n    {}\n\nTo read its results, and to check that they repeat:\n\n    \
         roadrisk unpack THIS-FILE.zip\n    roadrisk runs {name}\n    roadrisk repeat {name}\n",
        spec.program_version,
        spec.request().command()
    )
}

/// Whether a pack may hold a file of this name.
fn is_packed(name: &str) -> bool {
    let is_plain = |part: &str| !part.is_empty() && part != "." && part != "..";
    match name.split('/').collect::<Vec<_>>()[..] {
        ["datasets", file] => is_plain(file),
        ["data", hash, file] => is_hash(hash) && is_plain(file),
        ["runs", run, "spec.json" | REMARKS_FILE] => is_plain(run),
        ["runs", run, folder, file] => {
            is_plain(run) && is_plain(file) && KEPT_FOLDERS.iter().any(|(kept, _)| *kept == folder)
        }
        _ => false,
    }
}

impl Run {
    /// Refuses what could not be run again from a pack.
    fn check_whole(&self) -> Result<()> {
        ensure!(hashes_used_by(&self.spec).iter().all(|hash| is_hash(hash)), "its spec is damaged");
        for (name, hash) in datasets_of(&self.spec) {
            check_name("dataset", name)?;
            let is_same = dataset_files::hash(&self.workspace.load_dataset(hash)?)? == hash;
            ensure!(is_same, "the data of `{name}` is not what the run used");
        }
        self.spec.every_arm().try_for_each(check_copies)?;
        ensure!(self.damaged_cells().is_empty(), "some of its results are damaged");
        Ok(())
    }

    fn files_to_pack(&self) -> BTreeSet<PathBuf> {
        let within = |folder: PathBuf, ending: &'static str| {
            names_in(&folder, ending).into_iter().map(move |name| folder.join(name + ending))
        };
        let mut files = BTreeSet::from(["spec.json", REMARKS_FILE].map(|name| self.folder.join(name)));
        for (folder, ending) in KEPT_FOLDERS {
            files.extend(within(self.folder.join(folder), ending));
        }
        files.extend(self.spec.every_arm().flat_map(|arm| arm.files()).map(Path::to_owned));
        for (name, hash) in datasets_of(&self.spec) {
            files.extend(within(self.workspace.data_folder(hash), ""));
            if self.workspace.dataset(name).is_ok_and(|entry| entry.hash == hash) {
                files.insert(self.workspace.dataset_file(name, "json"));
            }
        }
        files.retain(|path| path.is_file());
        files
    }

    pub fn pack(&self, output: &mut dyn Write) -> Result<()> {
        self.check_whole().with_context(|| format!("cannot pack run `{}`", self.name))?;
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        let mut zip = ZipWriter::new_stream(output);
        zip.start_file("README.txt", options)?;
        zip.write_all(readme(self).as_bytes())?;
        for path in self.files_to_pack() {
            let mut file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let is_large = file.metadata()?.len() > u64::from(u32::MAX / 2);
            zip.start_file(
                path.strip_prefix(&self.workspace.root)?.to_string_lossy(),
                options.large_file(is_large),
            )?;
            std::io::copy(&mut file, &mut zip)?;
        }
        zip.finish()?;
        self.check_in_place()
    }
}

fn extract(path: &Path, folder: &Path) -> Result<()> {
    let mut zip = ZipArchive::new(BufReader::new(File::open(path)?)).context("it is not a zip file")?;
    ensure!(zip.len() <= MOST_FILES, "it has more than the limit of {MOST_FILES} files");
    let mut bytes: u64 = 0;
    for index in 0..zip.len() {
        bytes = bytes.saturating_add(zip.by_index_raw(index)?.size());
    }
    ensure!(bytes <= MOST_BYTES, "it holds more than the limit of {} GB", MOST_BYTES / 1_000_000_000);
    for index in 0..zip.len() {
        let member = zip.by_index(index)?;
        let name = member.name()?.into_owned();
        if is_packed(&name) {
            let target = folder.join(&name);
            make_folder(target.parent().unwrap_or(folder))?;
            let size = member.size();
            // One more than its size, so that the reader comes to its end and checks it.
            std::io::copy(&mut member.take(size + 1), &mut File::create(&target)?)
                .with_context(|| format!("cannot take out {name}"))?;
        }
    }
    Ok(())
}

impl Workspace {
    /// Nothing is added until all of it has been checked, and nothing that is here is replaced.
    pub fn unpack(&self, path: &Path, name: Option<&str>) -> Result<Unpacked> {
        make_folder(&self.root)?;
        let folder = tempfile::Builder::new().prefix(".tmp").tempdir_in(&self.root)?;
        let staged = Self::at(&folder)?;
        let read = || {
            extract(path, folder.path())?;
            let names = staged.run_names();
            ensure!(names.len() == 1, "it is not a file that `roadrisk pack` wrote");
            let run = staged.run(&names[0])?;
            run.check_whole().map(|()| run)
        };
        let packed = read().with_context(|| format!("cannot unpack {}", path.display()))?;
        let name = name.unwrap_or(&packed.name);
        check_name("run", name)?;
        ensure!(
            !self.has_run(name),
            "there is already a run named `{name}`; give this one another, with --name"
        );

        for hash in hashes_used_by(&packed.spec).iter().filter(|hash| !self.data_folder(hash).exists()) {
            move_to(&staged.data_folder(hash), &self.data_folder(hash))?;
        }
        make_subfolders(&packed.folder)?;
        move_to(&packed.folder, &self.run_folder(name))?;
        self.bring_back_data_of(&packed.spec)?;
        let mut notes = Vec::new();
        for (dataset, hash) in datasets_of(&packed.spec) {
            let is_the_runs =
                |workspace: &Self| workspace.dataset(dataset).is_ok_and(|entry| entry.hash == hash);
            let entry = self.dataset_file(dataset, "json");
            if !entry.exists() && is_the_runs(&staged) {
                move_to(&staged.dataset_file(dataset, "json"), &entry)?;
            } else if entry.exists() && !is_the_runs(self) {
                notes.push(format!("your dataset `{dataset}` is other data, and stays; the run has its own"));
            }
        }
        Ok(Unpacked { run: self.run(name)?, notes })
    }
}
