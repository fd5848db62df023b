// Geometry and the game's clock. Every decision is in the rules.

const DEGREE = 0.017453292519943295;
// A player who lets go of the keys slides on for as far as it runs in this many seconds.
const SLIDE = 0.14;

let now = 0.0;
let timers = #{ echo: 0.0, calm: 0.0, patience: 0.0, leg: 0.0, progress: 0.0, struggle: 0.0, settle: 0.0 };
// When it entered this map.
let began = 0.0;
// The seconds from the last step to this, and their recent mean.
let elapsed = 0.0;
let pace = 0.0;

let x = 0;
let y = 0;
let z = 0;
// How far it has come since the last step, and how far it would slide.
let moved = 0.0;
let slide_x = 0.0;
let slide_y = 0.0;

let aim = [0, 0, 0];
// Where it last made progress.
let mark_x = 0;
let mark_y = 0;

fn ahead(yaw, distance, rise) {
    [int(x + distance * cos(yaw * DEGREE)), int(y + distance * sin(yaw * DEGREE)), z + rise]
}

fn yaw_to(place) { atan((place[1] - y).to_float(), (place[0] - x).to_float()) / DEGREE }

fn range_to(place) { hypot(place[0] - x, place[1] - y) }
