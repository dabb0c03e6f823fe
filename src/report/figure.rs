//! What plots and heat maps share: the canvas, its title and the labels of its axes.

use maud::{Markup, PreEscaped, html};

use super::text::{printable, shortened};

pub(super) const WIDTH: f64 = 460.0;
pub(super) const INK: &str = "#1b1f24";

/// An SVG image that stands alone, and the name of its file.
pub(crate) struct Figure {
    pub name: String,
    pub svg: Markup,
}

/// The rectangle that holds the data.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

/// A coordinate, as precisely as anyone can see it.
pub(super) fn snap(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

impl Figure {
    pub(super) fn new(name: &str, title: &str, height: f64, body: Markup) -> Self {
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) }
                width=(WIDTH) height=(height) role="img" aria-label=(title)
                font-family="Helvetica, Arial, sans-serif" font-size="13" fill=(INK) {
                rect width=(WIDTH) height=(height) fill="#fff" {}
                text x=(WIDTH / 2.0) y="18" text-anchor="middle" font-size="14" font-weight="bold" {
                    (shortened(title, 56))
                }
                (body)
            }
        };
        Self { name: name.to_owned(), svg: PreEscaped(printable(&svg.0)) }
    }
}

impl Frame {
    /// The border, and the axes' titles and ticks. A tick is its coordinate and its label.
    pub fn axes(self, titles: [&str; 2], ticks: [&[(f64, String)]; 2]) -> Markup {
        let Self { left, top, right, bottom } = self;
        let turned = format!("translate({} {}) rotate(-90)", left - 50.0, (top + bottom) / 2.0);
        html! {
            rect x=(left) y=(top) width=(right - left) height=(bottom - top)
                fill="none" stroke="#8c959f" {}
            g text-anchor="middle" {
                @for (x, label) in ticks[0] { text x=(x) y=(bottom + 17.0) { (label) } }
                text x=((left + right) / 2.0) y=(bottom + 36.0) { (shortened(titles[0], 56)) }
                text transform=(turned) { (shortened(titles[1], 40)) }
            }
            g text-anchor="end" {
                @for (y, label) in ticks[1] { text x=(left - 6.0) y=(snap(y + 4.5)) { (label) } }
            }
        }
    }
}
