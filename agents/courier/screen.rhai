// Draws the frames, or writes the news as plain lines.

const LOG_LINES = 6;

// A glyph of the map's picture, as two columns with their ANSI colours.
const LOOKS = #{
    " ": "  ",
    ".": "\x1b[2m· \x1b[0m",
    "#": "\x1b[90m██\x1b[0m",
    "*": "\x1b[36m• \x1b[0m",
    "@": "\x1b[1;36m@ \x1b[0m",
    "B": "\x1b[1;32mB \x1b[0m",
    "P": "\x1b[1;33mP \x1b[0m",
    "C": "\x1b[1;35mC \x1b[0m",
    "G": "\x1b[1;31mG \x1b[0m",
};

let screen = #{ tick: 0, task: "", goals: [], news: [], log: [], is_cleared: false };

fn begin(tick, events) {
    this.tick = tick;
    this.goals = [];
    this.news = [];
    for event in events {
        this.news.push(`tick ${tick}: ${event}`);
    }
}

fn take_up(task) {
    if task != this.task {
        this.task = task;
        this.news.push(`tick ${this.tick}: task ${task}`);
    }
}

fn write_news() {
    for line in this.news {
        print(line);
    }
}

fn draw(rows) {
    this.log += this.news;
    this.log.chop(LOG_LINES);
    let goals = "";
    for goal in this.goals {
        goals += `${goal}  `;
    }
    let lines = [`courier, tick ${this.tick}    @ courier  B base  P parcel  C clerk  G guard`];
    for row in rows {
        let line = "";
        for glyph in row.chars() {
            line += LOOKS[glyph.to_string()];
        }
        lines.push(line);
    }
    lines += [`goals  ${goals}`, "task   \x1b[1m" + this.task + "\x1b[0m", ""];
    lines += this.log;

    // Each line overwrites the one before it, since clearing the screen every frame would flicker.
    let frame = if this.is_cleared { "\x1b[H" } else { "\x1b[2J\x1b[H" };
    this.is_cleared = true;
    for line in lines {
        frame += line + "\x1b[K\n";
    }
    print(frame + "\x1b[J");
}
