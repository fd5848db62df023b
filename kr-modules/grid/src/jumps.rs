//! Jump point search (Harabor and Grastien), in its form that cuts no corners. Of equal ways it follows
//! those that go diagonally first, which turn only at the corner of an obstacle.

use crate::geometry::{CORNERS, Point, Rectangle, SIDES, point};

/// Without bounds, a short way across a wide plain would scan the whole plain.
const STRIDES_IN_A_JUMP: usize = 8;
const LONGEST_DIAGONAL_JUMP: usize = 16;

/// The cells in a block. A stride looks at as many, of which the first is where it stands.
const BLOCK: i32 = 32;
const IS_FILLED: u64 = 1 << 63;

pub struct Jumps<F> {
    window: Rectangle,
    goal: Point,
    is_open: F,
    /// The window's rows and its columns, in blocks with a bit for each open cell, filled on first use.
    blocks: [Vec<u64>; 2],
}

impl<F: Fn(Point) -> bool> Jumps<F> {
    pub fn new(window: Rectangle, goal: Point, is_open: F) -> Jumps<F> {
        let (width, height) = (window.width(), window.height());
        let blocks = |lanes: usize, length: usize| vec![0; lanes * length.div_ceil(BLOCK as usize)];
        Jumps { window, goal, is_open, blocks: [blocks(height, width), blocks(width, height)] }
    }

    /// Gives `land` each cell at which a best way that came to `cell` from `parent` may turn next.
    pub fn from(&mut self, cell: Point, parent: Point, mut land: impl FnMut(Point)) {
        let heading = parent.direction_to(cell);
        let mut leap =
            |jumps: &mut Self, direction| jumps.jump(cell, direction).into_iter().for_each(&mut land);
        if cell == parent {
            SIDES.into_iter().chain(CORNERS).for_each(|direction| leap(self, direction));
        } else if heading.is_diagonal() {
            for direction in [point(heading.x, 0), point(0, heading.y), heading] {
                leap(self, direction);
            }
        } else {
            leap(self, heading);
            for side in beside(heading) {
                if self.is_open(cell + side) && !self.is_open(cell + side - heading) {
                    leap(self, side);
                    leap(self, side + heading);
                }
            }
        }
    }

    fn is_open(&self, cell: Point) -> bool {
        self.window.contains(cell) && (self.is_open)(cell)
    }

    fn jump(&mut self, mut cell: Point, direction: Point) -> Option<Point> {
        if !direction.is_diagonal() {
            return self.jump_straight(cell, direction);
        }
        let parts = [point(direction.x, 0), point(0, direction.y)];
        for _ in 0..LONGEST_DIAGONAL_JUMP {
            if !(self.is_open(cell + direction) && parts.iter().all(|&part| self.is_open(cell + part))) {
                return None;
            }
            cell = cell + direction;
            if cell == self.goal || parts.iter().any(|&part| self.jump_straight(cell, part).is_some()) {
                break;
            }
        }
        Some(cell)
    }

    fn jump_straight(&mut self, mut cell: Point, direction: Point) -> Option<Point> {
        let moved = |cell: Point, moves: i32| cell + point(direction.x * moves, direction.y * moves);
        for _ in 0..STRIDES_IN_A_JUMP {
            let closed = !self.ahead(cell, direction);
            let mut stops = closed;
            for side in beside(direction) {
                let open = self.ahead(cell + side, direction);
                stops |= open & !(open << 1);
            }
            let to_goal = (self.goal.x - cell.x) * direction.x + (self.goal.y - cell.y) * direction.y;
            if (1..BLOCK).contains(&to_goal) && moved(cell, to_goal) == self.goal {
                stops |= 1 << to_goal;
            }
            if stops > 1 {
                let moves = (stops & !1).trailing_zeros();
                return (closed >> moves & 1 == 0).then(|| moved(cell, moves as i32));
            }
            cell = moved(cell, BLOCK - 1);
        }
        Some(cell)
    }

    /// Bit n says whether the cell n moves on from `cell` is open.
    #[inline]
    fn ahead(&mut self, cell: Point, direction: Point) -> u32 {
        let (is_column, is_backwards) = (direction.x == 0, direction.x + direction.y < 0);
        let Point { x, y } = cell - self.window.least;
        let (lane, along) = if is_column { (x, y) } else { (y, x) };
        let first = if is_backwards { along - (BLOCK - 1) } else { along };
        let index = first.div_euclid(BLOCK);
        let [low, high] = [index, index + 1].map(|index| u64::from(self.block(is_column, lane, index)));
        let bits = ((high << BLOCK | low) >> first.rem_euclid(BLOCK)) as u32;
        if is_backwards { bits.reverse_bits() } else { bits }
    }

    #[inline]
    fn block(&mut self, is_column: bool, lane: i32, index: i32) -> u32 {
        let (width, height) = (self.window.width(), self.window.height());
        let (lanes, length) = if is_column { (width, height) } else { (height, width) };
        let per_lane = length.div_ceil(BLOCK as usize);
        if !(0..lanes as i32).contains(&lane) || !(0..per_lane as i32).contains(&index) {
            return 0;
        }
        let block = &mut self.blocks[usize::from(is_column)][lane as usize * per_lane + index as usize];
        if *block == 0 {
            let first = index * BLOCK;
            *block = (first..(first + BLOCK).min(length as i32)).fold(IS_FILLED, |bits, along| {
                let offset = if is_column { point(lane, along) } else { point(along, lane) };
                bits | u64::from((self.is_open)(self.window.least + offset)) << (along - first)
            });
        }
        *block as u32
    }
}

fn beside(direction: Point) -> [Point; 2] {
    [point(direction.y, direction.x), point(-direction.y, -direction.x)]
}
