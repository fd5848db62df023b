// The arena's standard vocabulary for `.layers` files. An action's last argument names its progress.
declare module body as arena(echo = true)
declare module dice as clock

// ARENA_ENDS(NAME, N): the action ends by itself, and its Nth argument is the last.
define(`ARENA_ENDS', `
    define(`$1_START', `restart body [{ $$2 }]')
    define(`$1_RESUME', `skip')
    define(`$1_DONE', `done body [{ $$2 }]')')
// ARENA_LASTS(NAME): the action goes on until it is stopped, and always from where it was.
define(`ARENA_LASTS', `define(`$1_START', `skip')')

define(`SECONDS_NOW', `time body [{ $1 }]')

// @trigger I [can] see/notice/spot {thing} | there is {thing} [around] | {thing} is in sight | {thing} appears
define(`SEE', `nearest body [{ $1 }]')
// @trigger I [can] see/notice/spot someone/anyone/somebody/anybody
define(`SEE_ANYONE', `nearest body [{ anyone }]')
// @trigger {thing} is/comes within {number} [metres/meters/metre/meter/m] [of me]
// @trigger {thing} is/comes closer/nearer than {number} [metres/meters/metre/meter/m]
// @trigger I see {thing} within {number} [metres/meters/metre/meter/m]
define(`WITHIN', `close body [{ $1, $2 }]')
// @trigger I am within {number} [metres/meters/metre/meter/m] of {thing}
define(`AM_WITHIN', `close body [{ $2, $1 }]')
// @trigger {thing} is near | {thing} is/comes near/nearby/close | there is {thing} nearby | I am near {thing}
define(`NEAR', `close body [{ $1, 3 }]')
// @trigger I am at/in/inside {place} | I [have] reached {place} | I reach {place} | I arrive at {place}
define(`AM_AT', `inside body [{ $1 }]')
// @trigger I am carrying/holding {thing} | I have/carry/hold {thing}
define(`CARRY', `carrying body [{ $1 }]')
// @trigger I am carrying/holding something/anything | I have/carry/hold something/anything
define(`CARRY_ANY', `carrying body [{ }]')
// @trigger I [can] hear a call/cry/shout for help | someone/somebody calls/cries/shouts for help
define(`HEAR_HELP', `hear body [{ "help" }]')
// @trigger I [can] hear {text} | someone/somebody says/shouts/calls {text} | I hear someone say/shout {text}
define(`HEAR', `hear body [{ $1 }]')
// @trigger I am hurt/injured/wounded/attacked
define(`HURT', `hurt body [{ }]')
// @trigger I am stuck/blocked
define(`STUCK', `blocked body [{ }]')
// @trigger {time} has/have passed
define(`PASSED', `elapsed body [{ $1 }]')
// @chance a chance of {number} comes up
define(`CHANCE', `chance dice [{ $1 }]')

// @action go to {place} | go/walk/move/head/return [back] to {place} | go/walk/return {place} | visit {place}
define(`GO_TO', `perform body [{ go_to($1), $2 }]')
ARENA_ENDS(`GO_TO', 2)
// @action run to {place} | run/hurry/rush/flee/escape [back/away] to {place} | run/hurry {place}
define(`RUN_TO', `perform body [{ hurry(go_to($1)), $2 }]')
ARENA_ENDS(`RUN_TO', 2)
// @action approach {thing} | go/walk/move/head [up] to {thing} | go/walk/move/head toward/towards {thing}
define(`APPROACH', `perform body [{ approach($1), $2 }]')
ARENA_ENDS(`APPROACH', 2)
// @action patrol [between/along/from] {places}
define(`PATROL', `perform body [{ patrol($1), $2 }]')
ARENA_LASTS(`PATROL')
// @action guard {place} | stand/stay/wait [guard] at/in/by {place}
define(`GUARD', `perform body [{ guard($1), $2 }]')
ARENA_LASTS(`GUARD')
// @action follow {thing} | follow {it}
define(`FOLLOW', `perform body [{ follow($1), $2 }]')
ARENA_LASTS(`FOLLOW')
// @action chase {thing} | run after {thing} | give chase {it}
define(`CHASE', `perform body [{ hurry(follow($1)), $2 }]')
ARENA_LASTS(`CHASE')
// @action flee from {thing} | flee/avoid {thing} | run/get [away] from {thing} | escape [from] {thing}
// @action flee/escape {it} | run/get away {it}
define(`FLEE', `perform body [{ hurry(flee($1)), $2 }]')
ARENA_LASTS(`FLEE')
// @action attack {thing} | attack {it}
define(`ATTACK', `perform body [{ attack($1), $2 }]')
ARENA_LASTS(`ATTACK')
// @action wander [around/about] [randomly/aimlessly] | explore | roam | walk/stroll around/about
define(`WANDER', `perform body [{ wander, $1 }]')
ARENA_LASTS(`WANDER')
// @action wander in {place} | wander/roam/walk/stroll/look around/about {place} | explore/browse {place}
define(`WANDER_IN', `perform body [{ wander($1), $2 }]')
ARENA_LASTS(`WANDER_IN')
// @action wait/pause/rest [for] {time}
define(`WAIT', `perform body [{ wait($1), $2 }]')
ARENA_ENDS(`WAIT', 2)
// @action stand still | wait | stop | do nothing | stay where I am | do not move
define(`STAND', `perform body [{ stand, $1 }]')
ARENA_LASTS(`STAND')
// @action pick up {thing} | pick {thing} up | take/get/grab/fetch/collect/buy/steal {thing}
define(`PICK_UP', `perform body [{ pick_up($1), $2 }]')
ARENA_ENDS(`PICK_UP', 2)
// @action eat/consume {thing} | eat {it}
define(`EAT', `perform body [{ eat($1), $2 }]')
ARENA_ENDS(`EAT', 2)
// @action give it to {thing} | give/hand/bring/deliver what I carry/have to {thing} | hand/bring it to {thing}
define(`GIVE', `perform body [{ give($1), $2 }]')
ARENA_ENDS(`GIVE', 2)
// @action put it away | drop it | drop what I carry/have | put away what I carry/have
define(`DROP', `perform body [{ drop, $1 }]')
// @action drop {thing} | put {thing} away/down | put away/down {thing}
define(`DROP_THING', `when carrying body [{ $1 }] then perform body [{ drop, $2 }]')
// @action call/cry/shout for help
define(`CALL_FOR_HELP', `perform body [{ say("Help!"), $1 }]')
ARENA_ENDS(`CALL_FOR_HELP', 1)
// @action say/shout/yell {text} | call out {text}
define(`SAY', `perform body [{ say($1), $2 }]')
ARENA_ENDS(`SAY', 2)
