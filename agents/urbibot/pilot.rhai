// Turns a way on the map into the wheels' speeds, [left, right] in centimetres a second, and notices when they get
// the robot nowhere.

const TOP_SPEED = 12.5;
const TOP_SPIN = 6.0;
const SPIN_PER_RADIAN = 6.0;
// How many cells down the way it aims.
const LOOK_AHEAD = 3;
// The infrared sensors that face forwards. A positive spin is to the left.
const FEELERS = [
    #{ sensor: 0, spin: 1.5 }, #{ sensor: 1, spin: 1.5 }, #{ sensor: 6, spin: -1.5 }, #{ sensor: 7, spin: -1.5 },
];
const TOO_CLOSE = 2.5;
const STUCK_SECONDS = 4;
const BACKING_SECONDS = 0.8;

let seconds = 0.0;
let here = [0.0, 0.0];
let heading = 0.0;
let proximity = [];
let last_progress = #{ place: [0.0, 0.0], seconds: 0.0 };

fn follow(now, place, compass, infrared) {
    seconds = now;
    here = place;
    heading = compass;
    proximity = infrared;
    if hypot(here[0] - last_progress.place[0], here[1] - last_progress.place[1]) > 2 || has_backed_off() {
        start_afresh()
    }
}

fn start_afresh() { last_progress = #{ place: here, seconds: seconds } }

fn is_stuck() { seconds - last_progress.seconds > STUCK_SECONDS }

fn has_backed_off() { seconds - last_progress.seconds > STUCK_SECONDS + BACKING_SECONDS }

fn wheels_at_rest() { [0, 0] }

fn wheels_along(way) { wheels_in_gear(way, 1) }

// It drives backwards, blind, rather than lose time in turning round.
fn wheels_in_haste_along(way) { wheels_in_gear(way, if cos(bearing_of(way)) < 0 { -1 } else { 1 }) }

fn bearing_of(way) {
    let aim = way[min(LOOK_AHEAD, way.len() - 1)];
    atan(aim[1] - here[1], aim[0] - here[0]) - heading
}

// It turns on the spot where the way bends sharply, and otherwise on the move.
fn wheels_in_gear(way, gear) {
    let bearing = bearing_of(way);
    let error = atan(gear * sin(bearing), gear * cos(bearing));
    let spin = max(-TOP_SPIN, min(TOP_SPIN, SPIN_PER_RADIAN * error));
    let speed = gear * (TOP_SPEED - abs(spin)) * max(0.0, cos(error));
    // It shies from what is close ahead, but near the end of a way that may be the pole.
    if gear > 0 && abs(error) < 1 && way.len() > LOOK_AHEAD + 1 {
        for feeler in FEELERS { spin += feeler.spin * max(0.0, TOO_CLOSE - proximity[feeler.sensor]) }
    }
    [speed - spin, speed + spin]
}

// Away from whichever end is closer to something, with a twist so that the next try differs.
fn wheels_to_get_clear() {
    let front = min(min(proximity[0], proximity[1]), min(proximity[6], proximity[7]));
    if front <= min(proximity[3], proximity[4]) { [-8, -5] } else { [8, 5] }
}
