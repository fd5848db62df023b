// The network avatar. It has a mind of its own, and shares only the town with the person.
declare module wires as asp (file = "worm.lp")
declare module worm as plan (domain = "network.pddl")

define(`WORM', { pushdef(`PLANNER', `worm')
    ATTEMPT(Move, {
        update world [{ worm_does(Move) }],
        print io [{ worm does $Move }]
    }, query world [{ town.worm.worked }]),

    // Each computer that it lands on shows it others, which become objects of its plans.
    when query world [{ Host = town.worm.place }] and not |=wires [{ scanned(Host) }] then {
        add wires [{ scanned(Host) }],
        add worm [{ runs_on(Host), cracked(Host) }],
        when each query world [{ Peer = one_of(links_of(Host)) }] then add wires [{ link(Host, Peer) }]
    },
    MIRROR(link(A, B), |=wires [{ link(A, B) }]),
    PURSUE(held(C), |=wires [{ explore(C) }]),
    PURSUE(down(C), |=wires [{ strike(C) }])
popdef(`PLANNER') })
