//! The places that are ranked: links, junctions or corridors.

mod corridors;
mod divided_roads;
mod ids;
mod junctions;
mod radius;
mod roundabouts;
mod street_names;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use geo::Coord;
use rayon::prelude::*;

pub use self::ids::SiteIds;
use self::junctions::Junctions;
use self::street_names::StreetNames;
use super::{RankOptions, Unit};
use crate::core::dataset::{Crash, Dataset, Link, Network, Period};

/// A link, junction or corridor that can be ranked.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub name: String,
    /// The streets at its ends. A junction has none.
    pub between: [String; 2],
    /// A junction's are those within it and those that meet it.
    pub links: Vec<u32>,
    /// The network's nodes that make a junction, or those at the ends of a stretch.
    pub nodes: Vec<u32>,
    /// In metres, with the two sides of a divided corridor counted once. It is zero for a junction.
    pub length: f64,
    pub centre: Coord,
    pub is_roundabout: bool,
}

/// All of a network's sites of one unit, and the crashes at each.
pub struct Sites {
    pub unit: Unit,
    pub list: Vec<Site>,
    /// The network's length, or its number of junctions.
    pub whole_cost: f64,
    /// In metres, for junctions: a crash this close to one of its nodes is the junction's.
    pub radius: Option<f64>,
    /// The site of each of the dataset's crashes.
    pub homes: Vec<Option<u32>>,
    /// For each link, the site at each end. Only junctions can differ.
    pub at_ends: Vec<[Option<u32>; 2]>,
    /// Whether each link lies wholly in one site.
    pub is_inside: Vec<bool>,
}

impl Site {
    fn stretch(network: &Network, links: Vec<u32>, ends: [u32; 2], length: f64, names: &StreetNames) -> Self {
        let middle = network.link(links[links.len() / 2] as usize);
        let between = names.at_ends(ends, &middle.name);
        Self {
            name: middle.name.clone(),
            between,
            centre: middle.middle(),
            links,
            nodes: ends.into(),
            length,
            ..Self::default()
        }
    }
}

impl Sites {
    pub fn new(dataset: &Dataset, options: &RankOptions) -> Result<Self> {
        let network = &dataset.network;
        let names = StreetNames::of(network);
        let (list, whole_cost) = match options.unit {
            Unit::Junctions => return Self::of_junctions(dataset, options, &names),
            Unit::Corridors => corridors::corridors(network, options.corridor_length, &names),
            Unit::Links => {
                let site = |link: usize| {
                    Site::stretch(
                        network,
                        vec![link as u32],
                        network.ends(link),
                        network.link(link).length(),
                        &names,
                    )
                };
                (
                    (0..network.link_count()).into_par_iter().map(site).collect(),
                    network.links().map(Link::length).sum(),
                )
            }
        };
        ensure!(!list.is_empty(), "this network has no street names, so no corridors");
        let mut at_ends = vec![[None; 2]; network.link_count()];
        for (site, index) in list.iter().zip(0..) {
            for &link in &site.links {
                at_ends[link as usize] = [Some(index); 2];
            }
        }
        Ok(Self {
            unit: options.unit,
            list,
            whole_cost,
            radius: None,
            homes: dataset.crashes.iter().map(|crash| at_ends[crash.link as usize][0]).collect(),
            is_inside: at_ends.iter().map(|ends| ends[0].is_some()).collect(),
            at_ends,
        })
    }

    fn of_junctions(dataset: &Dataset, options: &RankOptions, names: &StreetNames) -> Result<Self> {
        let junctions = Junctions::find(dataset, names);
        ensure!(!junctions.sites.is_empty(), "this network has no junctions");
        let nearest: Vec<(u32, f64)> =
            dataset.crashes.par_iter().map(|crash| junctions.nearest(crash)).collect();
        let radius = options.junction_radius.unwrap_or_else(|| radius::suited_to(dataset, &nearest));
        Ok(Self {
            unit: Unit::Junctions,
            whole_cost: junctions.sites.len() as f64,
            radius: Some(radius),
            homes: nearest.into_iter().map(|(site, metres)| (metres <= radius).then_some(site)).collect(),
            at_ends: junctions.at_ends,
            is_inside: junctions.is_inside,
            list: junctions.sites,
        })
    }

    /// What choosing a site uses up.
    pub fn cost(&self, site: usize) -> f64 {
        if self.unit == Unit::Junctions { 1.0 } else { self.list[site].length }
    }

    /// Those of the period, each with its site.
    pub fn crashes<'a>(
        &'a self,
        dataset: &'a Dataset,
        period: Period,
    ) -> impl Iterator<Item = (&'a Crash, Option<usize>)> {
        let first = dataset.crashes.partition_point(|crash| crash.day < period.first);
        let all = dataset.crashes[first..].iter().zip(&self.homes[first..]);
        all.take_while(move |(crash, _)| crash.day <= period.last)
            .map(|(crash, home)| (crash, home.map(|site| site as usize)))
    }

    /// The weight of the period's crashes at each site, and of all that a list of such sites could hold.
    pub fn totals(&self, dataset: &Dataset, period: Period, weight: impl Fn(&Crash) -> f64) -> Totals {
        let mut totals = Totals { by_site: vec![0.0; self.list.len()], all: 0.0 };
        for (crash, site) in self.crashes(dataset, period) {
            if let Some(site) = site {
                totals.by_site[site] += weight(crash);
            }
            if site.is_some() || self.unit != Unit::Junctions {
                totals.all += weight(crash);
            }
        }
        totals
    }
}

pub struct Totals {
    pub by_site: Vec<f64>,
    /// For junctions, those at any junction. Otherwise those on any road.
    pub all: f64,
}
