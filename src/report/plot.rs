//! Plots of lines, steps and points, with their uncertainty and a legend.

use itertools::Itertools;
use maud::{Markup, html};

use super::axis::{Axis, Scale};
use super::figure::{Figure, Frame, INK, WIDTH};

const FRAME: Frame = Frame { left: 66.0, top: 30.0, right: WIDTH - 16.0, bottom: 280.0 };

/// Okabe and Ito's colours, which stay apart for colour-blind readers, with purple for their yellow.
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", INK];
/// Dashes and markers keep series apart in grey print too.
const DASHES: [&str; 5] = ["none", "7 3", "2 2.5", "9 3 2 3", "4 5"];
const MARKERS: [&str; 5] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5 4.5 8h-9z",
    "m0-5 5 5-5 5-5-5z",
    "m0 5 4.5-8h-9z",
];

const LEGEND_ROW: f64 = 18.0;
/// A generous mean width of a character in the legend.
const LETTER_WIDTH: f64 = 6.9;

pub(crate) struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

pub(crate) struct Series {
    pub name: String,
    pub look: Look,
    pub shape: Shape,
    pub points: Vec<Point>,
}

/// Numbers of a colour, and of a dash and marker. Both wrap round.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    pub colour: usize,
    pub pattern: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Each y holds until the next x. Ranges of y are a band.
    Steps,
    /// Markers joined by a line. Ranges are bars.
    Line,
    /// Markers alone. Ranges are bars.
    Markers,
    /// A line across the plot at the first point's x.
    Upright,
}

/// Each coordinate is the low end of its range, its value and the high end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub x: [f64; 3],
    pub y: [f64; 3],
    /// Whether its marker is only an outline, to warn the reader.
    pub is_hollow: bool,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x: [x; 3], y: [y; 3], is_hollow: false }
    }
}

impl Look {
    /// The first 40 all differ.
    pub fn nth(number: usize) -> Self {
        Self { colour: number, pattern: number }
    }
}

impl Plot {
    pub fn draw(&self, name: &str) -> Figure {
        let Frame { left, top, right, bottom } = FRAME;
        let shown = self.series.iter().filter(|series| !series.points.is_empty()).collect_vec();
        let xs = shown.iter().flat_map(|series| &series.points).flat_map(|point| point.x);
        let ys = shown.iter().filter(|series| series.shape != Shape::Upright);
        let ys = ys.flat_map(|series| &series.points).flat_map(|point| point.y);
        let (x, y) = (self.x.fit(xs, [left, right]), self.y.fit(ys, [bottom, top]));
        let (x_ticks, y_ticks) = (x.ticks(), y.ticks());
        let grid = x_ticks.iter().map(|(x, _)| format!("M{x} {top}V{bottom}"));
        let grid = grid.chain(y_ticks.iter().map(|(y, _)| format!("M{left} {y}H{right}")));
        let (legend, end) = legend(&shown, bottom + 58.0);
        let body = html! {
            path d=(grid.collect::<String>()) stroke="#e6e9ec" {}
            (FRAME.axes([&self.x.title, &self.y.title], [&x_ticks, &y_ticks]))
            // The first series matters most, so it lies on top.
            @for series in shown.iter().rev() { (series.draw(&x, &y)) }
            (legend)
        };
        Figure::new(name, &self.title, end, body)
    }
}

/// The legend in as many columns as fit, and where it ends.
fn legend(shown: &[&Series], top: f64) -> (Markup, f64) {
    let longest = shown.iter().map(|series| series.name.chars().count()).max().unwrap_or(0);
    let column_width = 42.0 + LETTER_WIDTH * longest as f64;
    let most_columns = ((WIDTH - 20.0) / column_width).max(1.0) as usize;
    let rows = shown.len().div_ceil(most_columns).max(1);
    let left = (WIDTH - column_width * shown.len().div_ceil(rows) as f64).max(0.0) / 2.0 + 8.0;
    let markup = html! {
        @for (at, series) in shown.iter().enumerate() {
            @let x = (left + (at / rows) as f64 * column_width).round();
            @let y = top + (at % rows) as f64 * LEGEND_ROW;
            @if series.shape != Shape::Markers { (series.line(&format!("M{x} {y}h26"))) }
            @if series.has_markers() { (series.marker(&Point::at(x + 13.0, y))) }
            text x=(x + 31.0) y=(y + 4.5) { (series.name) }
        }
    };
    (markup, top + rows as f64 * LEGEND_ROW)
}

impl Series {
    fn colour(&self) -> &'static str {
        COLOURS[self.look.colour % COLOURS.len()]
    }

    fn has_markers(&self) -> bool {
        matches!(self.shape, Shape::Line | Shape::Markers)
    }

    fn draw(&self, x: &Scale, y: &Scale) -> Markup {
        let place = |point: &Point| Point {
            x: point.x.map(|value| x.place(value)),
            y: point.y.map(|value| y.place(value)),
            ..*point
        };
        let points = self.points.iter().map(place).collect_vec();
        let trace = |level: usize| points.iter().map(move |point| (point.x[1], point.y[level]));
        let bar = |Point { x, y, .. }: &Point| {
            format!("M{} {}H{}M{} {}V{}", x[0], y[1], x[2], x[1], y[0], y[2])
        };
        html! {
            g {
                title { (self.name) }
                @match self.shape {
                    Shape::Steps => {
                        @if points.iter().any(|point| point.y[0] != point.y[2]) {
                            @let outline = steps(trace(0)).into_iter()
                                .chain(steps(trace(2)).into_iter().rev());
                            path d=(path(outline)) fill=(self.colour()) opacity="0.15" {}
                        }
                        (self.line(&path(steps(trace(1)))))
                    }
                    Shape::Line => (self.line(&path(trace(1)))),
                    Shape::Markers => {}
                    Shape::Upright => {
                        (self.line(&path([FRAME.top, FRAME.bottom].map(|y| (points[0].x[1], y)))))
                    }
                }
                @if self.has_markers() {
                    path d=(points.iter().map(bar).join("")) stroke=(self.colour()) {}
                    @for point in &points { (self.marker(point)) }
                }
            }
        }
    }

    fn line(&self, path: &str) -> Markup {
        html! {
            path d=(path) fill="none" stroke=(self.colour()) stroke-width="1.8"
                stroke-linejoin="round" stroke-dasharray=(DASHES[self.look.pattern % DASHES.len()]) {}
        }
    }

    fn marker(&self, &Point { x, y, is_hollow }: &Point) -> Markup {
        let path = format!("M{} {}{}", x[1], y[1], MARKERS[self.look.pattern % MARKERS.len()]);
        let fill = if is_hollow { "#fff" } else { self.colour() };
        html! { path d=(path) fill=(fill) stroke=(self.colour()) {} }
    }
}

/// The corners of a staircase, less those too close to the last to be seen.
fn steps(places: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let mut corners: Vec<(f64, f64)> = Vec::new();
    for (place, next) in places.map(Some).chain([None]).tuple_windows() {
        let Some((x, y)) = place else { break };
        match corners.last() {
            None => corners.push((x, y)),
            Some(&(_, held)) if next.is_none() || (y - held).abs() >= 1.0 => {
                corners.extend([(x, held), (x, y)]);
            }
            Some(_) => {}
        }
    }
    corners
}

fn path(places: impl IntoIterator<Item = (f64, f64)>) -> String {
    format!("M{}", places.into_iter().dedup().map(|(x, y)| format!("{x} {y}")).join(" "))
}
