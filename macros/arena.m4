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

// @trigger I [can] see/notice/spot/perceive/sense/detect {thing} | there is {thing} [around]
// @trigger {thing} is in sight | {thing} is visible | {thing} appears
define(`SEE', `nearest body [{ $1 }]')
// @trigger I [can] see/notice/spot someone/anyone/somebody/anybody
define(`SEE_ANYONE', `nearest body [{ anyone }]')
// @trigger I [can] see nobody | I [can] see no one | I am alone
define(`SEE_NOBODY', `not nearest body [{ anyone }]')
// @trigger {thing} is/comes within {number} [metres/meters/metre/meter/m] [of me]
// @trigger {thing} is/comes closer/nearer than {number} [metres/meters/metre/meter/m]
// @trigger I see {thing} within {number} [metres/meters/metre/meter/m]
define(`WITHIN', `close body [{ $1, $2 }]')
// @trigger I am within {number} [metres/meters/metre/meter/m] of {thing}
define(`AM_WITHIN', `close body [{ $2, $1 }]')
// @trigger {thing} is near | {thing} is/comes near/nearby/close | there is {thing} nearby | I am near {thing}
// @trigger I am close to {thing}
define(`NEAR', `close body [{ $1, 3 }]')
// @trigger someone/somebody/anyone/anybody is/comes near/nearby/close
define(`ANYONE_NEAR', `close body [{ anyone, 3 }]')
// @trigger I am within {number} [metres/meters/metre/meter/m] of {place}
define(`AM_WITHIN_PLACE', `inside body [{ $2, $1 }]')
// @trigger I am near {place} | I am close to {place}
define(`AM_NEAR_PLACE', `inside body [{ $1, 3 }]')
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
// @trigger I am hurt/injured/wounded/attacked | hurt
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
// @action approach [nearest] {thing} | go/walk/move/head [up] to [nearest] {thing}
// @action go/walk/move/head toward/towards {thing}
define(`APPROACH', `perform body [{ approach($1), $2 }]')
ARENA_ENDS(`APPROACH', 2)
// @action patrol [between/along/from] {places} [and back]
define(`PATROL', `perform body [{ patrol($1), $2 }]')
ARENA_LASTS(`PATROL')
// @action guard {place} | stand/stay/wait [guard] at/in/by {place}
define(`GUARD', `perform body [{ guard($1), $2 }]')
ARENA_LASTS(`GUARD')
// @action follow [nearest] {thing} | follow {it}
define(`FOLLOW', `perform body [{ follow($1), $2 }]')
ARENA_LASTS(`FOLLOW')
// @action chase [nearest] {thing} | run after {thing} | give chase {it}
define(`CHASE', `perform body [{ hurry(follow($1)), $2 }]')
ARENA_LASTS(`CHASE')
// @action flee from [nearest] {thing} | flee/avoid {thing} | run/get [away] from {thing} | escape [from] {thing}
// @action flee/escape {it} | run/get away {it}
define(`FLEE', `perform body [{ hurry(flee($1)), $2 }]')
ARENA_LASTS(`FLEE')
// @action attack [nearest] {thing} | attack {it}
define(`ATTACK', `perform body [{ attack($1), $2 }]')
ARENA_LASTS(`ATTACK')
// @action wander [around/about] [randomly/aimlessly] | explore | roam | walk/stroll around/about
// @action explore new regions/areas/places
define(`WANDER', `perform body [{ wander, $1 }]')
ARENA_LASTS(`WANDER')
// @action wander in {place} | wander/roam/walk/stroll/look around/about {place} | explore/browse {place}
define(`WANDER_IN', `perform body [{ wander($1), $2 }]')
ARENA_LASTS(`WANDER_IN')
// @action wait/pause/rest [for] {time}
define(`WAIT', `perform body [{ wait($1), $2 }]')
ARENA_ENDS(`WAIT', 2)
// The time counts from its arrival, which `guard … for` does not.
// @action wait/stay/stand/rest at/in/by {place} for {time}
define(`WAIT_AT', `perform body [{ go_to($1), way($3) }], perform body [{ wait($2), $3 }]')
define(`WAIT_AT_START', `restart body [{ way($3) }], restart body [{ $3 }]')
define(`WAIT_AT_RESUME', `restart body [{ way($3) }]')
define(`WAIT_AT_DONE', `done body [{ $3 }]')
// @action stand still | wait | stop | do nothing | stay where I am | do not move
define(`STAND', `perform body [{ stand, $1 }]')
ARENA_LASTS(`STAND')
// @action pick up [nearest] {thing} | pick {thing} up | take/get/grab/fetch/collect/buy/steal {thing}
define(`PICK_UP', `perform body [{ pick_up($1), $2 }]')
ARENA_ENDS(`PICK_UP', 2)
// @action eat/consume [nearest] {thing} | eat {it}
define(`EAT', `perform body [{ eat($1), $2 }]')
ARENA_ENDS(`EAT', 2)
// @action give it to {thing} | give/hand/bring/deliver what I carry/have to {thing} | hand/bring it to {thing}
define(`GIVE', `perform body [{ give($1), $2 }]')
ARENA_ENDS(`GIVE', 2)
// @action give/hand/deliver {thing} to {thing}
define(`GIVE_THING', `when carrying body [{ $1 }] then perform body [{ give($2), $3 }]')
define(`GIVE_THING_START', `restart body [{ $3 }]')
define(`GIVE_THING_RESUME', `skip')
define(`GIVE_THING_DONE', `(done body [{ $3 }] or not carrying body [{ $1 }])')
// @action put it away | drop it | drop what I carry/have | put away what I carry/have
define(`PUT_AWAY', `perform body [{ drop, $1 }]')
// @action drop {thing} | put {thing} away/down | put away/down {thing}
define(`DROP_THING', `when carrying body [{ $1 }] then perform body [{ drop, $2 }]')
// @action call/cry/shout for help
define(`CALL_FOR_HELP', `perform body [{ say("Help!"), $1 }]')
ARENA_ENDS(`CALL_FOR_HELP', 1)
// @action say/shout/yell {text} | call out {text}
define(`SAY', `perform body [{ say($1), $2 }]')
ARENA_ENDS(`SAY', 2)
