// Where the agent reckons it is, counted from where it started, and what its view means.

// By MiniGrid's numbers for objects, and for directions.
const KINDS = ["unknown", "free", "wall", "free", "door", "key", "ball", "box", "goal", "lava"];
const HEADINGS = [[1, 0], [0, 1], [-1, 0], [0, -1]];
const OPEN = 0;

let x = 0;
let y = 0;
let facing = 0;
// view[column][row] is [object, colour, state]. The agent is in the middle of the last row, and looks up.
let view = [];

fn kind_of(cell) {
    let kind = KINDS[cell[0]];
    term(if kind == "door" && cell[2] == OPEN { "doorway" } else { kind })
}

// The agent's own cell shows what it holds.
fn carried() {
    kind_of(view[view.len() / 2][-1])
}

fn cells_in_view() {
    let heading = HEADINGS[facing];
    let size = view.len();
    let cells = [];
    for column in 0..size {
        for row in 0..size {
            let right = column - size / 2;
            let ahead = size - 1 - row;
            if view[column][row][0] != 0 && (right != 0 || ahead != 0) {
                cells.push(#{
                    x: x + ahead * heading[0] - right * heading[1],
                    y: y + ahead * heading[1] + right * heading[0],
                    kind: kind_of(view[column][row]),
                });
            }
        }
    }
    cells
}

fn faces(next_x, next_y) {
    HEADINGS[facing] == [next_x - x, next_y - y]
}

fn turn_to(next_x, next_y) {
    if HEADINGS[(facing + 1) % 4] == [next_x - x, next_y - y] { "right" } else { "left" }
}

// The agent walks only onto cells that it has seen to be clear, so a move never fails.
fn reckon(action) {
    if action == "forward" {
        x += HEADINGS[facing][0];
        y += HEADINGS[facing][1];
    }
}
