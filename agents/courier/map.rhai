// What the courier has seen of the warehouse, and routes through it.
// A place is a cell's number, y * SIDE + x, on a sheet that is larger than any warehouse.

const SIDE = 40;
const UNKNOWN = 0;
const FREE = 1;
const WALL = 2;
const WAYS = [-SIDE, SIDE, -1, 1];
const DIRECTIONS = ["north", "south", "west", "east"];
const GLYPHS = #{ base: "B", clerk: "C", parcel: "P", guard: "G" };

// Routes keep further than this from the guard.
const BERTH = 3;
const FLIGHT_STEPS = 9;

// The route runs backwards, so that its next place is its last.
let map = #{ cells: [], things: #{}, here: 0, route: [], purpose: "", width: 0, height: 0 };
map.cells.pad(SIDE * SIDE, UNKNOWN);

fn distance(a, b) {
    abs(a % SIDE - b % SIDE) + abs(a / SIDE - b / SIDE)
}

fn look(here, cells) {
    this.here = here[1] * SIDE + here[0];
    if !this.route.is_empty() && this.route[-1] == this.here {
        this.route.pop();
    }
    for cell in cells {
        let place = cell[1] * SIDE + cell[0];
        if this.cells[place] == UNKNOWN {
            this.cells[place] = if cell[2] { WALL } else { FREE };
            this.width = max(this.width, cell[0] + 1);
            this.height = max(this.height, cell[1] + 1);
        }
    }
    // The guard moves, so where it was is of no use.
    this.forget("guard");
}

fn mark(thing, place) {
    this.things[`${thing}`] = place[1] * SIDE + place[0];
}

fn forget(thing) {
    this.things.remove(`${thing}`);
}

// Breadth first from here. Plans the way to `goal`, or, if that is (), to the edge of the unknown.
// Leaves the route empty where there is no way.
fn search(goal) {
    let guard = this.things.get("guard");
    let came_from = [];
    came_from.pad(SIDE * SIDE, -1);
    came_from[this.here] = this.here;
    let queue = [this.here];
    this.route = [];
    let next = 0;
    while next < queue.len() {
        let place = queue[next];
        next += 1;
        for way in WAYS {
            let cell = this.cells[place + way];
            if place == goal || goal == () && cell == UNKNOWN {
                return this.trace_back(came_from, place);
            }
            if cell == FREE && came_from[place + way] < 0 && (guard == () || distance(place + way, guard) > BERTH) {
                came_from[place + way] = place;
                queue.push(place + way);
            }
        }
    }
}

fn trace_back(came_from, end) {
    let place = end;
    while place != this.here {
        this.route.push(place);
        place = came_from[place];
    }
}

// Whether the route must be planned anew for this purpose.
fn turn_to(purpose) {
    let is_stale = purpose != this.purpose || this.route.is_empty() || "guard" in this.things;
    this.purpose = purpose;
    is_stale
}

fn is_frontier(place) {
    for way in WAYS {
        if this.cells[place + way] == UNKNOWN {
            return true;
        }
    }
    false
}

fn explore() {
    if this.turn_to("explore") || !this.is_frontier(this.route[0]) {
        this.search(());
    }
}

fn head_for(thing) {
    if this.turn_to(`${thing}`) {
        this.search(this.things[`${thing}`]);
        // It may have been seen across a shelf, with the way round still unknown.
        if this.route.is_empty() && "guard" !in this.things {
            this.explore();
        }
    }
}

fn stroll() {
    let place = this.here + WAYS[rand(0..4)];
    this.purpose = "stroll";
    this.route = if this.cells[place] == FREE { [place] } else { [] };
}

// Heads for the place furthest from the guard, among those that the courier gets to well before it.
fn flee() {
    let guard = this.things.guard;
    let came_from = [];
    came_from.pad(SIDE * SIDE, -1);
    let best = this.here;
    let ring = [this.here];
    for steps in 1..=FLIGHT_STEPS {
        let next_ring = [];
        for place in ring {
            for way in WAYS {
                let next = place + way;
                if this.cells[next] == FREE && came_from[next] < 0 && distance(next, guard) > (steps + 1) / 2 {
                    came_from[next] = place;
                    next_ring.push(next);
                    if distance(next, guard) > distance(best, guard) {
                        best = next;
                    }
                }
            }
        }
        ring = next_ring;
    }
    this.purpose = "flee";
    this.route = [];
    this.trace_back(came_from, best);
}

fn next_direction() {
    if this.route.is_empty() { "nowhere" } else { DIRECTIONS[WAYS.index_of(this.route[-1] - this.here)] }
}

// A glyph for each cell, a string for each row.
fn picture() {
    let glyphs = this.cells.map(|cell| [" ", ".", "#"][cell]);
    for place in this.route {
        glyphs[place] = "*";
    }
    for name in this.things.keys() {
        glyphs[this.things[name]] = GLYPHS[name];
    }
    glyphs[this.here] = "@";
    let rows = [];
    for y in 0..this.height {
        rows.push(glyphs.extract(y * SIDE, this.width).reduce(|row, glyph| row + glyph, ""));
    }
    rows
}
