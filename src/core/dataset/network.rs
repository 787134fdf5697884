//! The road network: junctions joined by links.

use geo::{Coord, Euclidean, InterpolatableLine, Length, LineString};
use petgraph::graph::{EdgeIndex, NodeIndex, UnGraph};
use petgraph::visit::EdgeRef;

/// One physical stretch of road between two junctions, whatever its directions.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// In the network's metres, from the first junction to the second.
    pub geometry: LineString,
    pub class: String,
    pub name: String,
    pub source_id: String,
}

impl Default for Link {
    fn default() -> Self {
        Self {
            geometry: LineString::empty(),
            class: String::new(),
            name: String::new(),
            source_id: String::new(),
        }
    }
}

impl Link {
    pub fn middle(&self) -> Coord {
        self.geometry.point_at_ratio_from_start(&Euclidean, 0.5).map_or(self.tips()[0], Coord::from)
    }

    pub fn length(&self) -> f64 {
        Euclidean.length(&self.geometry)
    }

    /// Where it starts and ends.
    pub fn tips(&self) -> [Coord; 2] {
        [self.geometry.0[0], self.geometry.0[self.geometry.0.len() - 1]]
    }
}

/// A link's index is its edge index in the graph.
#[derive(Clone, Debug)]
pub struct Network {
    graph: UnGraph<(), Link>,
    /// The PROJ string of the metre grid.
    pub crs: String,
}

impl Network {
    /// Junctions are numbered from zero, with none skipped.
    pub fn new(links: impl IntoIterator<Item = ([u32; 2], Link)>, crs: String) -> Self {
        let edges = links.into_iter().map(|([from, to], link)| (from, to, link));
        Self { graph: UnGraph::from_edges(edges), crs }
    }

    pub fn link_count(&self) -> usize {
        self.graph.edge_count()
    }

    pub fn junction_count(&self) -> usize {
        self.graph.node_count()
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.graph.edge_weights()
    }

    pub fn link(&self, link: usize) -> &Link {
        &self.graph[EdgeIndex::new(link)]
    }

    pub fn graph(&self) -> &UnGraph<(), Link> {
        &self.graph
    }

    pub fn position(&self, junction: u32) -> Coord {
        let link = self.links_at(junction).next().expect("a junction has a link") as usize;
        self.link(link).tips()[usize::from(self.ends(link)[0] != junction)]
    }

    pub fn ends(&self, link: usize) -> [u32; 2] {
        let (from, to) = self.graph.edge_endpoints(EdgeIndex::new(link)).expect("the link is in the network");
        [from.index() as u32, to.index() as u32]
    }

    /// Each link that touches the junction, once.
    pub fn links_at(&self, junction: u32) -> impl Iterator<Item = u32> {
        self.graph.edges(NodeIndex::new(junction as usize)).map(|edge| edge.id().index() as u32)
    }

    /// The legs of a junction; a loop gives two.
    pub fn degree(&self, junction: u32) -> u32 {
        let edges = self.graph.edges(NodeIndex::new(junction as usize));
        edges.map(|edge| 1 + u32::from(edge.source() == edge.target())).sum()
    }
}
