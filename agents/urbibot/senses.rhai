// Turns the body's readings into places on the map. A place is [x, y] in cells, and so is the gap between two.
// The readings are in centimetres.

const CELL = 4.0;

// The agent keeps its own time, because a simulator that is started again starts its clock again.
let seconds = 0.0;
let body_time = 0.0;

let here = [0.0, 0.0];
let heading = 0.0;
let is_touching = false;

// The places that the last readings showed.
let beam_ends = [];
let walls = [];
let poles = [];

// Each is #{ place, trail, seconds }.
let patrols = [];

fn locate(milliseconds, gps, compass) {
    seconds += min(1.0, max(0.0, milliseconds - body_time) / 1000);
    body_time = milliseconds;
    here = [gps[0] / CELL, gps[1] / CELL];
    heading = compass;
    patrols = patrols.filter(|patrol| seconds - patrol.seconds < MEMORY_SECONDS);
}

fn away(from, bearing, distance) {
    [from[0] + distance / CELL * cos(heading + bearing), from[1] + distance / CELL * sin(heading + bearing)]
}

fn between(a, b, share) { [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])] }

fn gap(a, b) { hypot(a[0] - b[0], a[1] - b[1]) }

// ---- The camera and the range finder, which sit on the robot's rim and share a field of view ----

const RIM = 3.7;
const HALF_VIEW = PI() / 6;
const BEAM_REACH = 58.0;
// Farther out, a pole could slip between two beams.
const TRUSTED_REACH = 48.0;
// How much red and blue must differ in a pixel that is not grey.
const VIVID = 80;

// The camera says what a thing is, and the beam that hits it says where.
fn look(image, ranges) {
    let things = blobs(image.data);
    let last_pixel = image.header[1] - 1;
    let lens = away(here, 0.0, RIM);
    beam_ends = [];
    walls = [];
    poles = [];
    for (range, beam) in ranges {
        let share = beam.to_float() / (ranges.len() - 1);
        let bearing = HALF_VIEW * (1 - 2 * share);
        beam_ends.push(away(lens, bearing, min(range - CELL / 2, TRUSTED_REACH)));
        if range > BEAM_REACH { continue; }
        // A little way in from the surface.
        let hit = away(lens, bearing, range + 1.2);
        switch what_covers(things, share * last_pixel, last_pixel) {
            "wall" => walls.push(hit),
            "pole" => poles.push(hit),
            "patrol" => note_patrol(hit),
        }
    }
}

// The runs of red and of blue pixels in the image's one row.
fn blobs(rgb) {
    let found = [];
    for pixel in 0..rgb.len() / 3 {
        let redness = rgb[3 * pixel] - rgb[3 * pixel + 2];
        if abs(redness) < VIVID { continue; }
        let kind = if redness > 0 { "pole" } else { "patrol" };
        if found.len() > 0 && found[-1].last == pixel - 1 && found[-1].kind == kind {
            found[-1].last = pixel;
        } else {
            found.push(#{ kind: kind, first: pixel, last: pixel });
        }
    }
    found
}

// A beam at a blob's edge may have hit it or what lies behind, so it tells nothing.
fn what_covers(things, pixel, last_pixel) {
    for thing in things {
        let margin = 1 + (thing.last - thing.first) / 4;
        if pixel > thing.first - margin && pixel < thing.last + margin {
            let is_inside = (pixel >= thing.first + 1 || thing.first == 0)
                && (pixel <= thing.last - 1 || thing.last == last_pixel);
            return if is_inside { thing.kind } else { "unsure" };
        }
    }
    "wall"
}

// ---- Patrols ----

const DAYLIGHT = 0.1;
// A lamp is half as bright from this far as from nearby. Past the second, it is lost in the noise.
const LAMP_HALF_DISTANCE = 20.0;
const LAMP_REACH = 85.0;
// A patrol that is no longer sensed is taken to be where it was, for this long.
const MEMORY_SECONDS = 8;
// Two fixes within this gap are of one patrol.
const SAME_PATROL = 8;
const TRAIL_SECONDS = 1.5;
// How far a patrol sees, with a margin, and how far ahead of it the middle of its view lies.
const SIGHT = 46.0 / CELL;
const GAZE = 20.0 / CELL;

// A patrol's lamp gives it away outside the camera's view too. Each peak in the ring of light sensors is a lamp:
// the sensors beside the peak tell its bearing, and its brightness tells its distance.
fn sense_lamps(levels) {
    let spacing = 2 * PI() / levels.len();
    for (level, sensor) in levels {
        let left = levels[(sensor + 1) % levels.len()];
        let right = levels[sensor - 1];
        if level < left || level <= right { continue; }
        let aside = (left - right) / (2 * sin(spacing));
        let brightness = min(1.0, hypot(level - DAYLIGHT, aside));
        let distance = LAMP_HALF_DISTANCE * sqrt(1 / brightness - 1);
        if distance < LAMP_REACH {
            note_patrol(away(here, sensor * spacing + atan(aside, level - DAYLIGHT), distance));
        }
    }
}

// Each fix pulls a patrol's place towards it. A second point trails behind that place, so the two show which way
// the patrol is going.
fn note_patrol(fix) {
    let patrol = #{ place: fix, trail: fix, seconds: seconds };
    let known = patrols.index_of(|other| gap(other.place, fix) < SAME_PATROL);
    if known >= 0 {
        let before = patrols.remove(known);
        let age = seconds - before.seconds;
        if age < 1 {
            patrol.place = between(before.place, fix, 0.4);
            patrol.trail = between(before.trail, patrol.place, age / TRAIL_SECONDS);
        }
    }
    patrols.push(patrol);
}

// A circle round what a patrol sees. One that stands may face any way, and a small gap is only noise.
fn gaze(patrol) {
    let moved = max(0.01, gap(patrol.place, patrol.trail));
    let lead = min(GAZE, max(0.0, 6 * (moved - 0.3)));
    #{ place: between(patrol.trail, patrol.place, 1 + lead / moved), radius: SIGHT - 0.7 * lead }
}
