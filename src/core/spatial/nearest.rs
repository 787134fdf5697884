//! The line nearest to a point.

use std::ops::ControlFlow;

use geo::{Coord, LineString};
use rstar::primitives::{GeomWithData, Line};
use rstar::{AABB, PointDistance, RTree};

/// Lines whose distances differ by less than this many metres are equally near.
const TIE: f64 = 1e-6;
const FIRST_REACH: f64 = 25.0;

/// Finds the line nearest to a point.
pub struct LineIndex(RTree<GeomWithData<Line<[f64; 2]>, u32>>);

/// The line that a point is nearest to.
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

    /// `None` beyond `reach`. Among equally near lines, as beyond a junction, the first wins.
    pub fn nearest(&self, point: Coord, reach: f64) -> Option<Nearest> {
        // Most crashes lie within metres of a link, where a small search settles it.
        [reach.min(FIRST_REACH), reach].into_iter().find_map(|reach| {
            let mut best: Option<Nearest> = None;
            let area = AABB::from_corners(
                [point.x - reach - TIE, point.y - reach - TIE],
                [point.x + reach + TIE, point.y + reach + TIE],
            );
            let _ = self.0.locate_in_envelope_intersecting_int(area, |piece| {
                let line = piece.data;
                let distance = piece.distance_2(&point.into()).sqrt();
                let is_better = |best: Nearest| {
                    distance < best.distance - TIE || distance <= best.distance + TIE && line < best.line
                };
                if best.is_none_or(is_better) {
                    best = Some(Nearest { line, distance });
                }
                ControlFlow::<()>::Continue(())
            });
            best.filter(|best| best.distance <= reach)
        })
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
        assert_eq!(index.nearest((6.0, 2.0).into(), 50.0), Some(Nearest { line: 1, distance: 2.0 }));
        assert_eq!(index.nearest((-3.0, -4.0).into(), 50.0), Some(Nearest { line: 0, distance: 5.0 }));
    }
}
