//! Junctions as an engineer sees them: a roundabout, a staggered crossing or a crossing of divided roads is one.
//! They depend on the roads alone, so they stay the same as crashes are added.

use std::collections::BTreeMap;

use geo::{Coord, Distance, Euclidean, Rect};
use petgraph::unionfind::UnionFind;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::Site;
use super::roundabouts::roundabouts;
use super::street_names::StreetNames;
use crate::core::dataset::{Crash, Dataset, Network};

/// In metres. Nodes are one junction if a link this short joins them,
const SHORT_LINK: f64 = 40.0;
/// or if they are this close, as on the two sides of a divided road,
const CLOSE: f64 = 25.0;
/// or if the same two streets meet at both, this close.
const SAME_STREETS: f64 = 90.0;
/// A row of close side streets is not one junction, so none grows wider than this, unless its streets are the same.
const WIDEST: f64 = 100.0;
const WIDEST_OF_SAME_STREETS: f64 = 170.0;
const MOST_NAMES: usize = 4;

type Node = GeomWithData<[f64; 2], u32>;

pub struct Junctions {
    pub sites: Vec<Site>,
    pub at_ends: Vec<[Option<u32>; 2]>,
    pub is_inside: Vec<bool>,
    nodes: RTree<Node>,
    site_of_node: Vec<Option<u32>>,
}

/// Nodes that have been joined, with the extent of each group.
struct Groups {
    sets: UnionFind<u32>,
    extents: Vec<Rect>,
}

impl Groups {
    fn join(&mut self, a: u32, b: u32, widest: f64) {
        let [one, other] = [a, b].map(|node| self.extents[self.sets.find_mut(node) as usize]);
        let both = Rect::new(
            Coord { x: one.min().x.min(other.min().x), y: one.min().y.min(other.min().y) },
            Coord { x: one.max().x.max(other.max().x), y: one.max().y.max(other.max().y) },
        );
        // What lies within a large roundabout joins it too.
        let [own, theirs, joined] = [one, other, both].map(|extent| extent.width().hypot(extent.height()));
        if joined <= widest.max(own).max(theirs) {
            self.sets.union(a, b);
            self.extents[self.sets.find_mut(a) as usize] = both;
        }
    }
}

/// With the metres between them and the widest that their junction may be, in the order in which they are joined.
fn pairs_to_join(network: &Network, nodes: &RTree<Node>, names: &StreetNames) -> Vec<(f64, u32, u32, f64)> {
    let mut streets: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
    for node in nodes {
        streets.insert(node.data, names.at(&[node.data]));
    }
    let mut pairs = Vec::new();
    for node in nodes {
        let near = nodes.locate_within_distance(*node.geom(), SAME_STREETS * SAME_STREETS);
        for other in near.filter(|other| other.data > node.data) {
            let metres = Euclidean.distance(Coord::from(*node.geom()), Coord::from(*other.geom()));
            let is_short = |link: u32| {
                network.ends(link as usize).contains(&other.data)
                    && network.link(link as usize).length() <= SHORT_LINK
            };
            let shared =
                streets[&node.data].iter().filter(|name| streets[&other.data].contains(name)).count();
            if shared >= 2 {
                pairs.push((metres, node.data, other.data, WIDEST_OF_SAME_STREETS));
            } else if metres <= CLOSE || network.links_at(node.data).any(is_short) {
                pairs.push((metres, node.data, other.data, WIDEST));
            }
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    pairs
}

fn site(network: &Network, nodes: Vec<u32>, is_roundabout: bool, names: &StreetNames) -> Site {
    let centre =
        nodes.iter().fold(Coord::zero(), |sum, &node| sum + network.position(node)) / nodes.len() as f64;
    let streets = names.at(&nodes);
    let mut name = streets[..streets.len().min(MOST_NAMES)].join(" / ");
    if is_roundabout {
        name += if name.is_empty() { "roundabout" } else { " (roundabout)" };
    }
    if let Some(near) =
        Some(centre).filter(|_| streets.len() < 2).and_then(|centre| names.near(centre, &streets))
    {
        name = if name.is_empty() { near } else { format!("{name}, {near}") };
    }
    let mut links: Vec<u32> = nodes.iter().flat_map(|&node| network.links_at(node)).collect();
    links.sort_unstable();
    links.dedup();
    Site { name, links, nodes, centre, is_roundabout, ..Site::default() }
}

impl Junctions {
    pub fn find(dataset: &Dataset, names: &StreetNames) -> Self {
        let network = &dataset.network;
        let all = 0..network.junction_count() as u32;
        let place = |node: u32| Rect::new(network.position(node), network.position(node));
        let mut groups =
            Groups { sets: UnionFind::new(all.len()), extents: all.clone().map(place).collect() };
        // Where only two named streets meet, the others may lie beyond the network's edge.
        let mut is_junction: Vec<bool> =
            all.clone().map(|node| network.degree(node) > 2 || names.at(&[node]).len() > 1).collect();
        let mut is_on_ring = vec![false; network.link_count()];
        for ring in roundabouts(dataset) {
            let first = network.ends(ring[0] as usize)[0];
            for link in ring {
                is_on_ring[link as usize] = true;
                for node in network.ends(link as usize) {
                    is_junction[node as usize] = true;
                    groups.join(first, node, f64::INFINITY);
                }
            }
        }
        let junctions = all.filter(|&node| is_junction[node as usize]);
        let nodes = RTree::bulk_load(
            junctions.clone().map(|node| Node::new(network.position(node).into(), node)).collect(),
        );
        for (_, a, b, widest) in pairs_to_join(network, &nodes, names) {
            groups.join(a, b, widest);
        }

        let mut members: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for node in junctions {
            members.entry(groups.sets.find_mut(node)).or_default().push(node);
        }
        let mut sites = Vec::new();
        let mut site_of_node = vec![None; network.junction_count()];
        for nodes in members.into_values() {
            for &node in &nodes {
                site_of_node[node as usize] = Some(sites.len() as u32);
            }
            let is_roundabout =
                nodes.iter().flat_map(|&node| network.links_at(node)).any(|link| is_on_ring[link as usize]);
            sites.push(site(network, nodes, is_roundabout, names));
        }
        let links = 0..network.link_count();
        let at_ends: Vec<_> =
            links.clone().map(|link| network.ends(link).map(|node| site_of_node[node as usize])).collect();
        // A longer one only leaves its junction and comes back, as a crescent does.
        let is_inside = |link: usize| {
            let [from, to] = at_ends[link];
            from.is_some() && from == to && (is_on_ring[link] || network.link(link).length() <= SAME_STREETS)
        };
        Self { is_inside: links.map(is_inside).collect(), sites, at_ends, nodes, site_of_node }
    }

    /// The junction that a crash is nearest, and the metres to it. There is at least one.
    pub fn nearest(&self, crash: &Crash) -> (u32, f64) {
        let link = crash.link as usize;
        if let Some(site) = self.at_ends[link][0].filter(|_| self.is_inside[link]) {
            return (site, 0.0);
        }
        let node = self.nodes.nearest_neighbor(crash.position.into()).expect("there is a junction");
        let site = self.site_of_node[node.data as usize].expect("each of these nodes is in a junction");
        (site, Euclidean.distance(Coord::from(*node.geom()), crash.position))
    }
}
