//! clingo's arithmetic, except that overflow is noticed.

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
    pub fn apply(self, operand: &Symbol) -> Result<Symbol, Fault> {
        let written = || match self {
            Unary::Minus => format!("-({})", operand.brief()),
            Unary::Complement => format!("~{}", operand.brief()),
            Unary::Absolute => format!("|{}|", operand.brief()),
        };
        let result = match (self, operand) {
            (Unary::Minus, Symbol::Function(function)) => return Ok(function.complement()),
            (Unary::Minus, Symbol::Number(number)) => number.checked_neg(),
            (Unary::Complement, Symbol::Number(number)) => Some(!number),
            (Unary::Absolute, Symbol::Number(number)) => number.checked_abs(),
            _ => return Err(Fault::undefined(&written())),
        };
        result.map(Symbol::Number).ok_or_else(|| Fault::overflow(&written()))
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

    pub fn apply(self, left: &Symbol, right: &Symbol) -> Result<Symbol, Fault> {
        let written = || format!("{} {} {}", left.brief(), Binary::SPELLINGS[self as usize].0, right.brief());
        let (&Symbol::Number(a), &Symbol::Number(b)) = (left, right) else {
            return Err(Fault::undefined(&written()));
        };
        let result = match self {
            Binary::Divide | Binary::Remainder if b == 0 => return Err(Fault::undefined(&written())),
            Binary::Power if a == 0 && b < 0 => return Err(Fault::undefined(&written())),
            Binary::Xor => Some(a ^ b),
            Binary::Or => Some(a | b),
            Binary::And => Some(a & b),
            Binary::Add => a.checked_add(b),
            Binary::Subtract => a.checked_sub(b),
            Binary::Multiply => a.checked_mul(b),
            Binary::Divide => a.checked_div(b),
            Binary::Remainder => Some(a.wrapping_rem(b)),
            // clingo makes every negative power 0, even of 1.
            Binary::Power => u32::try_from(b).map_or(Some(0), |exponent| a.checked_pow(exponent)),
        };
        result.map(Symbol::Number).ok_or_else(|| Fault::overflow(&written()))
    }
}
