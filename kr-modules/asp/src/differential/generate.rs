//! Random facts, rules and queries. Predicates lie in layers, and only rules that read lower layers
//! make unbounded terms, so every program has an end.

use jazzyk_sdk::Random;

/// Name, arity and layer.
pub const PREDICATES: [(&str, usize, usize); 12] = [
    ("a", 1, 0),
    ("b", 1, 0),
    ("e", 2, 0),
    ("p", 1, 1),
    ("-p", 1, 1),
    ("r", 2, 1),
    ("n", 1, 1),
    ("q", 1, 2),
    ("s", 2, 2),
    ("t", 0, 2),
    ("u", 1, 3),
    ("w", 2, 3),
];
const COMPARISONS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];
const ODD_VALUES: [&str; 12] =
    ["#inf", "#sup", "x", "-x", "k", "\"s\"", "f(1)", "f(x)", "-f(2)", "(1,2)", "()", "g(0,1)"];
const HUGE_VALUES: [&str; 5] = ["2147483647", "-2147483648", "2147483646", "1073741825", "65536"];
const CLOSURES: [&str; 10] = [
    "r(X,Y) :- e(X,Y).",
    "r(X,Z) :- r(X,Y), e(Y,Z).",
    "r(X,Z) :- r(X,Y), r(Y,Z).",
    "r(Y,X) :- r(X,Y).",
    "p(X) :- a(X).",
    "p(Y) :- p(X), e(X,Y), not b(Y).",
    "n(Y) :- p(X), e(X,Y).",
    "p(Y) :- n(X), e(X,Y).",
    "n((X+1)\\7) :- n(X), not b(X).",
    "p(Z) :- p(X), p(Y), e(X,Z), e(Y,Z), X != Y.",
];

