// From the body's sensors to beliefs.

// Timers run on the game's clock, so they keep time with `slowmo`.
define(`START', `update pilot [{ timers.$1 = now + $2 }]')
define(`DUE', `query pilot [{ now >= timers.$1 }]')

define(`PERCEIVE', {
    when sense body [{ map time Time }] and sense body [{ gps X Y Z }] and sense body [{ body velocity U V }]
    then update pilot [{ observe(Time, X, Y, Z, U, V) }],
    first { NOTICE_NEW_LIFE ; FEEL },
    LOOK
})

define(`NOTICE_NEW_LIFE', {
    when sense body [{ body life Life }] and not |=beliefs [{ life(Life) }] then {
        // The way on which it died may be what killed it.
        when |=beliefs [{ expected(From,To) }] then block map [{ From, To }],
        LOSE_TRACK,
        del beliefs [{ life(_). hold(_). threat(_). team(_). }],
        add beliefs [{ life(Life) }],
        when sense body [{ body team Team }] then add beliefs [{ team(Team) }],
        when sense body [{ map number Number }] and not |=beliefs [{ map(Number) }] then {
            clear map [{ }],
            del beliefs [{ map(_). spotted(_,_). delivered(_). }],
            add beliefs [{ map(Number) }],
            update pilot [{ began = now; for name in timers.keys() { timers[name] = now } }]
        },
        when each sense body [{ body has Weapon }] then add beliefs [{ hold(Weapon) }]
    }
})

define(`LOOK', {
    when each sense body [{ eye Kind Name Id _ _ _ X Y Z }] then first {
        when |=beliefs [{ Kind = player }] then add beliefs [{ met(Name) }] ;
        when |=beliefs [{ called(Thing,Kind,Name), not spotted(Thing,Id) }]
            and query pilot [{ Place = [X, Y, Z + 24] }] then {
            add beliefs [{ spotted(Thing,Id) }],
            note map [{ Thing, Place }],
            when |=beliefs [{ destination(Thing) }] then add map [{ Place }]
        }
    }
})

define(`FEEL', {
    when each sense body [{ body picked Kind Name }] and |=beliefs [{ called(Thing,Kind,Name) }] then
        add beliefs [{ hold(Thing) }],
    // Short of death, only a capture takes a flag away.
    when |=beliefs [{ hold(flag) }] and not sense body [{ body carrying flag }] then {
        del beliefs [{ hold(flag) }],
        add beliefs [{ delivered(flag) }]
    },
    when each sense body [{ body damage _ Yaw }] then {
        when sense body [{ liquid _ }] and |=beliefs [{ expected(From,To) }] then block map [{ From, To }],
        del beliefs [{ threat(_) }],
        add beliefs [{ threat(Yaw) }],
        START(calm, 3)
    },
    when |=beliefs [{ danger }] and DUE(calm) then del beliefs [{ threat(_) }]
})
