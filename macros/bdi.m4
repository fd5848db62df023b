divert(-1)
// Patterns for agents with beliefs and goals. doc/macro-library.md explains each.
//
// A goal is an atom in the ASP module that GOAL_BASE names. A condition is any query, and a behaviour
// any mst. No pattern calls another, so that an argument is scanned only once more, whatever it holds.

ifdef(`GOAL_BASE', `', `define(`GOAL_BASE', `goals')')

// TRIGGER(goal, behaviour)
define(`TRIGGER', `{ when |=GOAL_BASE [{ $1 }] then { $2 } }')

// ADOPT(goal, condition)
define(`ADOPT', `{ when each ($2) and not |=GOAL_BASE [{ $1 }] then add GOAL_BASE [{ $1 }] }')

// DROP(goal, condition)
define(`DROP', `{ when each |=GOAL_BASE [{ $1 }] and ($2) then del GOAL_BASE [{ $1 }] }')

// ACHIEVE(goal, wanted, achieved, hopeless, behaviour)
define(`ACHIEVE', `first {
    when each |=GOAL_BASE [{ $1 }] and (($3) or ($4)) then del GOAL_BASE [{ $1 }] ;
    when each ($2) and not |=GOAL_BASE [{ $1 }] and not (($3) or ($4)) then add GOAL_BASE [{ $1 }] ;
    when |=GOAL_BASE [{ $1 }] then { $5 }
}')

// MAINTAIN(goal, holds, behaviour)
define(`MAINTAIN', `{ when |=GOAL_BASE [{ $1 }] and not ($2) then { $3 } }')

// CYCLE(perceive, deliberate, act)
define(`CYCLE', `{ { $1 }, { $2 }, { $3 } }')

// INTERRUPT(goal, begins, over, handler, routine)
define(`INTERRUPT', `{
    { when each |=GOAL_BASE [{ $1 }] and ($3) then del GOAL_BASE [{ $1 }] },
    { when each ($2) and not |=GOAL_BASE [{ $1 }] then add GOAL_BASE [{ $1 }] },
    when |=GOAL_BASE [{ $1 }] then { $4 } else { $5 }
}')

divert(0)dnl
