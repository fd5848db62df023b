divert(-1)
// Patterns that join the `plan` module to beliefs and a body. doc/macro-library.md explains each.
//
// PLANNER names the module. A condition is any query, and a behaviour any mst.

ifdef(`PLANNER', `', `define(`PLANNER', `plan')')

define(`PLAN_TAKES', `ifelse(`$1', `$2', `', `m4_fatal(`this pattern takes $2 arguments ($3), but is given $1',
    `a comma ends an argument, unless the whole argument is in braces or quotes')')')

define(`MIRROR', `PLAN_TAKES($#, 2, `fact, condition'){
    { when each holds PLANNER [{ $1 }] and not ($2) then del PLANNER [{ $1 }] },
    { when each ($2) and not holds PLANNER [{ $1 }] then add PLANNER [{ $1 }] }
}')

define(`PURSUE', `PLAN_TAKES($#, 2, `goal, condition'){
    { when each wanted PLANNER [{ $1 }] and not ($2) then drop PLANNER [{ $1 }] },
    { when each ($2) and not wanted PLANNER [{ $1 }] then want PLANNER [{ $1 }] }
}')

define(`ATTEMPT', `PLAN_TAKES($#, 3, `action, behaviour, succeeded'){ when next PLANNER [{ $1 }] then {
    { $2 },
    when not not ($3) then done PLANNER [{ $1 }] else failed PLANNER [{ $1 }]
} }')

define(`CARRY_OUT', `PLAN_TAKES($#, 4, `action, behaviour, succeeded, failed'){ when next PLANNER [{ $1 }] then {
    when not not ($3) then done PLANNER [{ $1 }]
    else when not not ($4) then failed PLANNER [{ $1 }]
    else { $2 }
} }')

divert(0)dnl
