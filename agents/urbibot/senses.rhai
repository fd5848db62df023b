// Turns the body's readings into places on the map. A place is [x, y] in cells; other lengths are in centimetres.

const CELL = 4.0;
// The camera and the range finder sit on the robot's rim, and share a field of view.
const RIM = 3.7;
const HALF_VIEW = PI() / 6;
const BEAM_REACH = 60.0;
// Farther out, a pole could slip between two beams.
const TRUSTED_REACH = 48.0;
const POLE_RADIUS = 2.5;
const LAMP_HALF_DISTANCE = 20.0;
const LAMP_REACH = 85.0;
const DAYLIGHT = 0.1;
const SAME_PATROL = 8;

// A patrol that is no longer sensed is taken to be where it was, for this long.
const MEMORY_SECONDS = 8;

// The agent keeps its own time, because a simulator that is started again starts its clock again.
let seconds = 0.0;
let body_time = 0.0;

let position = [0.0, 0.0];
let heading = 0.0;
let here = [0.0, 0.0];
let is_touching = false;
let charge = 1.0;

// What the last readings showed, as lists of places.
let beam_ends = [];
let walls = [];
let poles = [];

// Each is #{ place, seconds }.
let patrols = [];

fn locate(milliseconds, gps, compass) {
    seconds += min(1.0, max(0.0, milliseconds - body_time) / 1000);
    body_time = milliseconds;
    patrols = patrols.filter(|patrol| seconds - patrol.seconds < MEMORY_SECONDS);
    position = gps;
    heading = compass;
    here = place(0.0, 0.0, 0.0);
}

fn feel(touch, battery) {
    is_touching = touch != 0;
    charge = battery;
}

// The place at a distance and bearing from a point that lies `ahead` of the robot's centre.
fn place(ahead, bearing, distance) {
    [(position[0] + ahead * cos(heading) + distance * cos(heading + bearing)) / CELL,
     (position[1] + ahead * sin(heading) + distance * sin(heading + bearing)) / CELL]
}

// The camera says what a thing is, and the beam that hits it says where.
fn look(image, ranges) {
    let things = blobs(image.data);
    let last_pixel = image.header[1] - 1;
    beam_ends = []; walls = []; poles = [];
    for (range, beam) in ranges {
        let share = beam.to_float() / (ranges.len() - 1);
        let bearing = HALF_VIEW * (1 - 2 * share);
        beam_ends.push(place(RIM, bearing, min(range - CELL / 2, TRUSTED_REACH)));
        if range >= BEAM_REACH - 2 { continue; }
        switch what_covers(things, share * last_pixel, last_pixel) {
            "wall" => walls.push(place(RIM, bearing, range + 1)),
            "pole" => poles.push(place(RIM, bearing, range + POLE_RADIUS / 2)),
            "patrol" => note_patrol(place(RIM, bearing, range + RIM / 2)),
        }
    }
}

// The runs of red and of blue pixels in the image's one row.
fn blobs(rgb) {
    let found = [];
    let previous = "wall";
    for pixel in 0..rgb.len() / 3 {
        let redness = rgb[3 * pixel] - rgb[3 * pixel + 2];
        let kind = if redness > 80 { "pole" } else if redness < -80 { "patrol" } else { "wall" };
        if kind != "wall" {
            if kind == previous { found[-1].last = pixel } else { found.push(#{ kind: kind, first: pixel, last: pixel }) }
        }
        previous = kind;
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

// A patrol's lamp gives it away outside the camera's view too. Each peak in the ring of light sensors is a lamp:
// the sensors beside the peak tell its bearing, and its brightness tells its distance.
fn sense_lamps(levels) {
    let count = levels.len();
    for (level, sensor) in levels {
        let left = levels[(sensor + 1) % count];
        let right = levels[sensor - 1];
        if level < left || level <= right { continue; }
        let aside = (left - right) / (2 * sin(2 * PI() / count));
        let brightness = min(1.0, hypot(level - DAYLIGHT, aside));
        let distance = LAMP_HALF_DISTANCE * sqrt(1 / brightness - 1);
        let bearing = 2 * PI() * sensor / count + atan(aside, level - DAYLIGHT);
        if distance < LAMP_REACH { note_patrol(place(0.0, bearing, distance)) }
    }
}

// Each fix pulls a patrol's place towards it. A second point trails behind that place, so the gap between the two
// shows which way the patrol is going.
fn note_patrol(fix) {
    let known = patrols.index_of(|patrol| hypot(patrol.place[0] - fix[0], patrol.place[1] - fix[1]) < SAME_PATROL);
    let patrol = if known < 0 { #{ place: fix, trail: fix, seconds: seconds } } else { patrols.remove(known) };
    let is_fresh = seconds - patrol.seconds < 1;
    let place = if is_fresh { between(patrol.place, fix, 0.4) } else { fix };
    let trail = if is_fresh { between(patrol.trail, place, min(1.0, (seconds - patrol.seconds) / 1.5)) } else { fix };
    patrols.push(#{ place: place, trail: trail, seconds: seconds });
}

fn between(from, to, share) { [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])] }

// The middle of what a patrol sees: ahead of it if it is on the move, and otherwise where it stands.
fn gaze(patrol) {
    let gap = hypot(patrol.place[0] - patrol.trail[0], patrol.place[1] - patrol.trail[1]);
    let lead = min(5.0, max(0.0, 6 * (gap - 0.3)));
    #{ place: between(patrol.trail, patrol.place, 1 + lead / max(gap, 0.01)), radius: 11.5 - 0.7 * lead }
}

// In cells.
fn distance_to(x, y) { hypot(x - here[0], y - here[1]) }
