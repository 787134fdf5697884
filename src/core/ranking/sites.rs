//! The places that are ranked: links, junctions or corridors.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use geo::{BoundingRect, Coord, Distance, Euclidean, LineString};
use petgraph::unionfind::UnionFind;

use super::Unit;
use crate::core::dataset::{Casualties, Crash, Network, Past, Period};

/// In metres: a crash this close to a junction is the junction's.
pub const JUNCTION_REACH: f64 = 20.0;
const CORRIDOR_METRES: f64 = 1000.0;

/// A link, junction or corridor that can be ranked.
#[derive(Clone, Debug)]
pub struct Site {
    pub name: String,
    /// The cross streets at its ends.
    pub between: [String; 2],
    /// A junction's are those that meet there.
    pub links: Vec<u32>,
    /// In metres; zero for a junction.
    pub length: f64,
    pub centre: Coord,
}

impl Site {
    /// What choosing it uses up.
    pub(super) fn cost(&self, unit: Unit) -> f64 {
        match unit {
            Unit::Junctions => 1.0,
            Unit::Links | Unit::Corridors => self.length,
        }
    }
}

/// All of a network's sites of one unit.
pub struct Sites {
    pub list: Vec<Site>,
    /// The network's length, or its number of junctions.
    pub whole_cost: f64,
    unit: Unit,
    /// The site of each junction if junctions are ranked, else of each link.
    homes: Vec<Option<u32>>,
}

impl Sites {
    pub fn new(network: &Network, unit: Unit) -> Result<Self> {
        let (list, mut homes): (Vec<Site>, _) = match unit {
            Unit::Links => (
                (0..network.link_count() as u32).map(|link| stretch(network, vec![link])).collect(),
                vec![None; network.link_count()],
            ),
            Unit::Corridors => (corridors(network), vec![None; network.link_count()]),
            Unit::Junctions => (Vec::new(), vec![None; network.junction_count()]),
        };
        for (site, index) in list.iter().zip(0..) {
            for &link in &site.links {
                homes[link as usize] = Some(index);
            }
        }
        let mut sites =
            Self { list, whole_cost: network.links().map(|link| link.length()).sum(), unit, homes };
        for junction in (0..network.junction_count() as u32)
            .filter(|&junction| unit == Unit::Junctions && network.degree(junction) > 2)
        {
            sites.homes[junction as usize] = Some(sites.list.len() as u32);
            let name = streets_at(network, junction, "").join(" / ");
            let links = network.links_at(junction).collect();
            sites.list.push(Site {
                name,
                between: Default::default(),
                links,
                length: 0.0,
                centre: network.position(junction),
            });
            sites.whole_cost = sites.list.len() as f64;
        }
        ensure!(
            !sites.list.is_empty(),
            "this network has no {}",
            if unit == Unit::Corridors { "street names, so no corridors" } else { "junction of three legs" }
        );
        Ok(sites)
    }

    /// The site at one end of a link. Unless junctions are ranked, both ends give the link's own.
    pub fn at_end(&self, network: &Network, link: usize, end: usize) -> Option<usize> {
        self.homes[if self.unit == Unit::Junctions { network.ends(link)[end] as usize } else { link }]
            .map(|site| site as usize)
    }

    /// The end of its link that puts the crash in a site.
    pub fn end_of(&self, network: &Network, crash: &Crash) -> Option<usize> {
        let distances =
            network.link(crash.link as usize).tips().map(|tip| Euclidean.distance(tip, crash.position));
        let is_near = |&end: &usize| self.unit != Unit::Junctions || distances[end] <= JUNCTION_REACH;
        let ends =
            (0..2).filter(is_near).filter(|&end| self.at_end(network, crash.link as usize, end).is_some());
        ends.min_by(|&a, &b| distances[a].total_cmp(&distances[b]))
    }

    /// The weight of the period's crashes at each site, and anywhere.
    pub fn totals(&self, past: Past, period: Period, weight: impl Fn(Casualties) -> f64) -> (Vec<f64>, f64) {
        let mut totals = vec![0.0; self.list.len()];
        let mut all = 0.0;
        let network = past.network();
        for crash in past.all_crashes(period) {
            all += weight(crash.casualties);
            if let Some(site) =
                self.end_of(network, crash).and_then(|end| self.at_end(network, crash.link as usize, end))
            {
                totals[site] += weight(crash.casualties);
            }
        }
        (totals, all)
    }
}

/// In alphabetical order.
fn streets_at<'a>(network: &'a Network, junction: u32, except: &str) -> Vec<&'a str> {
    let names = network.links_at(junction).map(|link| network.link(link as usize).name.as_str());
    let mut names: Vec<&str> = names.filter(|name| !name.is_empty() && *name != except).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// `links` are in order along it.
fn stretch(network: &Network, links: Vec<u32>) -> Site {
    let link = |index: u32| network.link(index as usize);
    let name = link(links[0]).name.clone();
    let centre = link(links[links.len() / 2]).middle();
    let mut junctions: Vec<u32> = links.iter().flat_map(|&link| network.ends(link as usize)).collect();
    if links.len() > 1 {
        let along = axis(network, &links);
        junctions.sort_by(|&a, &b| along(network.position(a)).total_cmp(&along(network.position(b))));
    }
    let cross =
        |junction: &u32| streets_at(network, *junction, &name).first().map(|street| (*street).to_owned());
    let (first, second) = junctions.split_at(junctions.len() / 2);
    let between =
        [first.iter().find_map(cross), second.iter().rev().find_map(cross)].map(Option::unwrap_or_default);
    Site { length: links.iter().map(|&index| link(index).length()).sum(), name, between, links, centre }
}

/// A point's place along the longer side of the links' extent.
fn axis(network: &Network, links: &[u32]) -> impl Fn(Coord) -> f64 + use<> {
    let tips: LineString = links.iter().flat_map(|&link| network.link(link as usize).tips()).collect();
    let is_wide = tips.bounding_rect().is_some_and(|bounds| bounds.width() > bounds.height());
    move |point| if is_wide { point.x } else { point.y }
}

/// Links that share a name and touch, cut into pieces of about equal length.
fn corridors(network: &Network) -> Vec<Site> {
    let name = |link: u32| network.link(link as usize).name.as_str();
    let named = (0..network.link_count() as u32).filter(|&link| !name(link).is_empty());
    let mut joined = UnionFind::new(network.link_count());
    for link in named.clone() {
        let touching =
            network.ends(link as usize).into_iter().flat_map(|junction| network.links_at(junction));
        for other in touching.filter(|&other| name(other) == name(link)) {
            joined.union(link, other);
        }
    }
    let mut streets: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for link in named {
        streets.entry(joined.find_mut(link)).or_default().push(link);
    }
    let mut sites = Vec::new();
    for links in streets.into_values() {
        let along = axis(network, &links);
        let mut places: Vec<(f64, u32)> =
            links.iter().map(|&link| (along(network.link(link as usize).middle()), link)).collect();
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        let total: f64 = links.iter().map(|&link| network.link(link as usize).length()).sum();
        let mut pieces = vec![Vec::new(); (total / CORRIDOR_METRES).round().max(1.0) as usize];
        let mut so_far = 0.0;
        for (_, link) in places {
            let length = network.link(link as usize).length();
            let count = pieces.len();
            pieces[(((so_far + length / 2.0) / total * count as f64) as usize).min(count - 1)].push(link);
            so_far += length;
        }
        sites.extend(
            pieces.into_iter().filter(|links| !links.is_empty()).map(|links| stretch(network, links)),
        );
    }
    sites
}
