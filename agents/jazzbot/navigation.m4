// Getting about, and making the map on the way. A journey is a chain of straight legs.

define(`HALT', { act body [{ move stop }] })
define(`STANDING', `(sense body [{ ground on }] or sense body [{ liquid _ }])')

// TRAVEL(Here, plan): one step of a journey. At each waypoint, `Here`, the plan chooses the next leg.
define(`TRAVEL', {
    first {
        when |=beliefs [{ leg(_,_,_) }] then FOLLOW_LEG ;
        when |=beliefs [{ at($1) }] then first { SCAN($1) ; CHECK_LINKS($1) ; $2 ; HALT } ;
        LOCATE
    }
})

// ---- Planning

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

define(`STROLL', { when query pilot [{ Anywhere = rand(0..360) }] then DASH(Anywhere, any, 80) })

// Sets out for where the sonar finds the way free for $3 or more, within a swerve ($2) of the yaw $1.
define(`DASH', {
    when |=beliefs [{ swerve($2,Swerve), Yaw = $1 + Swerve }]
        and sense body [{ sonar walk Yaw 400 Distance _ Rise }]
        and query pilot [{ Aim = ahead(Yaw, Distance - 40, Rise); Distance >= $3 }]
    then SET_OUT(none, flight, Aim)
})

// ---- Walking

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

define(`FOLLOW_LEG', {
    when |=beliefs [{ leg(From,Kind,Aim), tolerance(Near) }] then first {
        // A teleporter or a jump pad has taken over.
        when query pilot [{ moved > 64 + 900 * elapsed }]
            or sense body [{ body velocity East North Up }] and query pilot [{ Up > 380 || hypot(East, North) > 700 }] then {
            add beliefs [{ thrown }],
            START(flight, 4),
            END_LEG(From, Kind, Aim)
        } ;
        when query pilot [{ LEFT_TO_GO < Near }] then first {
            when |=beliefs [{ Kind = link(To) }] and query pilot [{ abs(aim[2] - z) < 80 }] then ARRIVE(To) ;
            when STANDING then END_LEG(From, Kind, Aim) ;
            HALT
        } ;
        when DUE(leg) then { add beliefs [{ gave_up }], END_LEG(From, Kind, Aim) } ;
        { STEER, WATCH_PROGRESS }
    }
})

define(`END_LEG', { del beliefs [{ leg(_,_,_) }], add beliefs [{ ended($1,$2,$3) }], HALT })

define(`LOSE_TRACK', {
    del beliefs [{ at(_). leg(_,_,_). ended(_,_,_). unscanned(_). thrown. fell. gave_up. stuck. struggled. }]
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

// ---- Mapping

define(`ARRIVE', {
    LOSE_TRACK,
    add beliefs [{ at($1) }],
    when not sees map [{ $1, _, _ }] and query pilot [{ First = rand(0..60) }] then {
        HALT,
        add beliefs [{ unscanned(First + 60 * (0..5)) }]
    }
})

// Comes to rest, makes the place a waypoint, and learns from the leg that led there.
define(`LOCATE', {
    when STANDING and query pilot [{ hypot(slide_x, slide_y) < 16 }] and query pilot [{ Place = [x, y, z] }] then {
        add map [{ Place }],
        when not object map [{ base }] then note map [{ base, Place }],
        when query pilot [{ z < aim[2] - 80 }] then add beliefs [{ fell }],
        when at map [{ Place, Here }] then {
            when |=beliefs [{ expected(From,To), To != Here }] then block map [{ From, To }],
            when |=beliefs [{ one_way(From,Aim) }] then link map [{ From, Here, Aim }],
            when |=beliefs [{ two_way(From) }] then { link map [{ From, Here }], link map [{ Here, From }] },
            ARRIVE(Here)
        }
    }
    // A pad that throws straight up would do so for ever.
    else when |=beliefs [{ thrown }] and DUE(flight) then {
        when query pilot [{ Yaw = rand(0..360) }] then act body [{ turn to Yaw }],
        act body [{ move forward }],
        del beliefs [{ ended(_,_,_) }],
        START(flight, 2)
    } else when STANDING or not |=beliefs [{ thrown }] then HALT
})

// Turns to the next sixth of the circle, so that the eye sees it too, and sounds it out.
define(`SCAN', {
    when |=beliefs [{ unscanned(Heading) }] then {
        del beliefs [{ unscanned(Heading) }],
        act body [{ turn to Heading }],
        when each |=beliefs [{ fan(Offset), Yaw = Heading + Offset }]
            and sense body [{ sonar walk Yaw 384 Distance What Rise }]
            and |=beliefs [{ reading(What,Ending,Further,Higher) }]
            and query pilot [{ End = ahead(Yaw, max(Distance + Further, 0), Rise + Higher) }]
        then ray map [{ $1, End, Ending }]
    }
})

// Circles may overlap through a wall, so the sonar tries each link that the map has only assumed.
define(`CHECK_LINKS', {
    when linked map [{ $1, There, assumed }] and waypoint map [{ There, Centre }]
        and query pilot [{ Yaw = yaw_to(Centre); Range = range_to(Centre); Height = Centre[2] - z }]
        and sense body [{ sonar walk Yaw Range Distance What Rise }]
    then {
        HALT,
        first {
            when query pilot [{ Range - Distance < 20 && abs(Height - Rise) < 40 }] then {
                link map [{ $1, There }],
                when linked map [{ There, $1, assumed }] then link map [{ There, $1 }]
            } ;
            // A ledge that a jump may clear.
            when query pilot [{ What == "wall" && Range - Distance < 120 && Height - Rise > 30 && Height - Rise < 85 }]
            then link map [{ $1, There }] ;
            {
                block map [{ $1, There }],
                // From higher up, it may still be possible to come down.
                when query pilot [{ Height < 40 }] and linked map [{ There, $1, assumed }] then
                    block map [{ There, $1 }]
            }
        }
    }
})
