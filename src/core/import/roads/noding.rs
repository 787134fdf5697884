//! Lines that have no junction ids become links: cut where they meet, and with each stretch kept once.
//! Lines that cross with no shared vertex, as at a bridge, do not meet.

use std::collections::HashMap;

use geo::{Euclidean, Length, LineString, Vector2DOps};
use rayon::prelude::*;

use super::lines::Line;
use super::topology::{Vertex, centimetres};

/// In degrees. Where two streets end in a sharper turn than this, they make a corner.
const SHARPEST_BEND: f64 = 60.0;

/// Also returns the number of wanted lines that lay wholly along others.
pub fn cut(mut lines: Vec<Line>) -> (Vec<Line>, usize) {
    lines.par_iter_mut().for_each(|line| line.geometry.0.dedup_by_key(|point| centimetres(point)));
    // Of two lines along one stretch the first keeps it, so a line with a name goes first.
    lines.par_sort_by_key(|line| (!line.is_wanted, line.attributes.name.is_empty()));
    let mut steps: Vec<([Vertex; 2], u32, u32)> = Vec::new();
    for (line, number) in lines.iter().zip(0..) {
        for (step, index) in line.geometry.lines().zip(0..) {
            let [start, end] = [step.start, step.end].map(|point| centimetres(&point));
            steps.push(([start.min(end), start.max(end)], number, index));
        }
    }
    steps.par_sort_unstable();
    let mut repeated: Vec<(u32, u32)> =
        steps.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[1].1, pair[1].2)).collect();
    repeated.par_sort_unstable();
    steps.dedup_by_key(|step| step.0);
    let mut vertices: Vec<Vertex> = steps.into_iter().flat_map(|step| step.0).collect();
    vertices.par_sort_unstable();
    let junctions: Vec<Vertex> =
        vertices.chunk_by(|a, b| a == b).filter(|legs| legs.len() > 2).map(|legs| legs[0]).collect();
    drop(vertices);

    let wanted = lines.iter().filter(|line| line.is_wanted).count();
    lines.truncate(wanted);
    let cut_line = |(number, line): (usize, Line)| {
        let points = &line.geometry.0;
        let is_repeated = |index: usize| repeated.binary_search(&(number as u32, index as u32)).is_ok();
        let mut pieces = Vec::new();
        let mut start = 0;
        for end in 1..points.len() {
            if is_repeated(end - 1) {
                start = end;
            } else if end + 1 == points.len()
                || is_repeated(end)
                || junctions.binary_search(&centimetres(&points[end])).is_ok()
            {
                pieces.push(LineString(points[start..=end].to_vec()));
                start = end;
            }
        }
        let copies = std::iter::repeat_n(line.attributes, pieces.len());
        copies.zip(pieces).map(|(attributes, geometry)| Line { geometry, attributes, ..line }).collect()
    };
    let pieces: Vec<Vec<Line>> = lines.into_par_iter().enumerate().map(cut_line).collect();
    let absorbed = pieces.iter().filter(|pieces| pieces.is_empty()).count();
    (join_ways(pieces.into_iter().flatten().collect(), &junctions), absorbed)
}

/// Joins OSM ways that meet where there is no junction. The longest gives the link its attributes.
fn join_ways(lines: Vec<Line>, junctions: &[Vertex]) -> Vec<Line> {
    let (ways, mut joined): (Vec<Line>, Vec<Line>) = lines.into_iter().partition(|line| line.is_way);
    let mut ways_at: HashMap<Vertex, Vec<usize>> = HashMap::new();
    for (index, way) in ways.iter().enumerate() {
        for end in way
            .ends()
            .map(|end| centimetres(&end))
            .into_iter()
            .filter(|end| junctions.binary_search(end).is_err())
        {
            ways_at.entry(end).or_default().push(index);
        }
    }
    let mut waiting: Vec<Option<Line>> = ways.into_iter().map(Some).collect();
    for index in 0..waiting.len() {
        let Some(mut link) = waiting[index].take() else { continue };
        let mut longest = Euclidean.length(&link.geometry);
        // It grows from one end, is turned round, and grows from the other.
        for _ in 0..2 {
            loop {
                let end = centimetres(&link.ends()[1]);
                let mut others = ways_at.get(&end).into_iter().flatten();
                let Some(&other) = others.find(|&&other| waiting[other].is_some()) else { break };
                let is_next = |next: &mut Line| {
                    if centimetres(&next.ends()[0]) != end {
                        next.geometry.0.reverse();
                    }
                    carries_on(&link, next)
                };
                let Some(next) = waiting[other].take_if(is_next) else { break };
                link.geometry.0.extend(&next.geometry.0[1..]);
                let is_bridge = link.attributes.is_bridge.max(next.attributes.is_bridge);
                let length = Euclidean.length(&next.geometry);
                if length > longest {
                    (longest, link.attributes) = (length, next.attributes);
                }
                link.attributes.is_bridge = is_bridge;
            }
            link.geometry.0.reverse();
        }
        joined.push(link);
    }
    joined
}

