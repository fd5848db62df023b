//! A game with its own loop, in which a Jazzyk agent plays the paddle: `cargo run --release --example game`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jazzyk_runtime::embed::{Error, Loader};
use jazzyk_sdk::pattern::{Matcher, Pattern, Purpose};
use jazzyk_sdk::{About, Answers, Call, Formula, Module, Operator, Result, Role, Scope, Settings, Value};

const PLAYER: &str = "
    when sense court [{ ball(B) }] and sense court [{ paddle(P) }] then {
        when query rhai [{ B < P }] then act court [{ left }] ;
        when query rhai [{ B > P }] then act court [{ right }]
    }";

#[derive(Default)]
struct Court {
    ball: i64,
    paddle: i64,
}

/// The agent's body: it shares the court with the game.
struct Body(Arc<Mutex<Court>>);

impl Module for Body {
    const ABOUT: About = About::new("court", "a ball and a paddle")
        .queries(&[Operator::new("sense", "ball(X) or paddle(X)")])
        .updates(&[Operator::new("act", "left or right")]);
    type Configuration = Arc<Mutex<Court>>;
    type Handle = Pattern;

    fn configure(_: &Settings<'_>, _: &mut Call<'_>) -> Result<Self::Configuration> {
        Ok(Arc::default())
    }

    fn prepare(_: &mut Self::Configuration, formula: &Formula<'_>, scope: &mut Scope<'_>) -> Result<Pattern> {
        Pattern::parse(
            formula.text,
            if formula.role == Role::Query { Purpose::Query } else { Purpose::Build },
            scope,
        )
    }

    fn initialize(court: &Self::Configuration, _: &mut Call<'_>) -> Result<Body> {
        Ok(Body(Arc::clone(court)))
    }

    fn query(&mut self, pattern: &Pattern, arguments: &[&Value], answers: &mut Answers<'_>) -> Result<()> {
        let court = self.0.lock()?;
        let percepts =
            [Value::term("ball", [court.ball.into()]), Value::term("paddle", [court.paddle.into()])];
        let mut matcher = Matcher::new(arguments);
        for percept in &percepts {
            if matcher.matches(pattern, percept) {
                matcher.give(answers);
            }
        }
        Ok(())
    }

    fn update(&mut self, pattern: &Pattern, arguments: &[&Value], _: &mut Call<'_>) -> Result<()> {
        self.0.lock()?.paddle += match pattern.build(arguments).to_string().as_str() {
            "left" => -1,
            "right" => 1,
            other => return Err(jazzyk_sdk::Error::new(format!("the paddle cannot `{other}`"))),
        };
        Ok(())
    }
}

/// Serves each ball in turn, and counts those that the paddle reaches within ten frames.
fn play(serves: &[i64]) -> Result<usize, Error> {
    let court = Arc::new(Mutex::new(Court::default()));
    let loader = Loader::new().module::<jazzyk_rhai::Rhai>().module_with::<Body>(Arc::clone(&court));
    let mut player = loader.load_text("player.jz", PLAYER)?.start(1)?;

    let (mut time, mut hits) = (Duration::ZERO, 0);
    for &serve in serves {
        court.lock().unwrap().ball = serve;
        for _frame in 0..10 {
            time += Duration::from_secs(1) / 60;
            player.step(time)?;
        }
        let Court { ball, paddle } = *court.lock().unwrap();
        println!("ball at {ball}, paddle at {paddle}");
        hits += usize::from(ball == paddle);
    }
    player.finish().map(|()| hits)
}

fn main() -> Result<(), Error> {
    println!("{} hits", play(&[4, -3, 12, 9])?);
    Ok(())
}

#[test]
fn the_paddle_reaches_the_balls_within_its_range() {
    assert_eq!(play(&[4, -3, 12, 9]), Ok(3));
}
