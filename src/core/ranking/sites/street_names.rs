//! Naming a place by the streets that meet there, or that are near.

use std::collections::HashMap;

use geo::Coord;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::core::dataset::Network;

/// In metres. A street this close to an end is at it, as across a roundabout or past an unnamed slip road.
const AT: f64 = 60.0;
const NEAR: f64 = 400.0;
const MOST_NODES_SEARCHED: usize = 60;

pub struct StreetNames<'a> {
    network: &'a Network,
    /// The length of all that has each name.
    lengths: HashMap<&'a str, f64>,
    named_nodes: RTree<GeomWithData<[f64; 2], u32>>,
}

/// As `A4` or `MD 355`, which says less than a name.
fn is_road_number(name: &str) -> bool {
    name.chars().any(|c| c.is_ascii_digit()) && name.chars().filter(|c| c.is_alphabetic()).count() <= 2
}

impl<'a> StreetNames<'a> {
    pub fn of(network: &'a Network) -> Self {
        let mut lengths: HashMap<&str, f64> = HashMap::new();
        let mut is_named = vec![false; network.junction_count()];
        for (index, link) in network.links().enumerate().filter(|(_, link)| !link.name.is_empty()) {
            *lengths.entry(&link.name).or_default() += link.length();
            for node in network.ends(index) {
                is_named[node as usize] = true;
            }
        }
        let nodes = (0..is_named.len() as u32).filter(|&node| is_named[node as usize]);
        let nodes = nodes.map(|node| GeomWithData::new(network.position(node).into(), node)).collect();
        Self { network, lengths, named_nodes: RTree::bulk_load(nodes) }
    }

    /// Each once, with the longest street first and road numbers last.
    pub fn at(&self, nodes: &[u32]) -> Vec<&'a str> {
        let links = nodes.iter().flat_map(|&node| self.network.links_at(node));
        let mut names: Vec<&str> = links.map(|link| self.network.link(link as usize).name.as_str()).collect();
        names.retain(|name| !name.is_empty());
        names.sort_unstable();
        names.dedup();
        names.sort_by(|a, b| {
            is_road_number(a).cmp(&is_road_number(b)).then(self.lengths[b].total_cmp(&self.lengths[a]))
        });
        names
    }

    /// The nearest street that is none of these, and its distance.
    fn nearest(&self, place: Coord, except: &[&str]) -> Option<(&'a str, f64)> {
        let nodes = self.named_nodes.nearest_neighbor_iter_with_distance_2(place.into());
        for (node, squared) in
            nodes.take(MOST_NODES_SEARCHED).take_while(|(_, squared)| *squared <= NEAR * NEAR)
        {
            if let Some(name) =
                self.at(&[node.data]).into_iter().find(|name| is_other(name, except) && !is_road_number(name))
            {
                return Some((name, squared.sqrt()));
            }
        }
        None
    }

    /// As `near Mill Lane`.
    pub fn near(&self, place: Coord, except: &[&str]) -> Option<String> {
        self.nearest(place, except).map(|(name, _)| format!("near {name}"))
    }

    /// With the street that it names, which may be none.
    fn at_end(&self, node: u32, except: &[&str]) -> (String, &'a str) {
        let here = self.at(&[node]).into_iter().find(|name| is_other(name, except));
        if let Some(name) = here.filter(|name| !is_road_number(name)) {
            return (name.to_owned(), name);
        }
        match (self.nearest(self.network.position(node), except), here) {
            (Some((name, ..=AT)), _) | (_, Some(name)) => (name.to_owned(), name),
            (Some((name, _)), None) => (format!("near {name}"), name),
            (None, None) if self.lengths.is_empty() => (String::new(), ""),
            (None, None) if self.network.degree(node) == 1 => ("the road's end".to_owned(), ""),
            (None, None) => ("no named street".to_owned(), ""),
        }
    }

    /// Of a stretch of the street `own`. The two differ where they can.
    pub fn at_ends(&self, ends: [u32; 2], own: &str) -> [String; 2] {
        let crossing = |node: u32| self.at(&[node]).into_iter().filter(|name| is_other(name, &[own])).count();
        // An end with one street of its own chooses first, so that the other does not take it.
        let first = usize::from(crossing(ends[0]) != 1 && crossing(ends[1]) > 0);
        let mut texts: [String; 2] = Default::default();
        let (text, street) = self.at_end(ends[first], &[own]);
        texts[first] = text;
        let is_crescent = crossing(ends[1 - first]) == 1 && self.at(&[ends[1 - first]]).contains(&street);
        texts[1 - first] = self.at_end(ends[1 - first], &[own, if is_crescent { own } else { street }]).0;
        texts
    }
}

fn is_other(name: &str, except: &[&str]) -> bool {
    !except.iter().any(|own| own.eq_ignore_ascii_case(name))
}
