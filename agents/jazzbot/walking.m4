// Walking one leg. Lengths are in the game's units: a player is 32 wide, and runs 400 a second.

define(`HALT', { act body [{ move stop }] })
define(`STANDING', `(sense body [{ ground on }] or sense body [{ liquid _ }])')

// SET_OUT(waypoint, kind of leg, aim)
define(`SET_OUT', {
    del beliefs [{ at(_). waiting. }],
    add beliefs [{ leg($1,$2,$3) }],
    update pilot [{ aim = $3; mark_x = x; mark_y = y }],
    START(leg, 3 + range_to(aim) / 150),
    START(progress, 0.5),
    STEER
})

// It steers the point where it would come to rest, which does not swing about as the body does.
define(`LEFT_TO_GO', `hypot(aim[0] - x - slide_x, aim[1] - y - slide_y)')
define(`STEER', {
    when query pilot [{ AimX = aim[0] - slide_x; AimY = aim[1] - slide_y;
        Speed = min(400.0, 120 + LEFT_TO_GO / (0.1 + 2 * pace)) }]
    then { act body [{ turn toward AimX AimY }], act body [{ move forward Speed }] }
})

// It moves faster than legs can: a teleporter or a jump pad has taken over.
define(`IS_THROWN', `(sense body [{ body velocity East North Up }]
    and query pilot [{ moved > 64 + 900 * elapsed || Up > 380 || hypot(East, North) > 700 }])')

// It runs on past a waypoint that it knows, and stops anywhere else.
define(`FOLLOW_LEG', {
    when |=beliefs [{ leg(From,Kind,Aim), tolerance(Near) }] then first {
        when IS_THROWN then { add beliefs [{ thrown }], END_LEG(From, Kind, Aim) } ;
        when DUE(leg) then { add beliefs [{ gave_up }], END_LEG(From, Kind, Aim) } ;
        when query pilot [{ LEFT_TO_GO < Near }] then first {
            when |=beliefs [{ Kind = link(To) }] and query pilot [{ abs(aim[2] - z) < 80 }] then ARRIVE(To) ;
            when STANDING then END_LEG(From, Kind, Aim) ;
            HALT
        } ;
        { STEER, WATCH_PROGRESS }
    }
})

define(`END_LEG', {
    del beliefs [{ leg(_,_,_) }],
    add beliefs [{ ended($1,$2,$3) }],
    START(settle, 4),
    HALT
})

define(`LOSE_TRACK', {
    del beliefs [{ at(_). leg(_,_,_). ended(_,_,_). unscanned(_). thrown. fell. gave_up. stuck. struggled. }],
    START(settle, 4)
})

define(`WATCH_PROGRESS', {
    when query pilot [{ hypot(x - mark_x, y - mark_y) > 24 }] then {
        update pilot [{ mark_x = x; mark_y = y }],
        START(progress, 0.4)
    } else when DUE(progress) then add beliefs [{ stuck }]
})

// The first time it jumps, which clears a ledge. After that it jumps aside, round whatever is there.
define(`STRUGGLE', {
    when |=beliefs [{ stuck }] then {
        when |=beliefs [{ struggled }] then { act body [{ move left }] ; act body [{ move right }] }
        else act body [{ move forward }],
        act body [{ jump }],
        del beliefs [{ stuck }],
        add beliefs [{ struggled }],
        START(struggle, 0.4),
        START(progress, 0.8)
    }
})
