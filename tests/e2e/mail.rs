//! The `mail` module in one process, its macros, and the agents that show them.

use std::collections::BTreeMap;

use jazzyk_tests::{Jazzyk, Outcome, root};

/// `jazzyk team.toml`, of agents with these names and programs. `node*3` is three of them.
pub fn team(agents: &[(&str, &str)]) -> Jazzyk {
    let (mut jazzyk, mut file) = (Jazzyk::default().arg("team.toml"), String::new());
    for (name, program) in agents {
        let (name, count) = name.split_once('*').map_or((*name, None), |(name, count)| (name, Some(count)));
        file += &format!("[[agent]]\nname = \"{name}\"\nprogram = \"{name}.jz\"\n");
        file.extend(count.map(|count| format!("count = {count}\n")));
        jazzyk = jazzyk.file(&format!("{name}.jz"), program);
    }
    jazzyk.file("team.toml", file)
}

fn in_lockstep(agents: &[(&str, &str)]) -> Jazzyk {
    team(agents).args("--lockstep")
}

/// A program that runs `start` in its first step, and `rules` from then on.
fn once(start: &str, rules: &str) -> String {
    format!(
        "include(`mail.m4') notify clock on initialize [{{ begin, 0 }}]
        when due clock [{{ begin }}] then {{ cancel clock [{{ begin }}], {start} }} else {{ {rules} }}"
    )
}

const SHOW_ALL: &str = "when each received mail [{ From, M }] and self mail [{ Me }] then {
    print io [{ $From to $Me: $M }], remove mail [{ From, M }]
}";

#[test]
fn received_matches_oldest_first_and_remove_takes_the_oldest_match() {
    let letters = ["a(1)", "b(2)", "a(3)", "a(1)", "[2, 2]", "[2, 3]"];
    let sends = letters.map(|message| format!("send mail [{{ agent, {message} }}]")).join(", ");
    let rules = "{ when each received mail [{ _, a(N) }] then print io [{ a $N }] },
        { when received mail [{ From, [X, X] }] then print io [{ $From twice $X }] },
        remove mail [{ _, a(1) }], remove mail [{ _, [_, _] }], remove mail [{ nobody, _ }],
        { when oldest mail [{ _, a(N) }] then print io [{ oldest $N }] },
        { when each |=mail [{ agent, M }] then print io [{ left $M }] }, exit";
    let expected = "a 1\na 3\na 1\nagent twice 2\noldest 3\nleft b(2)\nleft a(3)\nleft a(1)\nleft (2,3)\n";
    Jazzyk::agent(once(&sends, rules)).run().has_status(0).prints(expected);
}

#[test]
fn a_large_mailbox_answers_as_a_small_one_does() {
    let rules = "{ when each query rhai [{ K = one_of([1, 3.0, 1]) }] and oldest mail [{ _, n(K, _) }]
        then remove mail [{ _, n(K, _) }] },
        { when each query rhai [{ K = one_of([3, 1]) }] and received mail [{ _, n(K, N) }]
            and query rhai [{ N < 12 }] then print io [{ $K $N }] }, exit";
    for count in [12, 1000] {
        let fill = format!(
            "when each query rhai [{{ N = one_of(0..{count}); K = N % 4 }}] then send mail [{{ agent, n(K, N) }}]"
        );
        Jazzyk::agent(once(&fill, rules)).run().has_status(0).prints("3 7\n3 11\n1 9\n");
    }
}

#[test]
fn letters_keep_their_order_per_sender_on_several_threads() {
    let sender = "{ when each query rhai [{ N = one_of(0..500) }] then send mail [{ sink, N }] }, exit";
    let sink = "when oldest mail [{ From, N }] then { remove mail [{ From, _ }], print io [{ $From $N }] }";
    let outcome = team(&[("node*4", sender), ("sink", sink)]).args("--threads 3").run().has_status(0);
    let mut numbers = BTreeMap::<_, Vec<usize>>::new();
    for (from, number) in outcome.stdout.lines().filter_map(|line| line.split_once(' ')) {
        numbers.entry(from).or_default().push(number.parse().unwrap());
    }
    assert_eq!(numbers.into_values().collect::<Vec<_>>(), vec![Vec::from_iter(0..500); 4]);
}

#[test]
fn a_broadcast_reaches_the_others_that_match_and_use_mail() {
    let ann = once("broadcast mail [{ all }], broadcast mail [{ node(_), some }]", SHOW_ALL);
    let outcome =
        in_lockstep(&[("ann", &ann), ("bob", SHOW_ALL), ("node*2", SHOW_ALL), ("deaf", "exit")]).run();
    outcome.has_status(0).prints(
        "ann to bob: all\nann to node(0): all\nann to node(0): some\nann to node(1): all\nann to node(1): some\n",
    );
}

