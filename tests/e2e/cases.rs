//! The programs in `tests/cases`, on the built-in modules and on the same modules as libraries.

use jazzyk_tests::check_cases;

const AS_LIBRARIES: &str =
    "--module asp=libjzasp.so --module rhai=libjzrhai.so --module io=libjzio.so --module clock=libjzclock.so";

macro_rules! folders {
    ($($folder:ident),*) => {$(
        mod $folder {
            #[test]
            fn built_in() {
                super::check_cases(stringify!($folder), "");
            }

            #[test]
            fn as_libraries() {
                super::check_cases(stringify!($folder), super::AS_LIBRARIES);
            }
        }
    )*};
}

folders!(language, asp, rhai, io, clock, macros);
