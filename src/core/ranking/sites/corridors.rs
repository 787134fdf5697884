//! Named streets, cut into pieces of about one length. Links that run side by side stay in one piece.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use geo::{Distance, Euclidean};
use petgraph::algo::dijkstra;
use petgraph::graphmap::UnGraphMap;
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::Site;
use super::divided_roads::Sides;
use super::street_names::StreetNames;
use crate::core::dataset::{Link, Network};

/// In metres. A street goes on across a gap this wide, such as a square or a roundabout.
const WIDEST_GAP: f64 = 60.0;
/// Links that are side by side for this many metres, or for half of one of them, cannot be parted.
const LEAST_OVERLAP: f64 = 25.0;
/// These two are shares of the length asked for. Sides whose ends never line up must be parted somewhere.
const LONGEST_BUNDLE: f64 = 2.5;
const SHORTEST_PIECE: f64 = 0.3;

/// Links that cannot be parted, each known by one of them, with the metres between the middles of those that meet.
struct Bundles {
    links: BTreeMap<usize, Vec<usize>>,
    /// By the place of the link that it is known by.
    lengths: Vec<f64>,
    graph: UnGraphMap<usize, f64>,
}

/// The pairs of a street's links that touch, or that face each other across a gap.
fn meetings(network: &Network, links: &[u32]) -> Vec<(usize, usize)> {
    let mut at_nodes: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for (place, &link) in links.iter().enumerate() {
        for node in network.ends(link as usize) {
            at_nodes.entry(node).or_default().push(place);
        }
    }
    let point = |(&node, places): (&u32, &Vec<usize>)| {
        GeomWithData::new(<[f64; 2]>::from(network.position(node)), places[0])
    };
    let nodes = RTree::bulk_load(at_nodes.iter().map(point).collect());
    let mut pairs = Vec::new();
    for (&node, places) in &at_nodes {
        for (index, &place) in places.iter().enumerate() {
            pairs.extend(places[..index].iter().map(|&other| (place, other)));
        }
        if let [loose_end] = places[..] {
            let near = nodes.locate_within_distance(network.position(node).into(), WIDEST_GAP * WIDEST_GAP);
            pairs.extend(near.map(|other| (loose_end, other.data)));
        }
    }
    pairs
}

impl Bundles {
    fn of(network: &Network, street: &[u32], length: f64) -> Self {
        let links: Vec<&Link> = street.iter().map(|&link| network.link(link as usize)).collect();
        let Sides { counted: mut lengths, beside } = Sides::of(&links);
        let mut overlaps: Vec<((usize, usize), f64)> = beside.into_iter().collect();
        overlaps.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut sets = UnionFind::new(links.len());
        for &((a, b), metres) in &overlaps {
            let [one, other] = [a, b].map(|place| sets.find_mut(place));
            let both = lengths[one] + lengths[other];
            let least = LEAST_OVERLAP.min(links[a].length().min(links[b].length()) / 2.0);
            if metres >= least
                && both <= (LONGEST_BUNDLE * length).max(lengths[one].max(lengths[other]))
                && sets.union(a, b)
            {
                lengths[sets.find_mut(a)] = both;
            }
        }
        let mut bundles = Self { links: BTreeMap::new(), lengths, graph: UnGraphMap::new() };
        for place in 0..links.len() {
            bundles.links.entry(bundles.graph.add_node(sets.find_mut(place))).or_default().push(place);
        }
        for (a, b) in meetings(network, street).into_iter().chain(overlaps.into_iter().map(|(pair, _)| pair))
        {
            let [one, other] = [a, b].map(|place| sets.find_mut(place));
            if one != other {
                bundles.graph.add_edge(one, other, (bundles.lengths[one] + bundles.lengths[other]) / 2.0);
            }
        }
        bundles
    }

    /// Those that are joined to `start`, in order from one end of their street.
    fn along_street(&self, start: usize) -> Vec<usize> {
        let by_distance = |from: usize| {
            let mut all: Vec<(usize, f64)> =
                dijkstra(&self.graph, from, None, |(.., metres)| *metres).into_iter().collect();
            all.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
            Vec::from_iter(all.into_iter().map(|(bundle, _)| bundle))
        };
        by_distance(by_distance(start).pop().unwrap_or(start))
    }