#[test]
fn what_cannot_be_delivered_comes_back_with_the_reason() {
    let sends = ["nobody, 1", "small, 2", "small, 3", "deaf, 4", "gone, 5", "careless, 6"];
    let ann = once(&sends.map(|letter| format!("send mail [{{ {letter} }}]")).join(", "), SHOW_ALL);
    let outcome = in_lockstep(&[
        ("ann", &ann),
        ("small", "declare module mail as mail(capacity = 1) when false then skip"),
        ("deaf", "when false then skip"),
        ("gone", "when self mail [{ _ }] then exit"),
        ("careless", "when received mail [{ _, _ }] then exit"),
    ]);
    let returned =
        ["nobody,1,unknown", "small,3,full", "deaf,4,no_mailbox", "gone,5,ended", "careless,6,left"];
    let expected = returned.map(|it| format!("postmaster to ann: undelivered({it})\n")).concat();
    outcome.run().has_status(0).prints(&expected);
}

#[test]
fn a_letter_that_nobody_can_get_is_a_warning() {
    let ann = "send mail [{ nobody, 1 }], send mail [{ nobody, 2 }], exit";
    in_lockstep(&[("ann", ann)]).run().has_status(0).says(&["2 letters", "undelivered(nobody,1,unknown)"]);
    let cut_short = in_lockstep(&[("ann", "send mail [{ ann, again }]")]).args("--steps 1").run();
    cut_short.has_status(0).says(&["1 letter had not been delivered", "`again` from `ann`"]);
}

#[test]
fn a_checkpoint_keeps_the_letters_under_way() {
    let ann = once("send mail [{ bob, hello }]", SHOW_ALL);
    let first = in_lockstep(&[("ann", &ann), ("bob", SHOW_ALL)]).args("--steps 1 --checkpoint c.jzc").run();
    assert_eq!((first.status, &*first.stdout, &*first.stderr), (0, "", ""));
    first.then().args("team.toml --resume c.jzc").run().has_status(0).prints("ann to bob: hello\n");
}

#[test]
fn an_agent_that_is_restarted_keeps_its_letters() {
    let ann = "send mail [{ bob, keep }], send mail [{ bob, poison }], exit";
    let bob = format!(
        "when received mail [{{ _, poison }}] then {{ remove mail [{{ _, poison }}], update rhai [{{ throw 1 }}] }}
        else {SHOW_ALL}"
    );
    let jazzyk = in_lockstep(&[("ann", ann), ("bob", &bob)]);
    let file = std::fs::read_to_string(jazzyk.folder().join("team.toml")).unwrap();
    jazzyk.file("team.toml", file + "restart = 1").run().has_status(1).prints("ann to bob: keep\n");
}

#[test]
fn mistakes_are_located() {
    for (program, parts) in [
        ("send mail [{ hello }]", ["agent.jz:1:", "a receiver and a message"]),
        ("remove mail [{ From, hello }]", ["agent.jz:1:16", "`From`"]),
        ("broadcast mail [{ node(_), p(_) }]", ["agent.jz:1:30", "has no value"]),
        ("declare module m as mail(capacity = 0) exit", ["agent.jz:1:", "1 or more"]),
        ("include(`mail.m4')\nTELL(bob, a, b)", ["agent.jz:2:", "takes 2 arguments (to, belief)"]),
    ] {
        Jazzyk::agent(program).run().has_status(2).says(&parts);
    }
    in_lockstep(&[("postmaster", SHOW_ALL)]).run().has_status(1).says(&["no agent can be called"]);
    let two = "declare module a as mail declare module b as mail exit";
    in_lockstep(&[("ann", two)]).run().has_status(1).says(&["an agent has one mailbox"]);
}

#[test]
#[ignore = "takes a while: make test-all"]
fn mail_and_the_arena_pass_the_conformance_kit_with_their_commons() {
    for (name, sample) in [("mail", "send [{ agent, hello }]"), ("arena", "steer [{ 1, forward }]")] {
        let outcome = Jazzyk::default().args(&format!("modules --test {name} --sample")).arg(sample).run();
        let passed = outcome.stdout.contains("ok       snapshot round trip");
        assert!(passed && outcome.status == 0, "{name}:\n{}", outcome.stdout);
    }
}

