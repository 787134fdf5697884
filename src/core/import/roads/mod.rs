//! Road files in; a network in metres out.

mod attributes;
mod boundary;
mod edge_table;
mod lines;
mod noding;
mod projection;
mod topology;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Coord, Rect};

use self::attributes::Attributes;
pub use self::boundary::read_polygons;
use self::boundary::{Boundary, Region};
use self::lines::LineFile;
use super::ImportOptions;
use super::layout::Role;
use super::opening::{self, Account};
use crate::core::dataset::{Covariate, Network};
use crate::core::spatial::{Crs, LineIndex};

/// An imported network, indexed for placing things on it.
pub struct Roads {
    pub network: Network,
    pub index: LineIndex,
    pub source_crs: Crs,
    pub metres: Crs,
    /// In degrees.
    pub area_bounds: Rect,
    pub merged: usize,
    pub skipped: usize,
    /// The lines that are not for motor traffic, by their class.
    pub left_out: BTreeMap<String, usize>,
    /// What each link has besides its own fields.
    attributes: Vec<Attributes>,
    boundary: Option<Region>,
}

impl Roads {
    pub fn is_outside(&self, point: Coord) -> bool {
        self.boundary.as_ref().is_some_and(|region| !region.contains(point))
    }

    pub fn covariates(&self) -> impl Iterator<Item = Covariate> {
        attributes::covariates(&self.attributes)
    }

    /// By its id twice over, or by its junctions' ids in either order. Of links that share a name the
    /// longest has it; also returns whether any do.
    pub fn links_by_name(&self, by_id: bool) -> (HashMap<[&str; 2], u32>, bool) {
        let mut links: HashMap<[&str; 2], u32> = HashMap::new();
        let mut has_shared_names = false;
        for ((link, Attributes { junctions: [from, to], .. }), index) in
            self.network.links().zip(&self.attributes).zip(0..)
        {
            let [one, other] = if by_id { [&link.source_id; 2] } else { [from, to] }.map(String::as_str);
            for name in [[one, other], [other, one]].into_iter().filter(|_| !one.is_empty()) {
                let holder = links.entry(name).or_insert(index);
                has_shared_names |= *holder != index;
                if *holder != index && link.length() > self.network.link(*holder as usize).length() {
                    *holder = index;
                }
            }
        }
        (links, has_shared_names)
    }
}

pub fn read(options: &ImportOptions, account: &mut Account) -> Result<Roads> {
    let read_boundary = |path: &Path| {
        let boundary = Boundary::read(path, &options.boundary_name, options.layer.as_deref())
            .and_then(|boundary| Ok((boundary.area_bounds()?, boundary)));
        boundary.with_context(|| format!("cannot read a boundary from {}", path.display()))
    };
    let (area_bounds, boundary) = options.boundary.as_deref().map(read_boundary).transpose()?.unzip();
    let files = opening::open(Role::Roads, options, area_bounds)?
        .read_each(account, |source| lines::read(source, options))?;
    let mut files: Vec<LineFile> = files.into_iter().map(|(_, file)| file).collect();
    for wanted in &options.classes {
        if !files
            .iter()
            .flat_map(|file| &file.lines)
            .any(|line| lines::is_of_class(&line.attributes.class, wanted))
        {
            account.notes.push(format!("no road is of class `{wanted}`"));
        }
    }
    // An archive of tiles also holds layers of nodes.
    files.retain(|file| !file.lines.is_empty() || !file.left_out.is_empty());
    let names: Vec<String> = options.roads.iter().map(|path| path.display().to_string()).collect();
    assemble(files, boundary, area_bounds, &mut account.notes)
        .with_context(|| format!("cannot read roads from {}", names.join(", ")))
}

fn assemble(
    files: Vec<LineFile>,
    boundary: Option<Boundary>,
    area_bounds: Option<Rect>,
    notes: &mut Vec<String>,
) -> Result<Roads> {
    let nothing = if boundary.is_some() {
        "no line of the classes wanted has an end inside the boundary"
    } else {
        "it holds no lines of the classes wanted; footways, service roads and railways are kept only if --classes names them"
    };
    let source_crs = files.first().context(nothing)?.crs.clone();
    let skipped: usize = files.iter().map(|file| file.skipped).sum();
    let mut left_out = BTreeMap::new();
    for (class, count) in files.iter().flat_map(|file| &file.left_out) {
        *left_out.entry(class.clone()).or_default() += count;
    }
    let projected = projection::project(files, area_bounds)?.context(nothing)?;
    if projected.strays > 0 {
        notes.push(format!("road lines that lie far from all the others were skipped: {}", projected.strays));
    }
    let boundary = boundary.map(|boundary| boundary.region(&projected.metres)).transpose()?;
    let built = topology::build(projected.lines, &projected.metres, boundary.as_ref())?;
    ensure!(built.network.link_count() > 0, nothing);
    Ok(Roads {
        index: LineIndex::new(built.network.links().map(|link| &link.geometry)),
        network: built.network,
        attributes: built.attributes,
        merged: built.merged,
        skipped: skipped + projected.strays,
        metres: projected.metres,
        area_bounds: projected.area_bounds,
        source_crs,
        left_out,
        boundary,
    })
}
