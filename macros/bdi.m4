divert(-1)
// Patterns for agents with beliefs and goals. doc/macro-library.md explains each.
//
// A goal is an atom in the ASP module that GOAL_BASE names. A condition is any query, and a behaviour
// any mst. No pattern calls another, so that an argument is scanned only once more, whatever it holds.

ifdef(`GOAL_BASE', `', `define(`GOAL_BASE', `goals')')

define(`BDI_TAKES', `ifelse(`$1', `$2', `', `m4_fatal(`this pattern takes $2 arguments ($3), but is given $1',
    `a comma ends an argument, unless the whole argument is in braces or quotes')')')

define(`TRIGGER', `BDI_TAKES($#, 2, `goal, behaviour'){ when |=GOAL_BASE [{ $1 }] then { $2 } }')

define(`ADOPT', `BDI_TAKES($#, 2, `goal, condition'){ when each ($2) and not |=GOAL_BASE [{ $1 }] then add GOAL_BASE [{ $1 }] }')

define(`DROP', `BDI_TAKES($#, 2, `goal, condition'){ when each |=GOAL_BASE [{ $1 }] and ($2) then del GOAL_BASE [{ $1 }] }')

define(`ACHIEVE', `BDI_TAKES($#, 5, `goal, wanted, achieved, hopeless, behaviour')first {
    when each |=GOAL_BASE [{ $1 }] and (($3) or ($4)) then del GOAL_BASE [{ $1 }] ;
    when each ($2) and not |=GOAL_BASE [{ $1 }] and not (($3) or ($4)) then add GOAL_BASE [{ $1 }] ;
    when |=GOAL_BASE [{ $1 }] then { $5 }
}')

define(`MAINTAIN', `BDI_TAKES($#, 3, `goal, holds, behaviour'){ when |=GOAL_BASE [{ $1 }] and not ($2) then { $3 } }')

define(`CYCLE', `BDI_TAKES($#, 3, `perceive, deliberate, act'){ { $1 }, { $2 }, { $3 } }')

define(`INTERRUPT', `BDI_TAKES($#, 5, `goal, begins, over, handler, routine'){
    { when each |=GOAL_BASE [{ $1 }] and ($3) then del GOAL_BASE [{ $1 }] },
    { when each ($2) and not |=GOAL_BASE [{ $1 }] then add GOAL_BASE [{ $1 }] },
    when |=GOAL_BASE [{ $1 }] then { $4 } else { $5 }
}')

divert(0)dnl
