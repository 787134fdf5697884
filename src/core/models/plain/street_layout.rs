//! What a link's place in the street network says of it, with no crashes and in any town.

use geo::{Distance, Euclidean};
use petgraph::algo::dijkstra;
use petgraph::graph::NodeIndex;
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;
use rayon::prelude::*;

use crate::core::dataset::Network;
use crate::core::models::graph_bayes::Surroundings;
use crate::core::stats::average_ranks;

pub const LAYOUT_COLUMNS: usize = 7 + TIERS.len();
/// OpenStreetMap's, which many other files borrow. A class that has none of these words is in no tier.
const TIERS: [&[&str]; 6] = [
    &["motorway", "trunk", "freeway", "interstate"],
    &["primary", "principal"],
    &["secondary", "minor arterial"],
    &["tertiary", "collector"],
    &["residential", "living", "local"],
    &["_link", "ramp"],
];
const USUAL_LINK_METRES: f64 = 70.0;
const USUAL_STREET_METRES: f64 = 600.0;
/// The junctions that routes are traced from, times all the junctions. It bounds the work in a large network.
const ROUTES: usize = 4_000_000;

/// Each column is of about unit size.
pub fn layout_columns(network: &Network, around: &Surroundings) -> Vec<Vec<f64>> {
    let links = network.link_count();
    let each = |value: &dyn Fn(usize) -> f64| (0..links).map(value).collect::<Vec<f64>>();
    let length = |link: usize| around.lengths[link].max(1.0);

    let mut streets = UnionFind::<usize>::new(links);
    for (end, next) in around.onward.iter().enumerate() {
        if let Some(next) = next {
            streets.union(end / 2, *next as usize / 2);
        }
    }
    let streets = streets.into_labeling();
    let mut street_metres = vec![0.0; links];
    for link in 0..links {
        street_metres[streets[link]] += length(link);
    }
    let through = average_ranks(&through_traffic(network, &around.lengths));

    let mut columns = vec![
        each(&|link| (length(link) / USUAL_LINK_METRES).ln()),
        each(&|link| {
            let [start, end] = network.link(link).tips();
            2.0 * (1.0 - Euclidean.distance(start, end) / length(link)).max(0.0).sqrt()
        }),
        each(&|link| (street_metres[streets[link]] / USUAL_STREET_METRES).ln() / 2.0),
        each(&|link| 2.0 * through[link] / links as f64 - 1.0),
        each(&|link| 2.0 * (through[link] / links as f64).powi(4)),
        each(&|link| f64::from(network.link(link).name.is_empty())),
        each(&|link| around.onward[2 * link..][..2].iter().flatten().count() as f64 - 1.0),
    ];
    let classes: Vec<String> = network.links().map(|link| link.class.to_lowercase()).collect();
    for words in TIERS {
        columns.push(each(&|link| f64::from(words.iter().any(|word| classes[link].contains(word)))));
    }
    columns
}

/// How much each link is used by the shortest routes from a sample of the junctions.
fn through_traffic(network: &Network, lengths: &[f64]) -> Vec<f64> {
    let junctions = network.junction_count();
    let origins = (ROUTES / junctions).clamp(16, 128).min(junctions);
    let add = |mut totals: Vec<u64>, origin: usize| {
        add_routes(network, lengths, NodeIndex::new(origin * junctions / origins), &mut totals);
        totals
    };
    // Whole numbers, so that the order of the threads changes nothing.
    let totals = (0..origins).into_par_iter().fold(|| vec![0; lengths.len()], add);
    let totals = totals.reduce_with(|one, other| one.into_iter().zip(other).map(|(a, b)| a + b).collect());
    totals.unwrap_or_default().into_iter().map(|total| total as f64).collect()
}

/// Each link gains the square root of the routes that it carries, or those beside an origin would stand out.
fn add_routes(network: &Network, lengths: &[f64], origin: NodeIndex, totals: &mut [u64]) {
    let graph = network.graph();
    let mut distances = vec![f64::INFINITY; graph.node_count()];
    let mut furthest_first = Vec::new();
    for (junction, metres) in dijkstra(graph, origin, None, |edge| lengths[edge.id().index()]) {
        distances[junction.index()] = metres;
        furthest_first.push(junction);
    }
    furthest_first
        .sort_unstable_by(|a, b| distances[b.index()].total_cmp(&distances[a.index()]).then(a.cmp(b)));
    let mut routes = vec![1u64; graph.node_count()];
    for junction in furthest_first {
        let here = junction.index();
        let nearer = graph.edges(junction).filter(|edge| distances[edge.target().index()] < distances[here]);
        let by_way_of =
            nearer.map(|edge| (distances[edge.target().index()] + lengths[edge.id().index()], edge));
        if let Some((_, edge)) = by_way_of.min_by(|a, b| a.0.total_cmp(&b.0)) {
            routes[edge.target().index()] += routes[here];
            totals[edge.id().index()] += (256 * routes[here]).isqrt();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::dataset::fixtures;

    #[test]
    fn a_bridge_between_two_districts_carries_the_most() {
        let ends = [[0, 1], [0, 2], [0, 3], [0, 4], [4, 5], [4, 6], [4, 7], [8, 9]];
        let through = through_traffic(&fixtures::dataset(&ends, &[]).network, &[1.0; 8]);
        assert!((0..8).all(|link| link == 3 || through[link] < through[3]), "{through:?}");
        assert!(through[0] == through[6] && through[7] < through[0], "{through:?}");
    }
}
