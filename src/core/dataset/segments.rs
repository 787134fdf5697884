//! A dataset seen as the units that are ranked: links, or two directed twins for each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::{Casualties, Crash, Dataset, Day, Network, Period, Severity};

/// Rarer road classes are merged into one.
const MOST_CLASSES: usize = 32;

/// What is added up for each segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Count,
    /// A fatal crash counts three times, and a serious one twice.
    Severity,
}

impl Target {
    pub fn weight(self, casualties: Casualties) -> u32 {
        match (self, casualties.worst()) {
            (Self::Severity, Some(Severity::Fatal)) => 3,
            (Self::Severity, Some(Severity::Serious)) => 2,
            _ => 1,
        }
    }
}

/// What is forecast for: a link, or one direction of it.
#[derive(Clone, Debug)]
pub struct Segment {
    pub length: f64,
    /// The degrees of its start and end junctions.
    pub degrees: [u32; 2],
    /// Numbers the network's road classes from zero, commonest first.
    pub class: usize,
}

/// The line graph in compressed rows. Segments that share a junction are neighbours, and each is
/// its own. Each row is sorted. The relation is symmetric, so these rows also serve as their own transpose.
#[derive(Clone, Debug)]
pub struct Neighbours {
    pub starts: Vec<u32>,
    pub list: Vec<u32>,
}

impl Neighbours {
    fn new(network: &Network, copies: u32) -> Self {
        let mut starts = vec![0];
        let mut list = Vec::new();
        for link in 0..network.link_count() {
            let touching: BTreeSet<u32> =
                network.ends(link).into_iter().flat_map(|end| network.links_at(end)).collect();
            for _ in 0..copies {
                list.extend(touching.iter().flat_map(|other| other * copies..(other + 1) * copies));
                starts.push(list.len() as u32);
            }
        }
        Self { starts, list }
    }

    pub fn segment_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, segment: usize) -> &[u32] {
        &self.list[self.starts[segment] as usize..self.starts[segment + 1] as usize]
    }
}

/// A dataset as models see it: segments, their neighbours and their crashes.
#[derive(Debug)]
pub struct Segments {
    pub all: Vec<Segment>,
    pub neighbours: Neighbours,
    pub dataset: Dataset,
    pub copies: usize,
    pub classes: Vec<String>,
    /// Each segment's crashes in date order, so that a position is a cumulative count.
    crashes: Vec<Vec<(Day, Casualties)>>,
    permuted: OnceLock<Box<Segments>>,
}

impl Segments {
    /// With `twins`, link `l` becomes segments `2l` and `2l + 1`, and the first takes every crash.
    pub fn new(dataset: Dataset, twins: bool) -> Self {
        let network = &dataset.network;
        let copies = if twins { 2 } else { 1 };
        let classes = commonest_classes(network);
        let mut all = Vec::with_capacity(network.link_count() * copies);
        for (index, link) in network.links().enumerate() {
            let [from, to] = network.ends(index).map(|junction| network.degree(junction));
            let class = classes.iter().position(|class| *class == link.class).unwrap_or(classes.len() - 1);
            let directions = [[from, to], [to, from]].into_iter().take(copies);
            all.extend(directions.map(|degrees| Segment { length: link.length(), degrees, class }));
        }
        let mut crashes = vec![Vec::new(); all.len()];
        for crash in &dataset.crashes {
            crashes[crash.link as usize * copies].push((crash.day, crash.casualties));
        }
        let neighbours = Neighbours::new(network, copies as u32);
        Self { all, neighbours, dataset, copies, classes, crashes, permuted: OnceLock::new() }
    }

    /// The same segments, with every day's crashes moved to links at random.
    pub fn permuted(&self) -> &Self {
        self.permuted.get_or_init(|| Box::new(Self::new(self.dataset.permuted(), self.copies > 1)))
    }

    pub fn crashes(&self, segment: usize, period: Period) -> &[(Day, Casualties)] {
        within(&self.crashes[segment], period, |(day, _)| *day)
    }

    pub fn all_crashes(&self, period: Period) -> &[Crash] {
        within(&self.dataset.crashes, period, |crash| crash.day)
    }
}

fn commonest_classes(network: &Network) -> Vec<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for link in network.links() {
        *counts.entry(&link.class).or_default() += 1;
    }
    let mut classes = Vec::from_iter(counts);
    classes.sort_by_key(|&(_, count)| Reverse(count));
    let rest = (classes.len() > MOST_CLASSES).then_some("(rare)");
    classes.into_iter().map(|(class, _)| class).take(MOST_CLASSES).chain(rest).map(str::to_owned).collect()
}

fn within<T>(sorted: &[T], period: Period, day: impl Fn(&T) -> Day) -> &[T] {
    let so_far = &sorted[..sorted.partition_point(|item| day(item) <= period.last)];
    &so_far[so_far.partition_point(|item| day(item) < period.first)..]
}

#[cfg(test)]
mod tests {
    use super::super::fixtures;
    use super::*;

    #[test]
    fn loops_and_parallel_links_are_neighbours_once() {
        let dataset = fixtures::dataset(&[[0, 1], [1, 0], [1, 1], [2, 3]], &[]);
        let segments = Segments::new(dataset, false);
        assert_eq!(segments.neighbours.of(2), [0, 1, 2]);
        assert_eq!(segments.neighbours.of(3), [3]);
        assert_eq!(segments.all[0].degrees, [2, 4]);
    }

    #[test]
    fn the_first_twin_takes_every_crash() {
        let dataset = fixtures::dataset(&[[0, 1], [1, 2]], &[(5, 1), (9, 1)]);
        let segments = Segments::new(dataset, true);
        let counts: Vec<_> = (0..4).map(|s| segments.crashes(s, Period::starting(Day(5), 5)).len()).collect();
        assert_eq!(counts, [0, 0, 2, 0]);
        assert_eq!(segments.neighbours.of(1), [0, 1, 2, 3]);
        assert_eq!((segments.all[0].degrees, segments.all[1].degrees), ([1, 2], [2, 1]));
    }
}