    /// Each piece grows along the street from the first bundle that is left, so it is never in two parts.
    fn cut(&self, order: &[usize], length: f64) -> Vec<Vec<usize>> {
        let total: f64 = order.iter().map(|&bundle| self.lengths[bundle]).sum();
        let each = total / (total / length).round().max(1.0);
        let places: BTreeMap<usize, usize> = order.iter().copied().zip(0..).collect();
        let mut piece_of: BTreeMap<usize, usize> = BTreeMap::new();
        let mut pieces: Vec<Vec<usize>> = Vec::new();
        for first in 0..order.len() {
            let mut piece = Vec::new();
            let mut metres = 0.0;
            let mut frontier = BinaryHeap::from([Reverse(first)]);
            while let Some(Reverse(place)) = frontier.pop() {
                let bundle = order[place];
                if piece_of.contains_key(&bundle) {
                    continue;
                }
                if metres + self.lengths[bundle] / 2.0 > each + 1.0 && !piece.is_empty() {
                    break;
                }
                metres += self.lengths[bundle];
                piece_of.insert(bundle, pieces.len());
                piece.push(bundle);
                frontier.extend(self.graph.neighbors(bundle).map(|next| Reverse(places[&next])));
            }
            let neighbours = piece.iter().flat_map(|&bundle| self.graph.neighbors(bundle));
            let earlier = neighbours
                .filter_map(|next| piece_of.get(&next).copied())
                .filter(|&other| other < pieces.len())
                .max();
            match earlier.filter(|_| metres < SHORTEST_PIECE * each) {
                Some(earlier) => {
                    piece_of.extend(piece.iter().map(|&bundle| (bundle, earlier)));
                    pieces[earlier].extend(piece);
                }
                None if piece.is_empty() => {}
                None => pieces.push(piece),
            }
        }
        pieces
    }
}

/// The two nodes that are about furthest apart, with the more westerly first.
fn ends(network: &Network, links: &[u32]) -> [u32; 2] {
    let nodes: BTreeSet<u32> = links.iter().flat_map(|&link| network.ends(link as usize)).collect();
    let furthest_from = |from: u32| {
        let metres = |&node: &u32| Euclidean.distance(network.position(node), network.position(from));
        nodes.iter().copied().max_by(|a, b| metres(a).total_cmp(&metres(b))).unwrap_or(from)
    };
    let one = furthest_from(network.ends(links[0] as usize)[0]);
    let other = furthest_from(one);
    if network.position(one).x <= network.position(other).x { [one, other] } else { [other, one] }
}

fn pieces_of_street(network: &Network, street: &[u32], length: f64, names: &StreetNames) -> Vec<Site> {
    let bundles = Bundles::of(network, street, length);
    let mut left: BTreeSet<usize> = bundles.links.keys().copied().collect();
    let mut sites = Vec::new();
    while let Some(start) = left.pop_first() {
        let order = bundles.along_street(start);
        for bundle in &order {
            left.remove(bundle);
        }
        for piece in bundles.cut(&order, length) {
            let links: Vec<u32> =
                piece.iter().flat_map(|bundle| &bundles.links[bundle]).map(|&place| street[place]).collect();
            let metres = piece.iter().map(|&bundle| bundles.lengths[bundle]).sum();
            sites.push(Site::stretch(network, links.clone(), ends(network, &links), metres, names));
        }
    }
    sites
}

/// With the length of the whole network, in which a divided street counts once.
pub fn corridors(network: &Network, length: f64, names: &StreetNames) -> (Vec<Site>, f64) {
    let mut streets: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    for (link, index) in network.links().zip(0..) {
        streets.entry(link.name.to_lowercase()).or_default().push(index);
    }
    let unnamed = streets.remove("").unwrap_or_default();
    let sites: Vec<Site> = streets
        .par_iter()
        .flat_map_iter(|(_, street)| pieces_of_street(network, street, length, names))
        .collect();
    let lengths = unnamed.iter().map(|&link| network.link(link as usize).length());
    let whole = sites.iter().map(|site| site.length).chain(lengths).sum();
    (sites, whole)
}
