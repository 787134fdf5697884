//! A dataset seen as the units that are ranked: links, or two directed twins for each.

use std::collections::BTreeSet;

use super::{Casualties, Coverage, Dataset, Day, Network, Past, Period, Recorded};

#[derive(Clone, Debug)]
pub struct Segment {
    pub length: f64,
    /// The degrees of its start and end junctions.
    pub degrees: [u32; 2],
    /// Numbers the network's road classes from zero, in alphabetical order.
    pub class: usize,
}

/// The line graph in compressed rows. Segments that share a junction are neighbours, and each is
/// its own. The relation is symmetric, so these rows also serve as their own transpose.
#[derive(Clone, Debug)]
pub struct Neighbours {
    pub starts: Vec<u32>,
    pub list: Vec<u32>,
}

impl Neighbours {
    fn new(network: &Network, copies: u32) -> Self {
        let (mut starts, mut list) = (vec![0], Vec::new());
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

#[derive(Debug)]
pub struct Segments {
    pub all: Vec<Segment>,
    pub neighbours: Neighbours,
    pub coverage: Coverage,
    pub recorded: Recorded,
    /// Each segment's crashes in date order, so that a position is a cumulative count.
    crashes: Vec<Vec<(Day, Casualties)>>,
}

impl Segments {
    /// With `twins`, link `l` becomes segments `2l` and `2l + 1`, and the first takes every crash.
    pub fn new(dataset: &Dataset, twins: bool) -> Self {
        let network = &dataset.network;
        let copies = 1 + usize::from(twins);
        let classes: BTreeSet<&str> = network.links().map(|link| link.class.as_str()).collect();
        let classes = Vec::from_iter(classes);
        let mut all = Vec::with_capacity(network.link_count() * copies);
        for (index, link) in network.links().enumerate() {
            let [from, to] = network.ends(index).map(|junction| network.degree(junction));
            let class = classes.partition_point(|class| *class < link.class.as_str());
            let directions = [[from, to], [to, from]].into_iter().take(copies);
            all.extend(directions.map(|degrees| Segment { length: link.length(), degrees, class }));
        }
        let mut crashes = vec![Vec::new(); all.len()];
        for crash in &dataset.crashes {
            crashes[crash.link as usize * copies].push((crash.day, crash.casualties));
        }
        Self {
            all,
            neighbours: Neighbours::new(network, copies as u32),
            coverage: dataset.coverage.clone(),
            recorded: dataset.recorded,
            crashes,
        }
    }

    pub fn crashes(&self, segment: usize, period: Period) -> &[(Day, Casualties)] {
        let crashes = &self.crashes[segment];
        let so_far = &crashes[..crashes.partition_point(|(day, _)| *day <= period.last)];
        &so_far[so_far.partition_point(|(day, _)| *day < period.first)..]
    }

    /// What was known on the morning of `cutoff`.
    pub fn before(&self, cutoff: Day) -> Past<'_> {
        Past::new(self, cutoff)
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures;
    use super::*;

    #[test]
    fn loops_and_parallel_links_are_neighbours_once() {
        let dataset = fixtures::dataset(&[[0, 1], [1, 0], [1, 1], [2, 3]], &[]);
        let segments = Segments::new(&dataset, false);
        assert_eq!(segments.neighbours.of(2), [0, 1, 2]);
        assert_eq!(segments.neighbours.of(3), [3]);
        assert_eq!(segments.all[0].degrees, [2, 4]);
    }

    #[test]
    fn the_first_twin_takes_every_crash() {
        let dataset = fixtures::dataset(&[[0, 1], [1, 2]], &[(5, 1), (9, 1)]);
        let segments = Segments::new(&dataset, true);
        let counts: Vec<_> = (0..4).map(|s| segments.crashes(s, Period::starting(Day(5), 5)).len()).collect();
        assert_eq!(counts, [0, 0, 2, 0]);
        assert_eq!(segments.neighbours.of(1), [0, 1, 2, 3]);
        assert_eq!((segments.all[0].degrees, segments.all[1].degrees), ([1, 2], [2, 1]));
    }
}
