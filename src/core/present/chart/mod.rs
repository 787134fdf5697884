//! What a chart shows. The terminal, the report and the figures for print all draw from this.

mod figure;
mod rendering;
mod ruler;

pub use self::figure::svg;
pub use self::rendering::{pdf, png};
pub use self::ruler::{Ruler, round_number};
use super::ArmLabel;
use crate::core::stats::{Interval, range};

/// A chart has no more lines than this, so that no two look alike.
pub const COLOURS: usize = 8;
/// In a chart with a row for each name.
pub const MOST_ROWS: usize = 40;

/// Values are as they are shown, so percent and not fractions.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// A level to compare with, on the axis of the values.
    pub rule: Option<Rule>,
    /// The place in its output of the table that says the same.
    pub table: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Unset, they follow the values.
    pub ends: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default)]
pub enum Scale {
    #[default]
    Linear,
    /// It is linear if any value is not above zero, or they are all close.
    Log,
    Counts,
    /// The values are the numbers of days.
    Days,
    /// The values are places in this list.
    Names(Vec<ArmLabel>),
}

#[derive(Clone, Debug, Default)]
pub struct Series {
    /// It is in the legend if it has one.
    pub label: Option<ArmLabel>,
    /// Its arm's place in the run, which gives it the same colour in every chart.
    pub place: usize,
    pub mark: Mark,
    pub points: Vec<Point>,
    /// Drawn over the others.
    pub is_foremost: bool,
    /// The best epoch.
    pub best: Option<Point>,
    /// Where on the x axis a loss stopped being finite.
    pub breaks: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mark {
    #[default]
    Line,
    Dots,
    /// One seed each, beside the dot that is their mean.
    SmallDots,
    /// From zero, along a row.
    Bars,
    /// From zero, up or down.
    Stems,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// On the axis of the values: a band about a line, or an interval about a dot.
    pub spread: Option<Interval>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub label: String,
    pub value: f64,
}

impl Axis {
    pub fn new(label: impl ToString, scale: Scale) -> Self {
        Self { label: label.to_string(), scale, ends: None }
    }
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, spread: None }
    }
}

impl Chart {
    /// The names, if it has a row for each. Its values are then along the x axis.
    pub fn rows(&self) -> Option<&[ArmLabel]> {
        match &self.y.scale {
            Scale::Names(names) => Some(names),
            _ => None,
        }
    }

    /// Each series' colour. It is that of its place, unless a series of an earlier place has it.
    pub fn colours(&self) -> Vec<usize> {
        let mut places: Vec<usize> = self.series.iter().map(|series| series.place).collect();
        places.sort_unstable();
        places.dedup();
        let mut given: Vec<usize> = Vec::new();
        for place in &places {
            let mut choices = (*place..place + COLOURS).map(|choice| choice % COLOURS);
            given.push(choices.find(|choice| !given.contains(choice)).unwrap_or(place % COLOURS));
        }
        self.series.iter().map(|one| given[places.partition_point(|&place| place < one.place)]).collect()
    }

    /// With their colours, in the order in which they are drawn.
    pub fn layers(&self) -> Vec<(&Series, usize)> {
        let mut layers: Vec<_> = self.series.iter().zip(self.colours()).collect();
        layers.sort_by_key(|(series, _)| series.is_foremost);
        layers
    }

    /// For the x axis and the y axis, with at most so many ticks.
    pub fn rulers(&self, [across, up]: [usize; 2]) -> [Ruler; 2] {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let value = |point: &Point| if self.rows().is_some() { point.x } else { point.y };
        let spreads = points().filter_map(|point| point.spread).flat_map(|spread| [spread.low, spread.high]);
        let values = range(points().map(value).chain(spreads).chain(self.rule.iter().map(|rule| rule.value)));
        match self.rows() {
            Some(_) => [Ruler::new(&self.x, values, across), Ruler::new(&self.y, None, up)],
            None => [
                Ruler::new(&self.x, range(points().map(|point| point.x)), across),
                Ruler::new(&self.y, values, up),
            ],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arm_keeps_its_colour_unless_another_on_the_chart_has_it() {
        let series = [9, 0, 5, 1, 5].map(|place| Series { place, ..Series::default() }).to_vec();
        assert_eq!(Chart { series, ..Chart::default() }.colours(), [2, 0, 5, 1, 5]);
    }
}
