// What the user sees: on a terminal, the courier's map and goals, a frame at a time; otherwise plain lines.
declare module screen as rhai (file = "screen.rhai")

ifdef(`FRAME_SECONDS', `', `define(`FRAME_SECONDS', `0.12')')
notify clock on initialize [{ frame, 0 }]

define(`FRAME_IS_DUE', `due clock [{ frame }]')

define(`SHOW', {
    when query body [{ Tick = world.time; Events = world.events }] then update screen [{ screen.begin(Tick, Events) }],
    when each |=goals [{ goal(Goal) }] then update screen [{ screen.goals.push(Goal) }],
    when query body [{ world.outcome == "" }] and |=goals [{ task(Task) }] then {
        update screen [{ screen.take_up(Task) }]
    } else { update screen [{ screen.task = "" }] },
    when terminal io [{ }] and query map [{ VAR(Rows) = map.picture() }] then {
        update screen [{ screen.draw(Rows) }],
        start clock [{ frame, FRAME_SECONDS }]
    } else update screen [{ screen.write_news() }]
})

// The last frame shows what the last action brought about.
define(`SHOW_END', { PERCEIVE, DELIBERATE, SHOW })
