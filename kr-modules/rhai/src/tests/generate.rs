//! Random states and formulas. Each part is mostly of the type that its place wants.

use jazzyk_sdk::{Random, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Int,
    Float,
    Bool,
    Text,
    List,
    Map,
}

const TYPES: [Type; 6] = [Type::Int, Type::Float, Type::Bool, Type::Text, Type::List, Type::Map];

pub const ODD_VALUES: &str = r#"9223372036854775807 § -9223372036854775807 - 1 § 9007199254740993 § 0.0 / 0.0
    § 1.0 / 0.0 § -0.0 § 1e-200 § 1e300 § 2.0000000000000004 § 0.9999999999999999 § 3.0 § () § 'a' § blob(1)
    § term("a") § term("at", 1, "é") § "at(1,\"é\")" § 1..3 § Fn("twice") § [] § #{} § #{ len: || 7, a: 1 }
    § { let v = 2; v.tag = 5; v } § { let v = (); v.tag = 1; v } § [[1, 2], [3.0]] § ["a", term("b"), 1.0]
    § true"#;

pub const FUNCTIONS: &str = "
    fn twice(v) { v + v }
    fn at(rows, k) { let row = rows[k]; row[twice(0)] + row.len() }
    fn total(rows) { let sum = 0; for row in rows { for v in row { sum += v } } sum }
    fn spoil(rows, v) { rows[0] = v; rows.push(v); rows }
    fn lower(v) { v -= 1; v }
    fn deep() { if this.len() > 1 { this[1] * 2 + this[0] } else { this.a - 1 } }";

pub const SHOW_STATE: &str = "print([i, j, x, y, p, q, s, t, xs, m, grid, K, KS].map(|v| [v, v.tag]))";

pub struct Generator {
    random: Random,
    /// One part in so many ignores its type.
    oddness: u64,
    /// Whether it also writes what has no compiled form.
    pub is_wild: bool,
    locals: Vec<(&'static str, Type)>,
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let mut random = Random::new(seed);
        let oddness = [6, 30, 100, 1000][random.below(4) as usize];
        Generator { random, oddness, is_wild: false, locals: Vec::new() }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.below(bound as u64) as usize
    }

    pub fn is_odd(&mut self) -> bool {
        self.random.below(self.oddness) == 0
    }