pub struct Generator {
    random: Random,
    /// Each case has a flavour, so that what is rare in general is common in some.
    pub has_search: bool,
    has_huge_values: bool,
    has_odd_values: bool,
    is_about_graphs: bool,
    /// The variables of the rule under way that are bound.
    bound: Vec<&'static str>,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let mut random = Random::new(seed);
        let (has_search, is_about_graphs) = (random.below(3) == 0, random.below(4) == 0);
        // clasp refuses sums past 32 bits.
        let has_huge_values = !has_search && !is_about_graphs && random.below(2) == 0;
        let has_odd_values = !is_about_graphs && random.below(2) == 0;
        Generator { random, has_search, has_huge_values, has_odd_values, is_about_graphs, bound: Vec::new() }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.below(bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn value(&mut self) -> String {
        match self.below(8) {
            0 | 1 if self.has_odd_values => self.pick(&ODD_VALUES).into(),
            2 if self.has_huge_values => self.pick(&HUGE_VALUES).into(),
            _ if self.is_about_graphs => self.below(if self.has_search { 4 } else { 9 }).to_string(),
            3 => format!("-{}", 1 + self.below(4)),
            _ => self.below(4).to_string(),
        }
    }

    fn atom(
        &mut self,
        layers: std::ops::Range<usize>,
        mut argument: impl FnMut(&mut Self) -> String,
    ) -> String {
        let fitting: Vec<_> = PREDICATES.into_iter().filter(|(_, _, layer)| layers.contains(layer)).collect();
        let (name, arity, _) = self.pick(&fitting);
        if arity == 0 {
            return name.into();
        }
        format!("{name}({})", (0..arity).map(|_| argument(self)).collect::<Vec<_>>().join(","))
    }

    pub fn fact(&mut self, may_be_pattern: bool) -> String {
        let argument =
            |this: &mut Self| if may_be_pattern && this.one_in(3) { "_".into() } else { this.value() };
        if self.is_about_graphs && !self.one_in(4) {
            return format!("e({},{}).", self.value(), argument(self));
        }
        let layers = if self.one_in(6) { 4 } else { 1 };
        self.atom(0..layers, argument) + "."
    }

    /// A bound variable or a value.
    fn known(&mut self) -> String {
        if self.bound.is_empty() || self.one_in(5) {
            self.value()
        } else {
            self.pick(&self.bound.clone()).into()
        }
    }

    fn term(&mut self) -> String {
        let (a, b) = (self.known(), self.known());
        match self.below(16) {
            0..=3 => {
                format!("({a}){}({b})", self.pick(&["+", "-", "*", "/", "\\", "/", "\\", "&", "?", "^"]))
            }
            4 => format!("-({a})"),
            5 => {
                if self.one_in(2) {
                    format!("|{a}|")
                } else {
                    format!("~({a})")
                }
            }
            6 => format!("f({a})"),
            7 => format!("({a};{b})"),
            8 => format!("(({a})\\3..{})", self.below(3)),
            9 if self.has_huge_values => format!("({a})**({b})"),
            _ => a,
        }
    }

    /// clingo works out bounds from linear comparisons as if nothing wrapped, so `?0` hides those that might.
    fn compared(&mut self) -> String {
        let term = self.term();
        let is_linear =
            [")+(", ")-(", ")*("].iter().any(|mark| term.contains(mark)) || term.starts_with("-(");
        if self.has_huge_values && is_linear { format!("({term})?0") } else { term }
    }

    fn pattern(&mut self, names: &[&'static str], binds: &mut Vec<&'static str>) -> String {
        let name = self.pick(names);
        let pattern = match self.below(24) {
            0..=2 => return "_".into(),
            3 => return self.value(),
            4 | 5 => return self.term(),
            6 if self.has_odd_values => format!("f({name})"),
            7 => format!("{name}+1"),
            8 => format!("2-{name}"),
            9 => format!("-{name}"),
            // Where a product wraps, what clingo finds depends on the order in which it joins.
            10 if !self.has_huge_values => format!("2*{name}+1"),
            _ => name.into(),
        };
        binds.push(name);
        pattern
    }

    /// Positive atoms are from below `positive`, and negative ones from below `negative`.
    fn conjunction(&mut self, names: &[&'static str], positive: usize, negative: usize) -> Vec<String> {
        let mut literals = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 1, 1, 2, 2, 3]) {
            let mut binds = Vec::new();
            literals.push(self.atom(0..positive, |this| this.pattern(names, &mut binds)));
            self.bound.append(&mut binds);
        }
        for _ in 0..self.pick(&[0, 0, 1, 1, 2]) {
            literals.push(match self.below(8) {
                0..=3 => {
                    let sign = if self.one_in(6) { "not not" } else { "not" };
                    let argument = |this: &mut Self| match this.below(5) {
                        0 => "_".into(),
                        1 => this.term(),
                        _ => this.known(),
                    };
                    format!("{sign} {}", self.atom(0..negative, argument)).replace("-p(_)", "p(_)")
                }
                4 if positive <= negative => {
                    let (term, name) = (self.compared(), self.pick(names));
                    self.bound.push(name);
                    format!("{name} = {term}")
                }
                _ => format!("{} {} {}", self.known(), self.pick(&COMPARISONS), self.compared()),
            });
        }
        literals
    }

    fn elements(&mut self, below: usize, mut first: impl FnMut(&mut Self) -> String) -> String {
        let global = self.bound.len();
        let mut element = |this: &mut Self| {
            let mut names = vec!["A", "B"];
            names.extend(this.bound.first());
            let condition = this.conjunction(&names, below, below).join(", ");
            let element =
                format!("{}{}{condition}", first(this), if condition.is_empty() { "" } else { " : " });
            this.bound.truncate(global);
            element
        };
        format!(
            "{{ {} }}",
            (0..self.pick(&[1, 1, 1, 2])).map(|_| element(self)).collect::<Vec<_>>().join("; ")
        )
    }

    fn aggregate(&mut self, below: usize, result: &'static str) -> String {
        let function = self.pick(&["#count", "#count", "#sum", "#sum", "#sum+", "#min", "#max", ""]);
        let elements = self.elements(below, |this| match this.below(3) {
            _ if function.is_empty() => this.atom(0..below, Self::known),
            0 => format!("{},{}", this.term(), this.known()),
            _ => this.known(),
        });
        let (comparison, other, bound) = (self.pick(&COMPARISONS), self.pick(&COMPARISONS), self.known());
        match self.below(6) {
            // Over open atoms, it would have a value for each subset.
            0..=2 if !self.has_search || below == 1 || !function.starts_with("#sum") => {
                self.bound.push(result);
                format!("{result} = {function} {elements}")
            }
            3 => format!("not {function} {elements} {comparison} {bound}"),
            4 => format!("{} {other} {function} {elements} {comparison} {bound}", self.known()),
            _ => format!("{function} {elements} {comparison} {bound}"),
        }
    }

    fn body(&mut self, positive: usize, negative: usize, aggregated: usize) -> String {
        let mut literals = self.conjunction(&["X", "Y", "Z"], positive, negative);
        for result in ["N", "M"] {
            if !self.one_in(4) {
                break;
            }
            literals.push(self.aggregate(aggregated, result));
        }
        if self.has_search && self.one_in(30) {
            literals.push("a(C) : b(C)".into());
        }
        if literals.is_empty() { "1 < 2".into() } else { literals.join("; ") }
    }

    pub fn rule(&mut self) -> String {
        self.bound.clear();
        if self.one_in(if self.is_about_graphs { 1 } else { 8 }) && !self.one_in(4) {
            return self.pick(&CLOSURES).into();
        }
        let layer = 1 + self.below(3);
        if self.one_in(4) {
            let negative = if self.has_search && self.one_in(2) { layer + 1 } else { layer };
            let mut literals = Vec::new();
            for _ in 0..=self.below(2) {
                literals.push(self.atom(0..layer + 1, |this| {
                    let name = this.pick(&["X", "Y", "Z"]);
                    this.bound.push(name);
                    name.into()
                }));
            }
            match self.below(4) {
                0 | 1 => literals.push(format!("not {}", self.atom(0..negative, Self::known))),
                2 => literals.push(self.aggregate(layer, "N")),
                _ => {}
            }
            self.bound.retain(|name| *name != "N");
            return format!("{} :- {}.", self.atom(layer..layer + 1, Self::known), literals.join("; "));
        }
        let body = self.body(layer, layer, layer);
        let head = |this: &mut Self| this.atom(layer..layer + 1, Self::term);
        match self.below(if self.has_search { 12 } else { 60 }) {
            0 => format!(":- {body}."),
            1..=3 if self.has_search => {
                let elements = self.elements(layer, head);
                let lower = if self.one_in(4) { self.below(2).to_string() } else { String::new() };
                let upper = if self.one_in(2) {
                    format!("{} {}", self.pick(&COMPARISONS), self.known())
                } else {
                    String::new()
                };
                format!("{lower} {elements} {upper} :- {body}.")
            }
            4 if self.has_search => {
                let mut head = || self.atom(layer..layer + 1, Self::known);
                format!("{} ; {} :- {body}.", head(), head())
            }
            5 if self.has_search && self.one_in(2) => {
                format!(":~ {body}. [{}@{},{}]", self.known(), self.below(2), self.term())
            }
            5 if self.has_search => {
                self.bound.clear();
                let function = self.pick(&["#minimize", "#maximize"]);
                format!(
                    "{function} {}.",
                    self.elements(4, |this| format!("{},{}", this.known(), this.known()))
                )
            }
            _ => format!("{} :- {body}.", head(self)),
        }
    }

    /// It may read the input `I`.
    pub fn query(&mut self) -> String {
        self.bound = vec!["I"];
        self.body(4, 4, 4)
    }
}
