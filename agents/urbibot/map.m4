// What the agent asks of its map, and how the readings change it. Besides unknown, free, wall and pole, a cell
// may be:
//   shade     just behind a wall, so not worth exploring
//   patrol    under a patrol
//   watched   in a patrol's sight
//   avoid     soon watched, if the patrol turns or comes closer

// A way is safe or risky. Both keep off the walls where they can.
define(`WAY_IS_safe', `clearance(2.3, 6), cost(patrol, 30)')
define(`WAY_IS_risky', `clearance(1.5, 4), cost(patrol, 30), cost(watched, 4), cost(avoid, 1)')

// Queries: HERE(X, Y), NEAREST(target, X, Y, sort of way) and WAY_TO(X, Y, Cells, sort of way).
define(`HERE', `query senses [{ $1 = here[0]; $2 = here[1] }]')
define(`NEAREST', `(HERE(X0, Y0) and query map [{ nearest(X0, Y0, $1, $2, $3, _), WAY_IS_$4 }])')
define(`WAY_TO', `(HERE(X1, Y1) and query map [{ path(X1, Y1, $1, $2, $3), WAY_IS_$4 }])')

// With `-D FLEE=off` the agent steers round a patrol, but does not care what it sees.
define(`IF_FLEEING', `ifelse(FLEE, `off', `$2', `$1')')
define(`IN_DANGER', `IF_FLEEING(`(HERE(X0, Y0) and not query map [{ cell(X0, Y0, free) }])', `false')')

// EACH(list, mst) runs the mst for each place X, Y in a list of the senses.
define(`EACH', { when each query senses [{ let it = one_of($1); X = it[0]; Y = it[1] }] then $2 })

define(`MAP_WALLS', {
    EACH(walls, {
        update map [{ cell(X, Y, wall), over(unknown, shade, free, avoid, watched) }],
        update map [{ disc(X, Y, 1, shade), over(unknown) }]
    }),
    when HERE(X0, Y0) then {
        update map [{ cell(X0, Y0, free) }],
        EACH(beam_ends, update map [{ line(X0, Y0, X, Y, free), over(unknown, shade) }])
    },
    // What is still unknown when the robot stands beside it cannot be seen at all.
    when |=goals [{ visit(X,Y) }] and query senses [{ gap(here, [X, Y]) < 1 }] then
        update map [{ disc(X, Y, 1, shade), over(unknown) }]
})

define(`MAP_POLES', {
    // A pole that the robot touches, or drives over, is gone unless the camera still shows it.
    when HERE(X0, Y0) and query senses [{ Reach = if is_touching { 2.5 } else { 1 } }] then
        update map [{ disc(X0, Y0, Reach, free), over(pole) }],
    // One cell for each pole, however the sightings scatter.
    EACH(poles, {
        when not query map [{ nearest(X, Y, pole, _, _, _), within(2.5),
            through(unknown, free, wall, shade, patrol, watched, avoid) }]
        then update map [{ cell(X, Y, pole) }]
    })
})

define(`MAP_PATROLS', {
    update map [{ all(free), over(patrol, watched, avoid) }],
    when each query senses [{ Patrol = one_of(patrols); X = Patrol.place[0]; Y = Patrol.place[1] }] then {
        update map [{ disc(X, Y, 2.2, patrol), over(free, watched, avoid) }],
        IF_FLEEING({
            when query senses [{ let it = gaze(Patrol); GazeX = it.place[0]; GazeY = it.place[1]; R = it.radius }]
                and |=goals [{ berth(InTheOpen,RoundACorner) }]
            then {
                update map [{ view(GazeX, GazeY, R, watched), over(free, avoid) }],
                update map [{ view(X, Y, InTheOpen, avoid), over(free) }],
                update map [{ view(GazeX, GazeY, InTheOpen, avoid), over(free) }],
                update map [{ disc(GazeX, GazeY, RoundACorner, avoid), over(free) }]
            }
        })
    }
})
