// Where to go next. A journey is a chain of straight legs.

// TRAVEL(Here, plan): one step of a journey. At each waypoint, `Here`, the plan chooses the next leg.
define(`TRAVEL', {
    first {
        when |=beliefs [{ leg(_,_,_) }] then FOLLOW_LEG ;
        when |=beliefs [{ at($1) }] then first { SCAN($1) ; CHECK_LINKS($1) ; $2 ; HALT } ;
        LOCATE
    }
})

// HEAD_FOR(Here, target): sets out on the shortest way to the target, if the map knows one.
define(`HEAD_FOR', {
    when next map [{ $1, $2, Kind, Aim }] then {
        when |=beliefs [{ Kind = ray(_) }] then dismiss map [{ $1, Aim }],
        SET_OUT($1, Kind, Aim)
    }
})

define(`IF_CLOSE', {
    when way map [{ $1, $2, _, Length }] and query pilot [{ Length < 500 }] then HEAD_FOR($1, $2)
})

// EXPLORE(Here), or EXPLORE(Here, Place) to favour what leads toward a place. Wide open spaces come
// first, then the drops, pads and teleporters that lead out of them, then the corners.
define(`EXPLORE', {
    first {
        HEAD_FOR($1, BIASED(unexplored(150), $2)) ;
        IF_CLOSE($1, BIASED(unexplored(80), $2)) ;
        HEAD_FOR($1, BIASED(passage(500), $2)) ;
        HEAD_FOR($1, BIASED(unexplored(80), $2)) ;
        HEAD_FOR($1, BIASED(passage(200), $2)) ;
        HEAD_FOR($1, BIASED(unexplored(40), $2)) ;
        HEAD_FOR($1, BIASED(passage(60), $2)) ;
        HEAD_FOR($1, BIASED(unexplored(10), $2)) ;
        STROLL
    }
})
define(`BIASED', `ifelse(`$2', `', `$1', `toward($1, $2)')')

// WAIT(seconds, afterwards)
define(`WAIT', {
    when not |=beliefs [{ waiting }] then { add beliefs [{ waiting }], START(patience, $1) }
    else when DUE(patience) then { del beliefs [{ waiting }], $2 }
})

// A thing that is missing comes back in time, unless it only lay where someone had dropped it.
define(`WAIT_FOR', { WAIT(30, { forget map [{ $1 }], del beliefs [{ spotted($1,_) }] }) })

// SEEK(Here, thing, on arrival): goes to the thing by the shortest known way, or looks for one.
define(`SEEK', {
    first {
        when next map [{ $1, object($2), arrived, Spot }] and query pilot [{ range_to(Spot) < 96 }] then {
            when query pilot [{ SpotYaw = yaw_to(Spot); range_to(Spot) > 20 }] then {
                act body [{ turn to SpotYaw }],
                act body [{ move forward 120 }]
            } else HALT,
            $3
        } ;
        HEAD_FOR($1, object($2)) ;
        when object map [{ $2, Spot }] then EXPLORE($1, Spot) ;
        EXPLORE($1)
    }
})

define(`STROLL', { when query pilot [{ Anywhere = rand(0..360) }] then DASH(stroll, Anywhere, any, 80) })

// DASH(kind of leg, yaw, swerve, least distance): sets out near that yaw, where the sonar finds the way free.
define(`DASH', {
    when |=beliefs [{ swerve($3,Swerve), Yaw = $2 + Swerve }]
        and sense body [{ sonar walk Yaw 400 Distance _ Rise }]
        and query pilot [{ Aim = ahead(Yaw, Distance - 40, Rise); Distance >= $4 }]
    then SET_OUT(none, $1, Aim)
})
