// A square is a number: row * size + column.
const OPPOSITE = #{ U: "D", D: "U", L: "R", R: "L" };

let size = 0;
let doors = [];      // for each square, the ways out of it
let here = 0;
let goal = 0;
let visited = [];
let trail = [];      // the ways that lead from the start to here
let route = "";      // every step, those back too
let promising = [];  // of the ways to a new square, those that end nearest to the goal

fn beyond(square, way) {
    switch way { "U" => square - size, "D" => square + size, "L" => square - 1, "R" => square + 1 }
}

fn ways_within(square) {
    let is_inside = #{ U: square >= size, D: square < size * (size - 1), L: square % size > 0, R: square % size < size - 1 };
    is_inside.keys().filter(|way| is_inside[way])
}

fn distance_to_goal(square) { abs(square / size - goal / size) + abs(square % size - goal % size) }

fn open_door(square, way) {
    doors[square].push(way);
    doors[beyond(square, way)].push(OPPOSITE[way]);
}

// Digs a tree that reaches every square, and then a few more doors, which make loops.
fn build(squares_a_side) {
    size = squares_a_side;
    doors.pad(size * size, []);
    visited.pad(size * size, false);
    let tunnel = [0];
    while !tunnel.is_empty() {
        let square = tunnel[-1];
        let ways = ways_within(square).filter(|way| doors[beyond(square, way)].is_empty());
        if ways.is_empty() { tunnel.pop(); continue; }
        let way = sample(ways);
        open_door(square, way);
        tunnel.push(beyond(square, way));
    }
    for extra in 0..size / 2 {
        let square = rand(0..size * size);
        let walls = ways_within(square).filter(|way| way !in doors[square]);
        if !walls.is_empty() { open_door(square, sample(walls)); }
    }
    goal = size * size - 1;
    arrive();
}

fn arrive() {
    visited[here] = true;
    let ways = doors[here].filter(|way| !visited[beyond(here, way)]);
    let nearer = ways.filter(|way| distance_to_goal(beyond(here, way)) < distance_to_goal(here));
    promising = if nearer.is_empty() { ways } else { nearer };
}

fn walk(way) {
    if way !in doors[here] { throw `walked ${way} into a wall`; }
    here = beyond(here, way);
    route += way;
    arrive();
}

fn advance(way) { trail.push(way); walk(way); }

fn retreat() { walk(OPPOSITE[trail.pop()]); }

fn picture() {
    let text = "#";
    for column in 0..size { text += "##"; }
    for row in 0..size {
        let middle = "\n#";
        let below = "\n#";
        for square in row * size..(row + 1) * size {
            middle += if square == goal { "G" } else if square == here { "S" } else { " " };
            middle += if "R" in doors[square] { " " } else { "#" };
            below += if "D" in doors[square] { " #" } else { "##" };
        }
        text += middle + below;
    }
    text
}
