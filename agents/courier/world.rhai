// The warehouse, made from the run's seed. The courier knows it only through the senses below.
// A place is a cell's number: y * WIDTH + x.

const WIDTH = 31;
const HEIGHT = 13;
const SIGHT = 5;
const STEPS = #{ north: -WIDTH, south: WIDTH, west: -1, east: 1, nowhere: 0 };
const WAYS = [-WIDTH, WIDTH, -1, 1];
const ORDER_TICK = 4;
const LAST_TICK = 1500;

// The guard walks at half the courier's speed. It gives chase within this distance, and soon tires.
const GUARD_NOTICES = 7;
const CHASE_TICKS = 14;
const TIRED_TICKS = 40;

fn distance(a, b) {
    abs(a % WIDTH - b % WIDTH) + abs(a / WIDTH - b / WIDTH)
}

// Shelves never touch each other or the outer wall, so every free cell can be reached.
fn floor_plan() {
    let walls = [];
    for place in 0..WIDTH * HEIGHT {
        let x = place % WIDTH;
        let y = place / WIDTH;
        walls.push(x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1);
    }
    for attempt in 0..30 {
        let is_upright = rand(0..2) == 0;
        let width = if is_upright { 1 } else { rand(3..8) };
        let height = if is_upright { rand(3..7) } else { 1 };
        let corner = rand(2..HEIGHT - height - 1) * WIDTH + rand(2..WIDTH - width - 1);
        let is_clear = true;
        for y in -1..=height {
            for x in -1..=width {
                is_clear = is_clear && !walls[corner + y * WIDTH + x];
            }
        }
        if is_clear {
            for cell in 0..width * height {
                walls[corner + cell / width * WIDTH + cell % width] = true;
            }
        }
    }
    walls
}

// A free place between two columns, on which nothing stands.
fn free_place(left, right) {
    loop {
        let place = rand(1..HEIGHT - 1) * WIDTH + rand(left..right);
        if !this.walls[place] && place !in this.things.values() {
            return place;
        }
    }
}

fn new_world() {
    let made = #{
        walls: floor_plan(), things: #{}, courier: 0, load: [], guard_heading: 1, alarm_tick: -100,
        time: 0, events: [], pending: [], outcome: "",
    };
    for thing in [["base", 1, 5], ["clerk", 5, 14], ["guard", 16, 24], ["parcel", 20, WIDTH - 1]] {
        let place = made.free_place(thing[1], thing[2]);
        made.things[thing[0]] = place;
    }
    made.courier = made.things.base;
    made
}

// Senses

fn position() {
    [this.courier % WIDTH, this.courier / WIDTH]
}

// Each as [x, y, is_wall].
fn cells_in_sight() {
    let cells = [];
    let here = this.position();
    for y in max(0, here[1] - SIGHT)..min(HEIGHT, here[1] + SIGHT + 1) {
        let reach = SIGHT - abs(y - here[1]);
        for x in max(0, here[0] - reach)..min(WIDTH, here[0] + reach + 1) {
            cells.push([x, y, this.walls[y * WIDTH + x]]);
        }
    }
    cells
}

fn things_in_sight() {
    let seen = [];
    for name in this.things.keys() {
        if distance(this.courier, this.things[name]) <= SIGHT {
            seen.push(term(name));
        }
    }
    seen
}

fn place_of(thing) {
    let place = this.things[`${thing}`];
    [place % WIDTH, place / WIDTH]
}

fn distance_to(thing) {
    distance(this.courier, this.things[`${thing}`])
}

fn carried() {
    this.load
}

fn radio() {
    if this.time == ORDER_TICK {
        [term("order", term("parcel"))]
    } else if this.outcome == "delivered" {
        [term("received", term("parcel"))]
    } else {
        []
    }
}

// Actions. One that is not possible does nothing.

fn walk(direction) {
    let next = this.courier + STEPS[direction];
    if !this.walls[next] {
        this.courier = next;
    }
}

fn pick_up(item) {
    if this.distance_to(item) == 0 {
        this.things.remove(`${item}`);
        this.load.push(item);
        this.pending.push(`picked up the ${item}`);
    }
}

fn put_down(item) {
    if item in this.load && this.courier == this.things.base {
        this.load = [];
        this.outcome = "delivered";
        this.pending.push(`delivered the ${item}`);
    }
}

fn greet(person) {
    this.pending.push(`said hello to the ${person}`);
}

// Time

fn move_guard() {
    let guard = this.things.guard;
    if distance(guard, this.courier) <= GUARD_NOTICES && this.time - this.alarm_tick > CHASE_TICKS + TIRED_TICKS {
        this.alarm_tick = this.time;
    }
    if this.time - this.alarm_tick <= CHASE_TICKS {
        for way in WAYS {
            if !this.walls[guard + way] && distance(guard + way, this.courier) < distance(guard, this.courier) {
                this.guard_heading = way;
            }
        }
    } else if rand(0..8) == 0 {
        this.guard_heading = WAYS[rand(0..4)];
    }
    while this.walls[guard + this.guard_heading] {
        this.guard_heading = WAYS[rand(0..4)];
    }
    this.things.guard += this.guard_heading;
}

fn tick() {
    this.time += 1;
    if this.time % 2 == 0 && this.things.guard != this.courier {
        this.move_guard();
    }
    if this.time == ORDER_TICK {
        this.pending.push("the radio orders a parcel");
    }
    if this.outcome == "" && (this.things.guard == this.courier || this.time == LAST_TICK) {
        this.outcome = if this.time == LAST_TICK { "out of time" } else { "caught by the guard" };
        this.pending.push(this.outcome);
    }
    this.events = this.pending;
    this.pending = [];
}

let world = new_world();
