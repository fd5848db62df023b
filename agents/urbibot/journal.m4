// What the agent prints: a line whenever its task changes, but for a short wait. With `-D SHOW_MAP=on` it also
// lists its map now and then, for `play` to draw.

declare module journal as rhai
notify journal on initialize [{ let doing = ""; let busy_at = 0.0; let listed_at = 0.0; }]

define(`NOTE', {
    when query journal [{ doing != $1 }] and query senses [{ Now = int(seconds) }]
        and query map [{ count([free, wall, pole, shade, avoid, watched, patrol], Known) }]
    then update journal [{ doing = $1; print(`${Now} s, ${Known} cells known: ${doing}`) }]
})

define(`LIST_MAP', { ifelse(SHOW_MAP, `on', `
    when query senses [{ Size = CELL }] then { print io [{ map $Size }] },
    when each query map [{ cell(X, Y, Kind) }] then print io [{ cell $X $Y $Kind }]')
})

define(`SHOW', {
    when |=goals [{ task(Task) }] and query journal [{ Name = Task.name }] and query senses [{ At = seconds }]
    then {
        when query journal [{ Name != "wait" }] then { update journal [{ busy_at = At }], NOTE(Name) }
        else when query journal [{ At >= busy_at + 2 }] then { NOTE(Name) }
    },
    when query senses [{ Now = seconds }] and query journal [{ Now > listed_at + 10 }] then {
        update journal [{ listed_at = Now }],
        LIST_MAP
    }
})

define(`SHOW_END', { NOTE("$1"), LIST_MAP })