#[test]
fn the_macros_take_only_what_their_patterns_match() {
    let ann = once(
        "TELL(bob, price(tea, 3)), TELL(bob, rumour), DELEGATE(bob, buy(tea)), DELEGATE(bob, quit),
        ASK(bob, cost(tea)), ASK(bob, cost(gold)), send mail [{ bob, show }]",
        SHOW_ALL,
    );
    let bob = "define(`MAILBOX', `post') define(`BELIEF_BASE', `facts') define(`GOAL_BASE', `aims')
        include(`mail.m4') include(`bdi.m4')
        declare module post as mail declare module facts as asp declare module aims as asp
        first {
            ON_TELL(_, price(Item, Price)) ;
            ON_DELEGATE(ann, buy(Item)) ;
            ON_ASK(Asker, cost(Item), euros(Price), |=facts [{ price(Item, Price) }]) ;
            ON_MAIL(From, show, {
                TRIGGER(buy(Item), print io [{ $From wants $Item }]),
                when each received post [{ _, M }] then print io [{ left: $M }]
            })
        }";
    in_lockstep(&[("ann", &ann), ("bob", bob)]).run().has_status(0).prints(
        "bob to ann: reply(cost(tea),euros(3))\nbob to ann: sorry(cost(gold))\n\
         ann wants tea\nleft: tell(rumour)\nleft: achieve(quit)\n",
    );
}

#[test]
fn a_contract_net_answers_every_bid_and_accepts_the_earliest_lowest() {
    let manager = once(
        "ANNOUNCE(_, job(a), 5), ANNOUNCE(worker(_), job(b), 5), ANNOUNCE(_, job(c), 5)",
        "AWARD(job(J), Winner, Cost, print io [{ $J goes to $Winner for $Cost }], print io [{ nobody wants $J }])",
    );
    let worker = "include(`mail.m4') when self mail [{ worker(I) }] then
        BID(Manager, job(J), Cost, query rhai [{ J != \"c\" }] and query rhai [{ Cost = #{ a: [7, 5, 5], b: [0.5, 2, 1] }[J][I] }],
            print io [{ $I wins $J }], print io [{ $I loses $J at $Cost }])";
    let late = "notify clock on initialize [{ late, 9 }]
        when due clock [{ late }] then { cancel clock [{ late }], send mail [{ manager, propose(job(a), 1) }] } ;
        when received mail [{ _, reject(T, _) }] then { print io [{ too late for $T }], exit }";
    let outcome =
        in_lockstep(&[("manager", &manager), ("worker*3", worker), ("late", late)]).run().has_status(0);
    let mut lines: Vec<_> = outcome.stdout.lines().collect();
    lines.sort_unstable();
    let expected = [
        "0 loses a at 7",
        "0 wins b",
        "1 loses b at 2",
        "1 wins a",
        "2 loses a at 5",
        "2 loses b at 1",
        "a goes to worker(1) for 5",
        "b goes to worker(0) for 0.5",
        "nobody wants c",
        "too late for job(a)",
    ];
    assert_eq!(lines, expected);
}

fn example(name: &str, arguments: &str) -> Outcome {
    Jazzyk::default()
        .arg(root().join("agents").join(name).join("team.toml"))
        .args(arguments)
        .run()
        .has_status(0)
}

#[test]
fn the_token_goes_round_the_ring() {
    example("ring", "-D HOPS=1234").prints("the token stops at node(234)\n");
    example("ring", "-D HOPS=1234 -D NODES=100 --lockstep").prints("the token stops at node(34)\n");
}

/// Each parcel once, by the courier that got it.
pub fn assert_all_is_delivered(output: &str) {
    let pairs = |words: &str| {
        let pairs = output.lines().filter_map(|line| line.split(',').next()?.split_once(words));
        let mut pairs: Vec<_> = pairs.map(|(courier, parcel)| (parcel, courier)).collect();
        pairs.sort_unstable();
        pairs
    };
    let delivered = pairs(" has delivered the ");
    assert_eq!(pairs(" gets the "), delivered, "{output}");
    assert!(delivered.len() == 10 && delivered.is_sorted_by(|a, b| a.0 < b.0), "{output}");
    assert!(output.contains("all is delivered\n"), "{output}");
}

#[test]
fn the_couriers_share_the_deliveries_out() {
    let [one, two] =
        [1, 2].map(|threads| example("couriers", &format!("--lockstep --seed 7 --threads {threads}")));
    assert_all_is_delivered(&one.stdout);
    assert!((0..4).all(|number| one.stdout.contains(&format!("courier({number}) gets"))), "{}", one.stdout);
    assert_eq!((&one.stdout, &*one.stderr), (&two.stdout, ""));
    assert_all_is_delivered(&example("couriers", "-D SECONDS_A_BLOCK=0 -D BIDDING_SECONDS=0.005").stdout);
}

#[test]
fn a_string_may_spell_the_receivers_name() {
    let sends = r#"{ when each query rhai [{ To = one_of(["boss", "node(" + 1 + ")", "node"]) }]
        then send mail [{ To, hi }] }"#;
    let expected =
        "boss to boss: hi\npostmaster to boss: undelivered(\"node\",hi,unknown)\nboss to node(1): hi\n";
    in_lockstep(&[("boss", &once(sends, SHOW_ALL)), ("node*2", SHOW_ALL)])
        .run()
        .has_status(0)
        .prints(expected);
}

#[test]
fn returned_mail_that_its_sender_never_looks_at_gets_a_warning() {
    let warnings = |awaited: &str| {
        let rules = format!("when received mail [{{ _, {awaited} }}] then exit");
        let ann = once("send mail [{ bbo, hi }]", &rules);
        team(&[("ann", &ann), ("bob", SHOW_ALL)]).run().has_status(0).stderr
    };
    let warning = "1 letter came back unnoticed: `undelivered(bbo,hi,unknown)` from `postmaster` to `ann`";
    assert!(warnings("reply").contains(warning), "{}", warnings("reply"));
    assert!(!warnings("undelivered(_, _, _)").contains("warning"));
}
