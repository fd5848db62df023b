// What the agent asks of its map, and how the readings change it. Besides unknown, free, wall and pole, a cell
// may be:
//   shade     behind or beside a wall, so not worth exploring
//   patrol    under a patrol
//   watched   near enough for a patrol to see, whichever way it turns
//   avoid     soon watched, if the patrol comes this way

// Two sorts of way. Both keep off the walls where they can, and the first keeps out of the patrols' sight.
define(`SAFELY', `clearance(2.3, 6), cost(patrol, 30)')
define(`AT_A_RISK', `clearance(1.5, 4), cost(avoid, 1), cost(watched, 4), cost(patrol, 30)')

// HERE(X, Y), NEAREST(target, X, Y, sort of way) and WAY_TO(X, Y, sort of way, Cells) are queries.
define(`HERE', `query senses [{ $1 = here[0]; $2 = here[1] }]')
define(`NEAREST', `(HERE(X0, Y0) and query map [{ nearest(X0, Y0, $1, $2, $3, _), $4 }])')
define(`WAY_TO', `(HERE(X1, Y1) and query map [{ path(X1, Y1, $1, $2, $4), $3 }])')

// With `-D FLEE=off` the agent steers round a patrol, but does not care what it sees.
define(`IF_FLEEING', `ifelse(FLEE, `off', `$2', `$1')')
define(`IN_DANGER', `IF_FLEEING(`HERE(X0, Y0) and query map [{ nearest(X0, Y0, [avoid, watched, patrol], _, _, _), within(0.5) }]', `false')')
define(`IS_SAFE', `HERE(X0, Y0) and query map [{ cell(X0, Y0, free) }]')

// EACH(places, mst) runs the mst for each place X, Y in a list of the senses.
define(`EACH', { when each query senses [{ let place = one_of($1); X = place[0]; Y = place[1] }] then $2 })

define(`MAP_WALLS', {
    EACH(walls, {
        update map [{ cell(X, Y, wall), over(unknown, shade, free, avoid, watched) }],
        update map [{ disc(X, Y, 1, shade), over(unknown) }]
    }),
    when HERE(X0, Y0) then {
        update map [{ cell(X0, Y0, free), over(unknown, shade, wall) }],
        EACH(beam_ends, update map [{ line(X0, Y0, X, Y, free), over(unknown, shade) }])
    },
    // What is still unknown when the robot stands beside it cannot be seen at all.
    when |=goals [{ visit(X,Y) }] and query senses [{ distance_to(X, Y) < 1 }] then
        update map [{ disc(X, Y, 1, shade), over(unknown) }]
})

// A pole that the robot has touched, or driven over, is gone unless the camera still shows it.
define(`MAP_POLES', {
    when HERE(X0, Y0) and query senses [{ Reach = if is_touching { 2.5 } else { 1 } }] then
        update map [{ disc(X0, Y0, Reach, free), over(pole) }],
    EACH(poles, {
        when not query map [{ nearest(X, Y, pole, _, _, _), within(2.5),
            through(free, unknown, shade, wall, avoid, watched, patrol) }]
        then update map [{ cell(X, Y, pole) }]
    })
})

define(`MAP_PATROLS', {
    update map [{ all(free), over(patrol, watched, avoid) }],
    when each query senses [{ Patrol = one_of(patrols); X = Patrol.place[0]; Y = Patrol.place[1] }] then {
        update map [{ disc(X, Y, 2.2, patrol), over(free, watched, avoid) }],
        IF_FLEEING({
            when query senses [{ let it = gaze(Patrol); Gx = it.place[0]; Gy = it.place[1]; R = it.radius }] then {
                update map [{ view(Gx, Gy, R, watched), over(free, avoid) }],
                when |=goals [{ berth(B) }] then {
                    update map [{ view(X, Y, B, avoid), over(free) }],
                    update map [{ view(Gx, Gy, B, avoid), over(free) }]
                }
            }
        })
    }
})
