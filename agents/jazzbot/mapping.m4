// Making the circle-based waypoint graph.

// ARRIVE(waypoint). On a first visit it scans, from a random heading so that no doorway is always missed.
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
    when STANDING and query pilot [{ Place = [x, y, z]; hypot(slide_x, slide_y) < 16 }] then {
        add map [{ Place }],
        when query pilot [{ z < aim[2] - 80 }] then add beliefs [{ fell }],
        when at map [{ Place, Here }] then {
            when |=beliefs [{ expected(From,To), To != Here }] then block map [{ From, To }],
            when |=beliefs [{ one_way(From,Aim) }] then link map [{ From, Here, Aim }],
            when |=beliefs [{ two_way(From) }] then { link map [{ From, Here }], link map [{ Here, From }] },
            ARRIVE(Here)
        }
    }
    // It is wedged on a slope, or a pad keeps throwing it straight up.
    else when DUE(settle) and query pilot [{ Anywhere = rand(0..360) }] then {
        act body [{ turn to Anywhere }],
        del beliefs [{ ended(_,_,_) }],
        add beliefs [{ stuck }],
        START(settle, 2)
    } else HALT
})

// SCAN(Here): turns to the next sixth of the circle, so that the eye sees it too, and sounds it out.
define(`SCAN', {
    when |=beliefs [{ unscanned(Heading) }] then {
        del beliefs [{ unscanned(Heading) }],
        act body [{ turn to Heading }],
        when each |=beliefs [{ fan(Offset), Yaw = Heading + Offset }]
            and sense body [{ sonar walk Yaw 384 Distance What Rise }]
            and |=beliefs [{ reading(What,Ending,Further,Higher) }]
            and query pilot [{
                let reach = max(Distance + Further, 0);
                EndX = int(x + reach * cos(Yaw * DEGREE));
                EndY = int(y + reach * sin(Yaw * DEGREE));
                EndZ = z + Rise + Higher
            }]
        then ray map [{ $1, [EndX, EndY, EndZ], Ending }]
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
            when query pilot [{ What == "wall" && Range - Distance < 120 && Height - Rise in 30..85 }] then
                link map [{ $1, There }] ;
            {
                block map [{ $1, There }],
                // From higher up, it may still be possible to come down.
                when query pilot [{ Height < 40 }] and linked map [{ There, $1, assumed }] then
                    block map [{ There, $1 }]
            }
        }
    }
})
