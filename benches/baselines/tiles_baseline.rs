//! The 15-puzzle baseline: IDA* with Manhattan distance, specialised by hand, one thread. It moves
//! tiles in place, updates the distance from a table, and never makes a child that is cut off.
//! It expands the same nodes as `neurosketch solve sliding-tile manhattan`.
//!
//!     rustc -O -C target-cpu=native tiles_baseline.rs && ./tiles_baseline < INSTANCE_FILE
//!
//! Prints `cost expanded` per instance.

use std::io::BufRead;

const WIDTH: usize = 4;
const SIZE: usize = WIDTH * WIDTH;

struct Search {
    tiles: [u8; SIZE],
    /// The distance that a tile gains by going from one place to another.
    gains: [[[i8; SIZE]; SIZE]; SIZE],
    /// Where the blank can go from each place, and how many such places there are.
    exits: [([u8; 4], usize); SIZE],
    expanded: u64,
}

fn distance(tile: usize, place: usize) -> i8 {
    ((tile / WIDTH).abs_diff(place / WIDTH) + (tile % WIDTH).abs_diff(place % WIDTH)) as i8
}

fn exits(place: usize) -> ([u8; 4], usize) {
    let (mut exits, mut count) = ([0; 4], 0);
    for next in (0..SIZE).filter(|&next| distance(next, place) == 1) {
        exits[count] = next as u8;
        count += 1;
    }
    (exits, count)
}

impl Search {
    /// The masks spare the bounds checks.
    fn visit(&mut self, blank: usize, last: usize, left: i32, room: i32) -> bool {
        if left == 0 {
            return true;
        }
        self.expanded += 1;
        let (exits, count) = self.exits[blank % SIZE];
        for &next in &exits[..count.min(4)] {
            let next = usize::from(next) % SIZE;
            if next == last {
                continue;
            }
            let tile = self.tiles[next];
            let after = left + i32::from(self.gains[usize::from(tile) % SIZE][next][blank % SIZE]);
            if after < room {
                self.tiles[blank % SIZE] = tile;
                if self.visit(next, blank, after, room - 1) {
                    return true;
                }
                self.tiles[next] = tile;
            }
        }
        false
    }
}

fn main() {
    use std::array::from_fn;
    let gains = from_fn(|tile| from_fn(|from| from_fn(|to| distance(tile, to) - distance(tile, from))));
    for line in std::io::stdin().lock().lines() {
        let tiles: Vec<u8> = line.unwrap().split_whitespace().map(|tile| tile.parse().unwrap()).collect();
        let blank = tiles.iter().position(|&tile| tile == 0).unwrap();
        let placed = (0..SIZE).filter(|&place| place != blank);
        let left: i32 = placed.map(|place| i32::from(distance(tiles[place].into(), place))).sum();
        let mut search = Search { tiles: from_fn(|at| tiles[at]), gains, exits: from_fn(exits), expanded: 0 };
        let cost = (left..).step_by(2).find(|&bound| search.visit(blank, SIZE, left, bound)).unwrap();
        println!("{cost} {}", search.expanded);
    }
}
