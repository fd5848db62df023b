//! clingo's arithmetic, which wraps, and the same with overflow as an error.

use jazzyk_sdk::Error;

use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Minus,
    Complement,
    Absolute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Xor,
    Or,
    And,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

/// The value of an operation and whether it has wrapped. `None` where it is undefined.
pub type Outcome = Option<(Symbol, bool)>;

/// Why a term has no value.
#[derive(Debug)]
pub enum Fault {
    /// Such as `1/0` or `a+1`: an error in a fact, and no match in a query.
    Undefined(Error),
    Fatal(Error),
}

impl Fault {
    pub fn undefined(operation: &str) -> Fault {
        Fault::Undefined(Error::new(format!("undefined arithmetic: {operation}")))
    }

    fn overflow(operation: &str) -> Fault {
        let error = Error::new(format!("integer overflow: {operation} does not fit in ASP's 32 bits"));
        Fault::Fatal(error.with_fix("keep numbers within -2147483648..2147483647"))
    }

    fn check(outcome: Outcome, written: impl FnOnce() -> String) -> Result<Symbol, Fault> {
        match outcome {
            Some((value, false)) => Ok(value),
            Some((_, true)) => Err(Fault::overflow(&written())),
            None => Err(Fault::undefined(&written())),
        }
    }

    pub fn map(self, change: impl FnOnce(Error) -> Error) -> Fault {
        match self {
            Fault::Undefined(error) => Fault::Undefined(change(error)),
            Fault::Fatal(error) => Fault::Fatal(change(error)),
        }
    }

    pub fn into_error(self) -> Error {
        let (Fault::Undefined(error) | Fault::Fatal(error)) = self;
        error
    }

    /// Turns an undefined result into `None`.
    pub fn excuse<T>(result: Result<T, Fault>) -> Result<Option<T>, Error> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Fault::Undefined(_)) => Ok(None),
            Err(Fault::Fatal(error)) => Err(error),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Fatal(error)
    }
}

impl Unary {
    #[inline]
    pub fn compute(self, operand: &Symbol) -> Outcome {
        let (number, has_wrapped) = match (self, operand) {
            (Unary::Minus, Symbol::Function(function)) => return Some((function.complement(), false)),
            (Unary::Minus, _) => operand.number()?.overflowing_neg(),
            (Unary::Complement, _) => (!operand.number()?, false),
            (Unary::Absolute, _) => operand.number()?.overflowing_abs(),
        };
        Some((Symbol::Number(number), has_wrapped))
    }

    pub fn apply(self, operand: &Symbol) -> Result<Symbol, Fault> {
        Fault::check(self.compute(operand), || match self {
            Unary::Minus => format!("-({})", operand.brief()),
            Unary::Complement => format!("~{}", operand.brief()),
            Unary::Absolute => format!("|{}|", operand.brief()),
        })
    }
}

impl Binary {
    pub const SPELLINGS: [(&str, Binary); 9] = [
        ("^", Binary::Xor),
        ("?", Binary::Or),
        ("&", Binary::And),
        ("+", Binary::Add),
        ("-", Binary::Subtract),
        ("*", Binary::Multiply),
        ("/", Binary::Divide),
        ("\\", Binary::Remainder),
        ("**", Binary::Power),
    ];

    #[inline]
    pub fn compute(self, left: &Symbol, right: &Symbol) -> Outcome {
        let (a, b) = (left.number()?, right.number()?);
        let (number, has_wrapped) = match self {
            Binary::Divide | Binary::Remainder if b == 0 => return None,
            Binary::Power if a == 0 && b < 0 => return None,
            Binary::Xor => (a ^ b, false),
            Binary::Or => (a | b, false),
            Binary::And => (a & b, false),
            Binary::Add => a.overflowing_add(b),
            Binary::Subtract => a.overflowing_sub(b),
            Binary::Multiply => a.overflowing_mul(b),
            Binary::Divide => a.overflowing_div(b),
            Binary::Remainder => (a.wrapping_rem(b), false),
            // clingo makes every negative power 0, even of 1.
            Binary::Power => u32::try_from(b).map_or((0, false), |exponent| a.overflowing_pow(exponent)),
        };
        Some((Symbol::Number(number), has_wrapped))
    }

    pub fn apply(self, left: &Symbol, right: &Symbol) -> Result<Symbol, Fault> {
        Fault::check(self.compute(left, right), || {
            format!("{} {} {}", left.brief(), Binary::SPELLINGS[self as usize].0, right.brief())
        })
    }
}
