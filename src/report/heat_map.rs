//! Heat maps of a function of two inputs.

use itertools::Itertools;
use maud::html;

use super::figure::{Figure, Frame, snap};
use super::text::rounded;

const FRAME: Frame = Frame { left: 66.0, top: 30.0, right: 376.0, bottom: 340.0 };
const MOST_TICKS: usize = 14;
const KEY_SHADES: u8 = 31;

/// Five evenly spaced colours of viridis (van der Walt and Smith), whose lightness rises evenly.
const RAMP: [[f64; 3]; 5] = [
    [68.0, 1.0, 84.0],
    [59.0, 82.0, 139.0],
    [33.0, 145.0, 140.0],
    [94.0, 201.0, 98.0],
    [253.0, 231.0, 37.0],
];

pub(crate) struct HeatMap<'a> {
    pub title: &'a str,
    /// The names of the two inputs.
    pub inputs: [&'a str; 2],
    /// Each point with its value. Any other place stays blank.
    pub cells: Vec<([f64; 2], f64)>,
}

impl HeatMap<'_> {
    pub fn draw(&self, name: &str) -> Figure {
        let Frame { left, top, right, bottom } = FRAME;
        let [columns, rows] = [0, 1].map(|input| {
            let values = self.cells.iter().map(|(point, _)| point[input]);
            values.sorted_by(f64::total_cmp).dedup().collect_vec()
        });
        let width = (right - left) / columns.len() as f64;
        let height = (bottom - top) / rows.len() as f64;
        let rank = |values: &[f64], value: f64| values.partition_point(|&less| less < value) as f64;
        let x = |value: f64| left + rank(&columns, value) * width;
        let y = |value: f64| bottom - (rank(&rows, value) + 1.0) * height;
        let x_ticks = ticks(&columns, |value| x(value) + width / 2.0);
        let y_ticks = ticks(&rows, |value| y(value) + height / 2.0);
        let values = self.cells.iter().map(|&(_, value)| value);
        let (low, high) = values.minmax().into_option().unwrap_or_default();
        let shade = (bottom - top) / f64::from(KEY_SHADES);
        let body = html! {
            g shape-rendering="crispEdges" {
                @for &([first, second], value) in &self.cells {
                    rect x=(snap(x(first))) y=(snap(y(second)))
                        width=(snap(width + 0.1)) height=(snap(height + 0.1))
                        fill=(colour(if high > low { (value - low) / (high - low) } else { 0.5 })) {
                        title { (plain(first)) ", " (plain(second)) ": " (plain(value)) }
                    }
                }
                @for step in (0..KEY_SHADES).map(f64::from) {
                    rect x=(right + 12.0) y=(bottom - (step + 1.0) * shade) width="14" height=(shade)
                        fill=(colour(step / f64::from(KEY_SHADES - 1))) {}
                }
            }
            text x=(right + 31.0) y=(top + 10.0) { (plain(high)) }
            text x=(right + 31.0) y=(bottom) { (plain(low)) }
            (FRAME.axes(self.inputs, [&x_ticks, &y_ticks]))
        };
        Figure::new(name, self.title, bottom + 46.0, body)
    }
}

fn ticks(values: &[f64], place: impl Fn(f64) -> f64) -> Vec<(f64, String)> {
    let chosen = values.iter().step_by(values.len().div_ceil(MOST_TICKS).max(1));
    chosen.map(|&value| (snap(place(value)), plain(value))).collect()
}

fn plain(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e6 { value.to_string() } else { rounded(value) }
}

/// The colour this share of the way along the ramp.
fn colour(share: f64) -> String {
    let place = share * (RAMP.len() - 1) as f64;
    let below = (place as usize).min(RAMP.len() - 2);
    let mix = |(from, to): (&f64, &f64)| from + (to - from) * (place - below as f64);
    let channels = RAMP[below].iter().zip(&RAMP[below + 1]).map(mix);
    format!("#{}", channels.map(|channel| format!("{:02x}", channel.round() as u8)).join(""))
}
