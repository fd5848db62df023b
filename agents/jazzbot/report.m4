// What Jazzbot prints. None of it affects what it does.

define(`TELL', {
    when query pilot [{ Seconds = int(now - began) }] then print io [{ $Seconds s: $1 }]
})

define(`REPORT', {
    when |=beliefs [{ delivered(Item), not told(delivered(Item)) }] then {
        add beliefs [{ told(delivered(Item)) }],
        TELL(delivered $Item)
    },
    when |=beliefs [{ stuck }] then TELL(stuck),
    when |=goals [{ task(Task) }] and not |=beliefs [{ told(task(Task)) }] then {
        del beliefs [{ told(task(_)) }],
        add beliefs [{ told(task(Task)) }],
        TELL(task $Task)
    }
})

define(`REFUSE_UNKNOWN_ITEM', {
    when |=beliefs [{ order(Item), not item(Item) }] then {
        log io [{ Jazzbot knows no item `$Item`. With -D ITEM=NAME, name one of: }],
        when each |=beliefs [{ item(Known) }] then log io [{ $Known }],
        exit 2
    }
})

// Any line on standard input asks for the map, which `play` draws.
define(`PRINT_MAP_ON_REQUEST', {
    when line io [{ _ }] then {
        next io [{ }],
        when each waypoint map [{ W, [X, Y, Z], Radius }] then
            print io [{ map waypoint $W $X $Y $Z $Radius }],
        when each linked map [{ A, B, known }] then print io [{ map link $A $B }],
        when each sees map [{ _, [X, Y, Z], wall }] then print io [{ map wall $X $Y $Z }],
        when each object map [{ Thing, [X, Y, Z] }] then print io [{ map object $Thing $X $Y $Z }],
        print io [{ map end }]
    }
})
