// Turns a way on the map into wheel speeds, in centimetres a second, and notices when they get the robot nowhere.

const TOP_SPEED = 12.5;
const TOP_SPIN = 6.0;
// How many cells down the way it aims.
const LOOK_AHEAD = 3;
// The infrared sensors that face forwards, as [index, the way to turn]. Left is positive.
const FEELERS = [[0, 1], [1, 1], [6, -1], [7, -1]];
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

// It turns on the spot where the way bends sharply, and otherwise on the move. In haste it drives backwards
// rather than turn round.
fn wheels_along(way, is_in_haste) {
    let aim = way[min(LOOK_AHEAD, way.len() - 1)];
    let error = atan(aim[1] - here[1], aim[0] - here[0]) - heading;
    let gear = if is_in_haste && cos(error) < 0 { -1 } else { 1 };
    error = atan(gear * sin(error), gear * cos(error));
    let spin = max(-TOP_SPIN, min(TOP_SPIN, 6 * error));
    let speed = gear * (TOP_SPEED - abs(spin)) * max(0.0, cos(error));
    // Near the end of a way, what is close ahead may be the pole.
    if gear > 0 && way.len() > LOOK_AHEAD + 1 && abs(error) < 1 {
        for feeler in FEELERS { spin += 1.5 * feeler[1] * max(0.0, TOO_CLOSE - proximity[feeler[0]]) }
    }
    [speed - spin, speed + spin]
}

// Away from whichever end is closer to something, with a twist so that the next try differs.
fn wheels_to_get_clear() {
    let front = min(min(proximity[0], proximity[1]), min(proximity[6], proximity[7]));
    if front <= min(proximity[3], proximity[4]) { [-8, -5] } else { [8, 5] }
}