    /// One of the texts that `§` separates.
    pub fn pick<'a>(&mut self, texts: &'a str) -> &'a str {
        texts.split('§').nth(self.below(texts.matches('§').count() + 1)).unwrap().trim()
    }

    fn any_type(&mut self) -> Type {
        TYPES[self.below(TYPES.len())]
    }

    fn literal(&mut self, wanted: Type) -> String {
        let choices = match wanted {
            _ if self.is_odd() => return format!("({})", self.pick(ODD_VALUES)),
            Type::Int => "0 § 1 § 1 § 2 § 2 § 3 § -1 § -2 § 7",
            Type::Float => "0.0 § 0.5 § 1.0 § 2.0 § -2.5 § 0.1",
            Type::Bool => "true § false",
            Type::Text => r#""" § "a" § "b" § "ab" § "héé" § "日本" § "a""#,
            Type::List => "[1, 2, 3] § [0, 0] § [2, 1, 0, 1, 2, 3, 2, 1, 0, 1] § [1, 2, 3]",
            Type::Map => "#{ a: 1, b: 2, f: 0.5, in1: #{ n: 1 }, list: [1, 2], w: \"é\" }",
        };
        self.pick(choices).to_owned()
    }

    pub fn state(&mut self) -> String {
        let names = ["i j", "x y", "p q", "s t", "xs", "m"];
        let mut text = String::from("const K = 2; const KS = [[1], [2, 3]];");
        for (names, wanted) in names.into_iter().zip(TYPES) {
            for name in names.split(' ') {
                text += &format!("let {name} = {};", self.literal(wanted));
            }
        }
        text += &format!("let grid = [{}, {}];", self.literal(Type::List), self.literal(Type::List));
        if self.below(10) == 0 {
            text += &format!("let holder = || {};", self.pick("i § s § xs § m § grid § K"));
        }
        text + FUNCTIONS
    }

    /// `A` is mostly an integer, and `B` a string or a term.
    pub fn inputs(&mut self) -> [Value; 2] {
        let texts = ["a".into(), "héé".into(), Value::symbol("a"), Value::term("at", [1.into(), "é".into()])];
        let map = Value::Map([("a", 1.into())].into_iter().collect());
        let odd = [
            2.0.into(),
            true.into(),
            i64::MIN.into(),
            Value::list([1.into(), 2.into()]),
            map,
            Value::Bytes(vec![1].into()),
        ];
        [Value::Int(self.below(4) as i64 - 1), texts[self.below(texts.len())].clone()]
            .map(|usual| if self.is_odd() { odd[self.below(odd.len())].clone() } else { usual })
    }

    fn place(&mut self, wanted: Type) -> &'static str {
        self.pick(match wanted {
            Type::Int => {
                "i § j § i § xs[%k] § m.a § m.b § m.in1.n § m[\"b\"] § m.list[%k] § grid[%k][%k] § m[%w]"
            }
            Type::Float => "x § y § m.f",
            Type::Bool => "p § q",
            Type::Text => "s § t § m.w",
            Type::List => "xs § m.list § grid[%k]",
            Type::Map => "m § m § m.in1",
        })
    }

    /// Fills the holes of a pattern: `%i` with an integer, `%a` with anything, and so on.
    fn fill(&mut self, pattern: &str, depth: usize) -> String {
        let mut pieces = pattern.split('%');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let wanted = match &piece[..1] {
                "a" => self.any_type(),
                "n" => TYPES[self.below(2)],
                hole => "ifbtlm".find(hole).map_or(Type::Int, |index| TYPES[index]),
            };
            text += &match &piece[..1] {
                " " => "%".to_owned(),
                "c" => self.pick("== § != § < § <= § > § >= § ==").to_owned(),
                "e" => self.pick("== § !=").to_owned(),
                "k" if !self.is_odd() => self.pick("0 § 1 § -1 § -2 § j % 2 § K - 1").to_owned(),
                "w" if !self.is_odd() => self.pick(r#""a" § "b" § term("a")"#).to_owned(),
                "w" => self.expression(Type::Text, depth),
                _ => self.expression(wanted, depth),
            };
            text += &piece[usize::from(!piece.starts_with(' '))..];
        }
        text
    }

    pub fn expression(&mut self, wanted: Type, depth: usize) -> String {
        let wanted = if self.is_odd() { self.any_type() } else { wanted };
        if depth == 0 || self.below(4) == 0 {
            return self.leaf(wanted);
        }
        let patterns = match wanted {
            Type::Int if self.is_wild && self.below(3) == 0 => {
                "twice(%i) § at(grid, %k) § at(KS, %k) § total(grid) § total([%l]) § lower(%a) § %l.deep()
                § m?.a
                § xs.map(|v| v + %i)[0] § rand(0..9) § twice(grid, 1) § spoil(grid, %i)[0]
                § switch %i { 1 => %i, _ => 0 }"
            }
            Type::Int => {
                "(%i + %i) § (%i - %i) § (%i * %i) § (%i / K) § (%i / %i) § (%i % 3) § (%i % %i)
                § (%i ** 2) § (K ** %i)
                § (%i & %i) § (%i | %i) § (%i ^ %i) § -(%i) § abs(%i) § min(%i, %i) § (%i).max(%i)
                § int(%n) § %l.len()
                § len(%t) § %l.len § %m.len() § (%l.get(%i) ?? %i) § (%m.get(%t) ?? 0)
                § (if %b { %i } else { %i })"
            }
            Type::Float => {
                "(%f + %n) § (%n - %f) § (%f * %n) § (%n / %f) § (%f % %n) § (%f ** %n) § (%i ** %f)
                § -(%f) § (%f).abs()
                § min(%f, %n) § max(%n, %f) § sqrt(%n) § hypot(%n, %n) § floor(%n) § ceiling(%n)
                § (%n).round()
                § sin(%n) § cos(%n) § to_float(%n)"
            }
            Type::Bool => {
                "(%i %c %i) § (%i %c %i) § (%n %c %n) § (%t %c %t) § (%b %c %b) § (%a %e %a) § (%n %c %a)
                § (%l %e %l)
                § (%m %e %m) § (%b && %b) § (%b && %b && %b) § (%b || %b) § !%b § (%b & %b) § (%b ^ %b)
                § (%b | %b)
                § (%a in %l) § (%t in %m) § (%t !in [\"a\", term(\"b\")]) § (%t in %t) § (%i in (%i)..(%i))
                § (%i in 0..=(%i))
                § %l.is_empty() § %t.is_empty § %t.starts_with(%t) § %t.ends_with(%t) § %m.contains(%t)"
            }
            Type::Text => {
                "(%t + %t) § `${%i}é${%t}${%b}` § (if %b { %t } else if %b { %t } else { \"\" })
                § term(\"f\", %a).name"
            }
            Type::List => "[%i, %i] § [%n, %i, %a] § term(\"f\", %i, %i).args",
            Type::Map => "#{ a: %i, b: %n }",
        };
        let pattern = self.pick(patterns);
        self.fill(pattern, depth - 1)
    }

    fn leaf(&mut self, wanted: Type) -> String {
        let local = self.locals.iter().rfind(|local| local.1 == wanted).map(|local| local.0);
        match (self.below(8), wanted, local) {
            (0..3, _, Some(name)) => name.to_owned(),
            (0 | 3, ..) => format!("({})", self.literal(wanted)),
            (4, Type::Int, _) => self.pick("A § K § KS[1][0]").to_owned(),
            (4, Type::Text, _) => "B".to_owned(),
            _ => {
                let place = self.place(wanted);
                self.fill(place, 0)
            }
        }
    }

    fn assignment(&mut self, place: &str, wanted: Type) -> String {
        let operator = self.pick(match wanted {
            Type::Int => "= § = § += § += § -= § *= § /= § %= § **= § |= § &= § ^=",
            Type::Float => "= § += § -= § *= § /= § %= § **=",
            Type::Bool => "= § &= § |= § ^=",
            Type::Text => "= § +=",
            Type::List | Type::Map => "=",
        });
        format!("{} {operator} {}", self.fill(place, 0), self.expression(wanted, 2))
    }

    fn block(&mut self, is_query: bool, depth: usize) -> String {
        let outer = self.locals.len();
        let statements: Vec<_> = (0..self.below(3)).map(|_| self.statement(is_query, depth)).collect();
        self.locals.truncate(outer);
        format!("{{ {} }}", statements.join("; "))
    }

    fn statement(&mut self, is_query: bool, depth: usize) -> String {
        let wanted = self.any_type();
        match self.below(12) {
            0 | 1 if depth > 0 => {
                let condition = self.expression(Type::Bool, 2);
                format!(
                    "if ({condition}) {} else {}",
                    self.block(is_query, depth - 1),
                    self.block(is_query, depth - 1)
                )
            }
            2 if depth > 0 => self.block(is_query, depth - 1),
            3 if is_query || depth < 2 => {
                let (name, value) = (self.pick("u § v"), self.expression(wanted, 2));
                self.locals.push((name, wanted));
                format!("let {name} = {value}")
            }
            3 => format!("let {} = {}", self.pick("i § j"), self.expression(Type::Int, 2)),
            4 if !self.locals.is_empty() => {
                let (name, wanted) = self.locals[self.locals.len() - 1];
                self.assignment(name, wanted)
            }
            5 if self.below(4) == 0 => format!("return {}", self.expression(wanted, 1)),
            6 | 7 if self.is_wild && depth > 0 => {
                let head = self
                    .pick("for u in grid § for u in KS § for (u, k) in [xs] § for u in m § for u in p || q");
                self.locals.push(("u", Type::List));
                let body = self.block(is_query, depth - 1);
                self.locals.pop();
                let end = self.pick(
                    "u § u[0] = 9; u § u.push(1); u § (|| u.len()).call() § spoil(u, 1) § u -= 1 § grid",
                );
                format!("{head} {{ try {body} catch {{ }} if {{ {end} }} == xs {{ break }} }}")
            }
            _ if is_query => self.binding(wanted),
            8 => format!("m[{}] = {}", self.expression(Type::Text, 1), self.expression(wanted, 1)),
            _ => {
                let place = self.place(wanted);
                self.assignment(place, wanted)
            }
        }
    }

    fn binding(&mut self, wanted: Type) -> String {
        let name = self.pick("X § X § Y");
        let value = match self.is_wild && self.below(4) == 0 {
            true => format!("one_of({})", self.pick("grid § xs § grid[0] § KS § m")),
            false => self.expression(wanted, 3),
        };
        self.locals.push((name, wanted));
        format!("{name} = {value}")
    }

    pub fn formula(&mut self, is_query: bool) -> String {
        self.locals.clear();
        let count = self.below(3) + usize::from(!is_query);
        let mut statements: Vec<_> = (0..count).map(|_| self.statement(is_query, 2)).collect();
        if is_query && self.below(4) > 0 {
            let wanted = if self.below(4) == 0 { self.any_type() } else { Type::Bool };
            statements.push(self.expression(wanted, 3));
        }
        statements.join(";\n")
    }
}
