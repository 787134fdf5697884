//! A dataset's windows, graph and features as Parquet, for models written elsewhere. Each test window has a
//! folder of its own, which holds nothing from its first day on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Fold;
use crate::core::dataset::{Cadence, Day, Segments, Target};
use crate::core::features::{FeatureSet, Inputs, segment_columns};
use crate::core::writing::{column, write_folder, write_parquet, write_parquet_in_parts};

const HISTORY_DAYS: i32 = 5 * 365;
/// It bounds the memory, however many cores there are.
const PERIODS_AT_ONCE: usize = 4;
const GRAPH_FILES: [&str; 2] = ["segments.parquet", "edges.parquet"];

/// What an export holds.
pub struct ExportSize {
    pub folds: usize,
    pub periods: usize,
}

/// One test window, with the periods that the protocol trains and validates on before it.
struct ExportedFold<'a> {
    number: u32,
    /// Folds of one fit have the same training and validation periods.
    fit: u32,
    shared: &'a Fold,
    window: Day,
}

impl ExportedFold<'_> {
    fn folder(&self, root: &Path) -> PathBuf {
        root.join(format!("fold-{}", self.number))
    }

    /// Each one's role and first day.
    fn periods(&self) -> impl Iterator<Item = (&'static str, Day)> {
        let train = self.shared.instances.iter().map(|&start| ("train", start));
        let validate = self.shared.validation.iter().map(|&start| ("validate", start));
        train.chain(validate).chain([("test", self.window)])
    }
}

pub fn export(folder: &Path, segments: &Segments, cadence: Cadence, fits: &[Fold]) -> Result<ExportSize> {
    let mut folds = Vec::new();
    for (shared, fit) in fits.iter().zip(0..) {
        for &window in &shared.windows {
            folds.push(ExportedFold { number: folds.len() as u32, fit, shared, window });
        }
    }
    let starts = Vec::from_iter(fits.iter().flat_map(Fold::starts).collect::<BTreeSet<Day>>());
    let is_taken = || format!("{} already has files in it; choose another folder", folder.display());
    ensure!(!folder.read_dir().is_ok_and(|mut files| files.next().is_some()), is_taken());
    let is_new = write_folder(folder, |root| {
        write_windows(root, &folds)?;
        write_graph(root, segments)?;
        let features = root.join("features");
        fs::create_dir(&features)?;
        for starts in starts.chunks(PERIODS_AT_ONCE) {
            starts.par_iter().try_for_each(|&start| write_features(&features, segments, cadence, start))?;
        }
        for fold in &folds {
            write_fold(root, fold, segments, cadence)?;
        }
        Ok(fs::remove_dir_all(features)?)
    })?;
    ensure!(is_new, is_taken());
    Ok(ExportSize { folds: folds.len(), periods: starts.len() })
}

/// The graph and the features are already in `root`.
fn write_fold(root: &Path, fold: &ExportedFold, segments: &Segments, cadence: Cadence) -> Result<()> {
    let folder = fold.folder(root);
    fs::create_dir_all(folder.join("features"))?;
    write_windows(&folder, std::slice::from_ref(fold))?;
    let known = fold.shared.instances.iter().chain(&fold.shared.validation).copied();
    write_targets(&folder, segments, cadence, known)?;
    let features = fold.periods().map(|(_, start)| format!("features/{start}.parquet"));
    for name in features.chain(GRAPH_FILES.map(str::to_owned)) {
        // Folds share most of their files, and links take no room. Some file systems have none.
        if fs::hard_link(root.join(&name), folder.join(&name)).is_err() {
            fs::copy(root.join(&name), folder.join(&name))?;
        }
    }
    Ok(())
}

fn write_windows(folder: &Path, folds: &[ExportedFold]) -> Result<()> {
    let rows = || folds.iter().flat_map(|fold| fold.periods().map(move |period| (fold, period)));
    write_parquet(
        &folder.join("windows.parquet"),
        vec![
            column("fold", rows().map(|(fold, _)| fold.number)),
            column("role", rows().map(|(_, (role, _))| role)),
            column("window", rows().map(|(_, (_, start))| start.to_string())),
            column("fit", rows().map(|(fold, _)| fold.fit)),
        ],
    )
}

fn write_graph(folder: &Path, segments: &Segments) -> Result<()> {
    write_parquet(
        &folder.join(GRAPH_FILES[0]),
        segment_columns(segments.before(segments.dataset.coverage.period.first)),
    )?;
    let all = 0..segments.all.len() as u32;
    let edges = all.flat_map(|target| {
        segments.neighbours.of(target as usize).iter().map(move |&source| (source, target))
    });
    let (sources, targets): (Vec<u32>, Vec<u32>) = edges.filter(|(source, target)| source != target).unzip();
    write_parquet(&folder.join(GRAPH_FILES[1]), vec![column("source", sources), column("target", targets)])
}

fn write_targets(
    folder: &Path,
    segments: &Segments,
    cadence: Cadence,
    starts: impl Iterator<Item = Day>,
) -> Result<()> {
    struct Row {
        start: Day,
        step: u32,
        segment: u32,
        crashes: u32,
    }
    let mut rows = Vec::new();
    for start in starts {
        for (step, period) in (0..).zip(cadence.targets(start)) {
            let totals = segments.before(period.last + 1).totals(period, Target::Count);
            for (segment, crashes) in (0..).zip(totals).filter(|&(_, crashes)| crashes > 0) {
                rows.push(Row { start, step, segment, crashes });
            }
        }
    }
    let columns = vec![
        column("window", rows.iter().map(|row| row.start.to_string())),
        column("step", rows.iter().map(|row| row.step)),
        column("segment", rows.iter().map(|row| row.segment)),
        column("crashes", rows.iter().map(|row| row.crashes)),
    ];
    write_parquet(&folder.join("targets.parquet"), columns)
}

fn write_features(folder: &Path, segments: &Segments, cadence: Cadence, start: Day) -> Result<()> {
    let past = segments.before(start);
    let all = 0..segments.all.len();
    let inputs = Inputs::new(past, cadence, &FeatureSet::new(HISTORY_DAYS, "all")?.list(past));
    let on_step = |step: usize| {
        let mut columns = vec![
            column("step", all.clone().map(|_| step as u32)),
            column("segment", all.clone().map(|segment| segment as u32)),
        ];
        columns.extend(inputs.columns(past, step));
        columns
    };
    write_parquet_in_parts(&folder.join(format!("{start}.parquet")), (0..cadence.steps_in()).map(on_step))
}
