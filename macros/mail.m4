divert(-1)
// Patterns for agents that talk: tell, ask, achieve and the contract net. doc/macro-library.md explains each.
//
// No name here is one of bdi.m4's. No pattern calls another, so that an argument is scanned only once more.

ifdef(`MAILBOX', `', `define(`MAILBOX', `mail')')
ifdef(`BELIEF_BASE', `', `define(`BELIEF_BASE', `beliefs')')
ifdef(`GOAL_BASE', `', `define(`GOAL_BASE', `goals')')

define(`MAIL_TAKES', `ifelse(`$1', `$2', `', `m4_fatal(`this pattern takes $2 arguments ($3), but is given $1',
    `a comma ends an argument, unless the whole argument is in braces or quotes')')')

define(`ON_MAIL', `MAIL_TAKES($#, 3, `from, message, behaviour'){
    when oldest MAILBOX [{ $1, $2 }] then { remove MAILBOX [{ $1, $2 }], { $3 } }
}')

define(`TELL', `MAIL_TAKES($#, 2, `to, belief')send MAILBOX [{ $1, tell($2) }]')

define(`ON_TELL', `MAIL_TAKES($#, 2, `from, belief'){
    when oldest MAILBOX [{ $1, tell($2) }] then { remove MAILBOX [{ $1, tell($2) }], add BELIEF_BASE [{ $2 }] }
}')

define(`ASK', `MAIL_TAKES($#, 2, `to, question')send MAILBOX [{ $1, ask($2) }]')

define(`ON_ASK', `MAIL_TAKES($#, 4, `from, question, answer, condition'){
    when oldest MAILBOX [{ $1, ask($2) }] then {
        remove MAILBOX [{ $1, ask($2) }],
        when ($4) then send MAILBOX [{ $1, reply($2, $3) }] else send MAILBOX [{ $1, sorry($2) }]
    }
}')

define(`DELEGATE', `MAIL_TAKES($#, 2, `to, goal')send MAILBOX [{ $1, achieve($2) }]')

define(`ON_DELEGATE', `MAIL_TAKES($#, 2, `from, goal'){
    when oldest MAILBOX [{ $1, achieve($2) }] then { remove MAILBOX [{ $1, achieve($2) }], add GOAL_BASE [{ $2 }] }
}')

// A timer of no seconds is due until it is cancelled, so it can mark the tasks that are open to bids.
define(`ANNOUNCE', `MAIL_TAKES($#, 3, `to, task, seconds'){
    broadcast MAILBOX [{ $1, cfp($2) }],
    start clock [{ bids_open($2), 0 }],
    start clock [{ bids_close($2), $3 }]
}')

// An award comes before a call, so that a bid allows for the work that is already won.
define(`BID', `MAIL_TAKES($#, 6, `from, task, cost, condition, won, lost')first {
    when oldest MAILBOX [{ $1, accept($2, $3) }] then { remove MAILBOX [{ $1, accept($2, $3) }], { $5 } } ;
    when oldest MAILBOX [{ $1, reject($2, $3) }] then { remove MAILBOX [{ $1, reject($2, $3) }], { $6 } } ;
    when oldest MAILBOX [{ $1, cfp($2) }] then {
        remove MAILBOX [{ $1, cfp($2) }],
        when ($4) then send MAILBOX [{ $1, propose($2, $3) }]
    }
}')

// The first rule is for bids that come late. Losers hear before the award's behaviour runs, since that may end the agent.
define(`AWARD', `MAIL_TAKES($#, 5, `task, winner, cost, awarded, unwanted')first {
    when each received MAILBOX [{ $2, propose($1, $3) }] and not due clock [{ bids_open($1) }] then {
        remove MAILBOX [{ $2, propose($1, $3) }],
        send MAILBOX [{ $2, reject($1, $3) }]
    } ;
    when due clock [{ bids_close($1) }] then {
        cancel clock [{ bids_close($1) }],
        cancel clock [{ bids_open($1) }],
        update rhai [{ let lowest_bid = (); }],
        { when each received MAILBOX [{ _, propose($1, $3) }] then
            update rhai [{ if lowest_bid == () || $3 < lowest_bid { lowest_bid = $3 } }] },
        when query rhai [{ lowest_bid != () }] and query rhai [{ $3 = lowest_bid }]
            and oldest MAILBOX [{ $2, propose($1, $3) }]
        then {
            remove MAILBOX [{ $2, propose($1, $3) }],
            send MAILBOX [{ $2, accept($1, $3) }],
            { when each received MAILBOX [{ Mail_Loser, propose($1, Mail_Bid) }] then {
                remove MAILBOX [{ Mail_Loser, propose($1, Mail_Bid) }],
                send MAILBOX [{ Mail_Loser, reject($1, Mail_Bid) }]
            } },
            { $4 }
        } else { $5 }
    }
}')

divert(0)dnl
