// From the body's sensors to beliefs.

// Timers run on the game's clock, so they keep time with `slowmo`.
define(`START', `update pilot [{ timers.$1 = now + $2 }]')
define(`DUE', `query pilot [{ now >= timers.$1 }]')

define(`PERCEIVE', { SENSE_MOTION, first { NOTICE_NEW_LIFE ; CHECK_POCKETS, SENSE_DANGER }, LOOK })

// The later the steps come, the farther ahead it reckons.
define(`SENSE_MOTION', {
    when sense body [{ map time Time }] and sense body [{ gps X Y Z }] and sense body [{ body velocity U V }]
    then update pilot [{
        elapsed = min(max(Time - now, 0.0), 1.0);
        pace += (elapsed - pace) * 0.1;
        moved = hypot(hypot(X - x, Y - y), Z - z);
        slide_x = U * (SLIDE + pace);
        slide_y = V * (SLIDE + pace);
        now = Time; x = X; y = Y; z = Z;
    }]
})

define(`NOTICE_NEW_LIFE', {
    when sense body [{ body life Life }] and not |=beliefs [{ life(Life) }] then {
        // The way on which it died may be what killed it.
        when |=beliefs [{ expected(From,To) }] then block map [{ From, To }],
        del beliefs [{ life(_). hold(_). threat(_). team(_). }],
        add beliefs [{ life(Life) }],
        when sense body [{ body team Team }] then add beliefs [{ team(Team) }],
        when sense body [{ map number Number }] and not |=beliefs [{ map(Number) }] then {
            clear map [{ }],
            del beliefs [{ map(_). spotted(_,_). delivered(_). }],
            add beliefs [{ map(Number) }],
            update pilot [{ began = now; for name in timers.keys() { timers[name] = now } }],
            // The base is the floor below the place where it spawns.
            when sense body [{ sonar walk ahead 1 _ _ Rise }] and query pilot [{ Base = [x, y, z + Rise] }]
            then { add map [{ Base }], note map [{ base, Base }] }
        },
        LOSE_TRACK
    }
})

// What it is after becomes a waypoint, so that the map tries links to it. A player stands 24 above its feet.
define(`LOOK', {
    when each sense body [{ eye player Person }] then add beliefs [{ met(Person) }],
    when each sense body [{ eye Kind Name Id _ _ _ X Y Z }]
        and |=beliefs [{ called(Thing,Kind,Name), not spotted(Thing,Id) }]
        and query pilot [{ Place = [X, Y, Z + 24] }] then {
        add beliefs [{ spotted(Thing,Id) }],
        note map [{ Thing, Place }],
        when |=beliefs [{ destination(Thing) }] then add map [{ Place }]
    }
})

define(`CHECK_POCKETS', {
    when each sense body [{ body picked Kind Name }] and |=beliefs [{ called(Thing,Kind,Name) }] then
        add beliefs [{ hold(Thing) }],
    when |=beliefs [{ due(Weapon), weapon(Weapon), not hold(Weapon) }] and sense body [{ body has Weapon }]
    then add beliefs [{ hold(Weapon) }],
    // Short of death, only a capture takes a flag away.
    when |=beliefs [{ hold(flag) }] and not sense body [{ body carrying flag }] then {
        del beliefs [{ hold(flag) }],
        add beliefs [{ delivered(flag) }]
    }
})

// The game tells badly where a bullet came from, so a shot that it has just heard is the better guide.
define(`SENSE_DANGER', {
    when |=beliefs [{ gunshot(_) }] and DUE(echo) then del beliefs [{ gunshot(_) }],
    when each sense body [{ listen sound Sound Distance Yaw }]
        and query pilot [{ Distance > 0 && Sound.contains("fire") }] then {
        del beliefs [{ gunshot(_) }],
        add beliefs [{ gunshot(Yaw) }],
        START(echo, 1)
    },
    when |=beliefs [{ danger }] and DUE(calm) then del beliefs [{ threat(_) }],
    when each sense body [{ body damage _ Blow }] then {
        del beliefs [{ threat(_) }],
        when |=beliefs [{ gunshot(Shot) }] then add beliefs [{ threat(Shot) }]
        else add beliefs [{ threat(Blow) }],
        START(calm, 3),
        // The way that led into lava or slime is not taken again.
        when sense body [{ liquid _ }] and |=beliefs [{ expected(From,To) }] then block map [{ From, To }]
    }
})
