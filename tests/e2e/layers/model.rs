//! Random layers under random percepts, against the manual's rules written out plainly.

use jazzyk_sdk::Random;

const THINGS: [&str; 3] = ["ant", "bee", "cow"];

#[derive(Default)]
struct Job {
    number: usize,
    steps: u64,
    /// `None` before it starts.
    worked: Option<u64>,
    is_running: bool,
}

#[derive(Default)]
struct Layer {
    /// Any of these, each a thing and whether it is seen.
    trigger: Vec<(&'static str, bool)>,
    is_once: bool,
    overrides: bool,
    stages: Vec<Vec<Job>>,
    stage: usize,
    is_under_way: bool,
    is_acting: bool,
    is_spent: bool,
}

impl Layer {
    fn random(random: &mut Random, jobs: &mut usize) -> Layer {
        let mut below = |bound: u64| random.below(bound);
        let trigger = (0..below(3)).map(|_| (THINGS[below(3) as usize], below(4) > 0)).collect();
        let mut layer =
            Layer { trigger, is_once: below(3) == 0, overrides: below(4) > 0, ..Layer::default() };
        for _ in 0..=below(3) {
            let numbers = *jobs..=*jobs + below(2) as usize;
            *jobs = numbers.end() + 1;
            layer
                .stages
                .push(numbers.map(|number| Job { number, steps: 1 + below(3), ..Job::default() }).collect());
        }
        layer
    }

    fn sentence(&self) -> String {
        let seen = self
            .trigger
            .iter()
            .map(|(thing, is)| format!("I see {} {thing}", if *is { "the" } else { "no" }));
        let job = |job: &Job| format!("work at job {} in {} steps", job.number, job.steps);
        let stages = self.stages.iter().map(|stage| stage.iter().map(job).collect::<Vec<_>>().join(" and "));
        let opener = match (self.trigger.is_empty(), self.is_once) {
            (true, true) => "At the start",
            (true, false) => "Always",
            (false, true) => "Once ",
            (false, false) => "If ",
        };
        let (seen, stages) =
            (seen.collect::<Vec<_>>().join(" or "), stages.collect::<Vec<_>>().join(", then "));
        format!("{opener}{seen}, {stages}{}.\n", if self.overrides { "" } else { ", without overriding" })
    }

    fn stop(&mut self, is_over: impl Fn(&Job) -> bool, log: &mut Vec<String>) {
        for job in self.stages[self.stage].iter_mut().filter(|job| job.is_running && is_over(job)) {
            job.is_running = false;
            log.push(format!("stop {}", job.number));
        }
    }

    fn go_to_stage(&mut self, stage: usize) {
        self.stage = stage;
        self.stages[stage].iter_mut().for_each(|job| job.worked = None);
    }
}

fn step(layers: &mut [Layer], seen: &str) -> Vec<String> {
    let (mut log, is_done) = (Vec::new(), |job: &Job| job.worked == Some(job.steps));
    for layer in layers.iter_mut().filter(|layer| layer.is_acting) {
        layer.stop(is_done, &mut log);
        if layer.stages[layer.stage].iter().all(is_done) {
            layer.go_to_stage((layer.stage + 1) % layer.stages.len());
            if layer.is_once && layer.stage == 0 {
                (layer.is_spent, layer.is_under_way) = (true, false);
            }
        }
    }
    let mut is_overridden = false;
    for layer in layers.iter_mut() {
        let holds =
            layer.trigger.is_empty() || layer.trigger.iter().any(|(thing, is)| seen.contains(thing) == *is);
        layer.is_spent &= holds;
        layer.is_acting =
            !is_overridden && !layer.is_spent && (holds || (layer.is_once && layer.is_under_way));
        if !layer.is_acting {
            layer.stop(|_| true, &mut log);
        }
        if !is_overridden {
            layer.is_under_way = layer.is_acting;
        }
        if !layer.is_under_way {
            layer.go_to_stage(0);
        }
        is_overridden |= layer.is_acting && layer.overrides;
    }
    for layer in layers.iter_mut().filter(|layer| layer.is_acting) {
        for job in layer.stages[layer.stage].iter_mut().filter(|job| !is_done(job)) {
            if !std::mem::replace(&mut job.is_running, true) {
                log.push(format!("{} {}", if job.worked.is_some() { "resume" } else { "start" }, job.number));
            }
            *job.worked.get_or_insert(0) += 1;
            log.push(format!("work {}", job.number));
        }
    }
    log
}

#[test]
fn random_layers_start_stop_and_resume_as_the_manual_says() {
    let mut resumptions = 0;
    for seed in 0..25 {
        let (random, mut jobs) = (&mut Random::new(seed), 0);
        let mut layers: Vec<_> = (0..4).map(|_| Layer::random(random, &mut jobs)).collect();
        let mut are_seen = [false; 3];
        let mut look = |_| {
            are_seen[random.below(3) as usize] = random.below(3) == 0;
            THINGS.iter().zip(are_seen).filter(|(_, is)| *is).map(|(thing, _)| *thing).collect::<String>()
        };
        let script: Vec<String> = (0..80).map(&mut look).collect();
        let text: String = layers.iter().map(Layer::sentence).collect();
        let steps = script.iter().zip(1..).map(|(seen, count)| (count, step(&mut layers, seen)));
        let expected: Vec<_> =
            steps.flat_map(|(count, log)| log.into_iter().map(move |it| format!("{count} {it}"))).collect();
        let script: Vec<&str> = script.iter().map(String::as_str).collect();
        assert_eq!(super::run(&text, &script), expected.join("; "), "{text}{script:?}");
        resumptions += expected.iter().filter(|line| line.contains("resume")).count();
    }
    assert!(resumptions > 20, "{resumptions}");
}
