//! The line nearest to a point.

use geo::{Coord, LineString};
use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

/// Lines whose distances differ by less than this many metres are equally near.
const TIE: f64 = 1e-6;

pub struct LineIndex(RTree<GeomWithData<Line<[f64; 2]>, u32>>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    pub line: u32,
    pub distance: f64,
}

impl LineIndex {
    pub fn new<'a>(lines: impl Iterator<Item = &'a LineString>) -> Self {
        let pieces = lines.zip(0..).flat_map(|(line, index)| {
            let pieces = line.lines().filter(|piece| piece.start != piece.end);
            pieces.map(move |piece| GeomWithData::new(Line::new(piece.start.into(), piece.end.into()), index))
        });
        Self(RTree::bulk_load(pieces.collect()))
    }

    /// Among equally near lines, as beyond a junction, the first wins.
    pub fn nearest(&self, point: Coord) -> Option<Nearest> {
        let (piece, squared) = self.0.nearest_neighbor_with_distance_2(point.into())?;
        let distance = squared.sqrt();
        let tied = self.0.locate_within_distance(point.into(), (distance + TIE).powi(2));
        let line = tied.map(|other| other.data).fold(piece.data, u32::min);
        Some(Nearest { line, distance })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_nearest_line_and_settles_ties_by_order() {
        let lines: [LineString; 2] =
            [vec![(0.0, 0.0), (0.0, 10.0)].into(), vec![(0.0, 0.0), (10.0, 0.0)].into()];
        let index = LineIndex::new(lines.iter());
        assert_eq!(index.nearest((6.0, 2.0).into()), Some(Nearest { line: 1, distance: 2.0 }));
        assert_eq!(index.nearest((-3.0, -4.0).into()), Some(Nearest { line: 0, distance: 5.0 }));
    }
}