/// Whether `next`, which starts at the end of `link`, is more of the same road.
fn carries_on(link: &Line, next: &Line) -> bool {
    let name = &link.attributes.name;
    if !name.is_empty() && *name == next.attributes.name {
        return true;
    }
    let (Some(arriving), Some(leaving)) = (link.geometry.lines().last(), next.geometry.lines().next()) else {
        return false;
    };
    let (arriving, leaving) = (arriving.delta(), leaving.delta());
    let turn = arriving.wedge_product(leaving).atan2(arriving.dot_product(leaving));
    turn.to_degrees().abs() <= SHARPEST_BEND
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lengths of the links, from the shortest, and the lines that were absorbed.
    fn lengths(is_way: bool, lines: &[&[(i32, i32)]]) -> (Vec<f64>, usize) {
        let line = |points: &&[(i32, i32)]| Line {
            geometry: points.iter().map(|&(x, y)| (f64::from(x), f64::from(y))).collect(),
            attributes: Default::default(),
            is_way,
            is_wanted: true,
        };
        let (links, absorbed) = cut(lines.iter().map(line).collect());
        let mut lengths: Vec<f64> = links.iter().map(|link| Euclidean.length(&link.geometry)).collect();
        lengths.sort_by(f64::total_cmp);
        (lengths, absorbed)
    }

    #[test]
    fn streets_are_cut_at_a_shared_vertex_and_not_at_a_bridge() {
        let street: &[_] = &[(0, 0), (1, 0), (3, 0)];
        assert_eq!(lengths(false, &[street, &[(1, -4), (1, 0), (1, 5)]]).0, [1.0, 2.0, 4.0, 5.0]);
        assert_eq!(lengths(false, &[street, &[(2, -4), (2, 5)]]).0, [3.0, 9.0]);
    }

    #[test]
    fn a_stretch_that_two_lines_share_counts_once() {
        let street: &[_] = &[(0, 0), (1, 0), (3, 0), (7, 0)];
        assert_eq!(lengths(false, &[street, &[(3, 0), (1, 0)]]), (vec![7.0], 1));
        assert_eq!(
            lengths(false, &[street, &[(1, 5), (1, 0), (3, 0), (3, 6)]]),
            (vec![1.0, 2.0, 4.0, 5.0, 6.0], 0)
        );
    }

    #[test]
    fn ways_are_joined_where_there_is_no_junction_and_no_corner() {
        let pieces: [&[_]; 3] = [&[(1, 0), (3, 0)], &[(1, 0), (0, 0)], &[(7, 0), (3, 0)]];
        assert_eq!([lengths(true, &pieces).0, lengths(false, &pieces).0], [vec![7.0], vec![1.0, 2.0, 4.0]]);
        assert_eq!(lengths(true, &[&[(0, 0), (3, 0), (3, 4)], &[(3, 4), (0, 0)]]).0, [5.0, 7.0]);
        let ring: [&[_]; 2] = [&[(1, 0), (3, 0), (3, 4), (1, 4)], &[(1, 4), (0, 4), (0, 0), (1, 0)]];
        assert_eq!(lengths(true, &ring).0, [14.0]);
    }
}
