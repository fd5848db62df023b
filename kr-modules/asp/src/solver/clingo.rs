//! A safe binding to the little of clingo's C interface that the module needs.

// The one place that calls C. Each block gives its reason.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use clingo_sys as sys;
use jazzyk_sdk::{Error, Result};

use super::ground_program::{GroundProgram, GroundRule};
use super::raw_symbol::{RawSymbol, c_string, succeeded};
use super::turn::Turn;
use crate::limits::Limits;
use crate::symbol::Predicate;

/// An atom of the ground program, to the solver.
pub type Literal = sys::clingo_literal_t;

/// Answers `@name(arguments)` while grounding, with one value or none.
pub type Functions<'a> = dyn FnMut(&[u8], &[RawSymbol]) -> Result<Option<RawSymbol>> + 'a;

/// What clingo's callbacks reach.
#[derive(Default)]
struct Shared {
    errors: Vec<String>,
    /// Why a callback stopped the grounder.
    stopped: Option<Error>,
    /// Set for the length of [`Control::ground`], which gives it its real lifetime.
    on_output: Option<*mut (dyn FnMut() -> Result<()> + 'static)>,
}

pub enum Failure {
    /// clingo's error messages, which start with their places.
    Rejected(Vec<String>),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Other(error)
    }
}

/// One program. It is of no more use after any failure.
pub struct Control {
    raw: NonNull<sys::clingo_control_t>,
    /// Never unique while clingo holds its address, so not a `Box`. No clone leaves the control.
    shared: Rc<RefCell<Shared>>,
}

// SAFETY: a control belongs to no thread, and `shared` is reached only through its owner's calls.
unsafe impl Send for Control {}

struct Searching(NonNull<sys::clingo_control_t>);

// SAFETY: it is used only for `clingo_control_interrupt`, which any thread may call.
unsafe impl Send for Searching {}

/// Lets another thread stop the search under way.
#[derive(Clone, Default)]
pub struct Brake(Arc<Mutex<Option<Searching>>>);

impl Brake {
    pub fn pull(&self) {
        if let Some(Searching(control)) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            // SAFETY: `Search` takes the control out, under this lock, before it can be freed.
            unsafe { sys::clingo_control_interrupt(control.as_ptr()) }
        }
    }

    fn set(&self, searching: Option<Searching>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = searching;
    }
}

impl Control {
    pub fn new() -> Result<Control> {
        let _turn = Turn::take();
        let shared = Rc::new(RefCell::new(Shared::default()));
        let data = Rc::as_ptr(&shared).cast_mut().cast();
        // Signs kept from the last search would overrule those that the next one prefers.
        let arguments = [c"--warn=none".as_ptr(), c"--forget-on-step=signs".as_ptr()];
        let mut raw = ptr::null_mut();
        // SAFETY: the arguments are C strings, and `shared` outlives the control.
        succeeded(unsafe {
            sys::clingo_control_new(arguments.as_ptr(), arguments.len(), Some(log), data, 20, &mut raw)
        })?;
        let control = Control { raw: NonNull::new(raw).expect("clingo made a control"), shared };
        // SAFETY: the control is live; clingo copies the observer, whose fields may all be null.
        unsafe {
            let observer = sys::clingo_ground_program_observer_t {
                rule: Some(on_rule),
                external: Some(on_external),
                ..std::mem::zeroed()
            };
            succeeded(sys::clingo_control_register_observer(raw, &observer, false, data))?;
            succeeded(sys::clingo_control_set_enable_cleanup(raw, false))?;
        }
        Ok(control)
    }

    fn outcome(&self, success: bool) -> Result<(), Failure> {
        succeeded(success).map_err(|error| {
            let shared = self.shared.take();
            match shared.stopped {
                None if !shared.errors.is_empty() => Failure::Rejected(shared.errors),
                stopped => Failure::Other(stopped.unwrap_or(error)),
            }
        })
    }

    pub fn parse(&mut self, program: &str) -> Result<(), Failure> {
        let _turn = Turn::take();
        let program = c_string(program);
        // SAFETY: the control is live, and the texts are C strings.
        self.outcome(unsafe {
            sys::clingo_control_add(self.raw.as_ptr(), c"base".as_ptr(), ptr::null(), 0, program.as_ptr())
        })
    }

    /// Finds unsafe variables and the like, and grounds nothing.
    pub fn check(&mut self) -> Result<(), Failure> {
        let _turn = Turn::take();
        // SAFETY: the control is live, and no parts are read.
        self.outcome(unsafe {
            sys::clingo_control_ground(self.raw.as_ptr(), ptr::null(), 0, None, ptr::null_mut())
        })
    }

    /// `on_output` hears of each ground rule, and stops the grounder with an error.
    pub fn ground(
        &mut self,
        mut functions: &mut Functions<'_>,
        on_output: &mut dyn FnMut() -> Result<()>,
    ) -> Result<(), Failure> {
        let _turn = Turn::take();
        let part = sys::clingo_part_t { name: c"base".as_ptr(), params: ptr::null(), size: 0 };
        let mut caller = (&mut functions, &*self.shared);
        // SAFETY: the control is live. Both closures outlive the call, and `on_output`, whose lifetime
        // is erased, is taken away again before this function returns. A panic in a callback aborts.
        let success = unsafe {
            type Erased = *mut (dyn FnMut() -> Result<()> + 'static);
            self.shared.borrow_mut().on_output =
                Some(std::mem::transmute::<&mut dyn FnMut() -> Result<()>, Erased>(on_output));
            sys::clingo_control_ground(self.raw.as_ptr(), &part, 1, Some(on_call), (&raw mut caller).cast())
        };
        self.shared.borrow_mut().on_output = None;
        self.outcome(success)
    }

    fn with_backend(&mut self, fill: impl FnOnce(*mut sys::clingo_backend_t) -> Result<()>) -> Result<()> {
        let _turn = Turn::take();
        let mut backend = ptr::null_mut();
        // SAFETY: the control is live, and so is its backend.
        succeeded(unsafe {
            sys::clingo_control_backend(self.raw.as_ptr(), &mut backend) && sys::clingo_backend_begin(backend)
        })?;
        fill(backend)?;
        // SAFETY: the backend was begun.
        succeeded(unsafe { sys::clingo_backend_end(backend) })
    }

    /// Must come before [`Control::parse`]. Each fact is a function.
    pub fn add_facts(&mut self, facts: impl Iterator<Item = Result<RawSymbol>>) -> Result<()> {
        self.with_backend(|backend| {
            for fact in facts {
                let (mut symbol, mut atom) = (fact?.bits(), 0);
                // SAFETY: the backend is begun, the symbol is clingo's own, and the head has one atom.
                succeeded(unsafe {
                    sys::clingo_backend_add_atom(backend, &mut symbol, &mut atom)
                        && sys::clingo_backend_rule(backend, false, &atom, 1, ptr::null(), 0)
                })?;
            }
            Ok(())
        })
    }

    /// The control must be new, so that clingo numbers the atoms as the program does.
    pub fn add_program(&mut self, program: &GroundProgram, limits: Limits<'_>) -> Result<()> {
        let weighted = |literal, weight| sys::clingo_weighted_literal_t { literal, weight };
        self.with_backend(|backend| {
            for expected in 1..=program.atoms() {
                let mut atom = 0;
                // SAFETY: the backend is begun, and an atom needs no symbol.
                succeeded(unsafe { sys::clingo_backend_add_atom(backend, ptr::null_mut(), &mut atom) })?;
                assert_eq!(atom, expected.unsigned_abs(), "clingo counts atoms from 1");
            }
            for rule in program.rules() {
                limits.go_on()?;
                // SAFETY: the backend is begun, the lengths are those of the slices, and a literal in a head
                // is positive, so it has the bits of its atom.
                succeeded(unsafe {
                    match rule {
                        GroundRule::Rule { is_choice, head, body } => {
                            let atoms = head.as_ptr().cast();
                            sys::clingo_backend_rule(
                                backend,
                                is_choice,
                                atoms,
                                head.len(),
                                body.as_ptr(),
                                body.len(),
                            )
                        }
                        GroundRule::AtLeast { head, bound, body } => {
                            let body: Vec<_> = body.iter().map(|&literal| weighted(literal, 1)).collect();
                            let head = head.unsigned_abs();
                            sys::clingo_backend_weight_rule(
                                backend,
                                false,
                                &head,
                                1,
                                bound,
                                body.as_ptr(),
                                body.len(),
                            )
                        }
                        GroundRule::Cost { atom, priority, weight } => {
                            sys::clingo_backend_minimize(backend, priority, &weighted(atom, weight), 1)
                        }
                    }
                })?;
            }
            Ok(())
        })
    }

    /// Adds to the atoms whose consequences are computed.
    pub fn project(&mut self, literals: &[Literal]) -> Result<()> {
        let atoms: Vec<sys::clingo_atom_t> = literals.iter().map(|literal| literal.unsigned_abs()).collect();
        self.with_backend(|backend| {
            // SAFETY: the backend is begun, and the length is that of the slice.
            succeeded(unsafe { sys::clingo_backend_project(backend, atoms.as_ptr(), atoms.len()) })
        })
    }

    pub fn configure(&mut self, key: &CStr, value: &str) -> Result<()> {
        let (mut configuration, mut root, mut entry, value) = (ptr::null_mut(), 0, 0, c_string(value));
        // SAFETY: the control is live, and each call uses only what the one before it gave.
        succeeded(unsafe {
            sys::clingo_control_configuration(self.raw.as_ptr(), &mut configuration)
                && sys::clingo_configuration_root(configuration, &mut root)
                && sys::clingo_configuration_map_at(configuration, root, key.as_ptr(), &mut entry)
                && sys::clingo_configuration_value_set(configuration, entry, value.as_ptr())
        })
    }

    /// The atoms that the grounder could not rule out, each with its literal unless it is a fact.
    pub fn atoms(&self, predicate: &Predicate) -> Result<Vec<(RawSymbol, Option<Literal>)>> {
        let _turn = Turn::take();
        let name = c_string(&predicate.name);
        let (mut table, mut signature, mut place, mut atoms) = (ptr::null(), 0, 0, Vec::new());
        // SAFETY: the control is live and unchanged throughout, and only valid places are read.
        unsafe {
            succeeded(
                sys::clingo_signature_create(
                    name.as_ptr(),
                    predicate.arity as u32,
                    !predicate.negated,
                    &mut signature,
                ) && sys::clingo_control_symbolic_atoms(self.raw.as_ptr(), &mut table)
                    && sys::clingo_symbolic_atoms_begin(table, &signature, &mut place),
            )?;
            loop {
                let (mut is_valid, mut is_fact, mut symbol, mut literal) = (false, false, 0, 0);
                succeeded(sys::clingo_symbolic_atoms_is_valid(table, place, &mut is_valid))?;
                if !is_valid {
                    return Ok(atoms);
                }
                succeeded(
                    sys::clingo_symbolic_atoms_symbol(table, place, &mut symbol)
                        && sys::clingo_symbolic_atoms_is_fact(table, place, &mut is_fact)
                        && sys::clingo_symbolic_atoms_literal(table, place, &mut literal)
                        && sys::clingo_symbolic_atoms_next(table, place, &mut place),
                )?;
                // An atom with no literal is in no ground rule.
                if is_fact || literal != 0 {
                    atoms.push((RawSymbol::from_bits(symbol), (!is_fact).then_some(literal)));
                }
            }
        }
    }

    /// A pulled brake ends the search as if no model were left, so the caller must look for that.
    pub fn search<'a>(&'a mut self, brake: &'a Brake) -> Result<Search<'a>> {
        let _turn = Turn::take();
        let mut search = Search { handle: ptr::null_mut(), brake };
        brake.set(Some(Searching(self.raw)));
        let mode = sys::clingo_solve_mode_e_clingo_solve_mode_yield;
        // SAFETY: the control is live, and stays borrowed while the handle is open.
        succeeded(unsafe {
            sys::clingo_control_solve(
                self.raw.as_ptr(),
                mode,
                ptr::null(),
                0,
                None,
                ptr::null_mut(),
                &mut search.handle,
            )
        })?;
        Ok(search)
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        // SAFETY: the control is live, and no search borrows it.
        unsafe { sys::clingo_control_free(self.raw.as_ptr()) }
    }
}

pub struct Search<'a> {
    handle: *mut sys::clingo_solve_handle_t,
    brake: &'a Brake,
}

impl Search<'_> {
    pub fn next_model(&mut self) -> Result<Option<Model<'_>>> {
        let mut model = ptr::null();
        // SAFETY: the handle is open, and the model lasts until it is next resumed.
        unsafe {
            succeeded(
                sys::clingo_solve_handle_resume(self.handle)
                    && sys::clingo_solve_handle_model(self.handle, &mut model),
            )?;
            Ok(model.as_ref().map(Model))
        }
    }
}

impl Drop for Search<'_> {
    fn drop(&mut self) {
        self.brake.set(None);
        if !self.handle.is_null() {
            // SAFETY: the handle is open, and no model borrows it.
            unsafe { sys::clingo_solve_handle_close(self.handle) };
        }
    }
}

pub struct Model<'a>(&'a sys::clingo_model_t);

impl Model<'_> {
    pub fn holds(&self, literal: Literal) -> Result<bool> {
        let mut holds = false;
        // SAFETY: the model is live.
        succeeded(unsafe { sys::clingo_model_is_true(self.0, literal, &mut holds) })?;
        Ok(holds)
    }

    /// By priority, the highest first. Empty where nothing is optimised.
    pub fn costs(&self) -> Result<Vec<i64>> {
        let mut count = 0;
        // SAFETY: the model is live.
        succeeded(unsafe { sys::clingo_model_cost_size(self.0, &mut count) })?;
        let mut costs = vec![0; count];
        // SAFETY: the model is live, and there is room for all its costs.
        succeeded(unsafe { sys::clingo_model_cost(self.0, costs.as_mut_ptr(), count) })?;
        Ok(costs)
    }
}

unsafe extern "C" fn log(code: sys::clingo_warning_t, message: *const c_char, data: *mut c_void) {
    if code as u32 == sys::clingo_warning_e_clingo_warning_runtime_error {
        // SAFETY: `data` is the control's `shared`, and the message is a C string.
        let (shared, message) = unsafe { (&*data.cast::<RefCell<Shared>>(), CStr::from_ptr(message)) };
        shared.borrow_mut().errors.push(message.to_string_lossy().into_owned());
    }
}

/// Tells clingo whether to go on, and keeps the reason if not.
fn go_on(shared: &RefCell<Shared>, result: Result<()>) -> bool {
    let Err(error) = result else { return true };
    shared.borrow_mut().stopped = Some(error);
    // SAFETY: the message is a C string.
    unsafe { sys::clingo_set_error(sys::clingo_error_e_clingo_error_runtime as _, c"stopped".as_ptr()) };
    false
}

/// # Safety
/// `data` is a live control's `shared`.
unsafe fn on_output(data: *mut c_void) -> bool {
    // SAFETY: by the caller's promise.
    let shared = unsafe { &*data.cast::<RefCell<Shared>>() };
    let listener = shared.borrow().on_output;
    // SAFETY: it is set only while `ground` holds the closure.
    listener.is_none_or(|listener| go_on(shared, unsafe { (*listener)() }))
}

unsafe extern "C" fn on_rule(
    _: bool,
    _: *const sys::clingo_atom_t,
    _: usize,
    _: *const Literal,
    _: usize,
    data: *mut c_void,
) -> bool {
    // SAFETY: the observer was registered with `shared`.
    unsafe { on_output(data) }
}

unsafe extern "C" fn on_external(
    _: sys::clingo_atom_t,
    _: sys::clingo_external_type_t,
    data: *mut c_void,
) -> bool {
    // SAFETY: the observer was registered with `shared`.
    unsafe { on_output(data) }
}

unsafe extern "C" fn on_call(
    _: *const sys::clingo_location_t,
    name: *const c_char,
    arguments: *const sys::clingo_symbol_t,
    count: usize,
    data: *mut c_void,
    give: sys::clingo_symbol_callback_t,
    give_data: *mut c_void,
) -> bool {
    // SAFETY: `data` is the pair that `ground` passed; the rest is clingo's, lent for this call.
    unsafe {
        let (functions, shared) = &mut *data.cast::<(&mut &mut Functions<'_>, &RefCell<Shared>)>();
        match functions(CStr::from_ptr(name).to_bytes(), RawSymbol::slice(arguments, count)) {
            Ok(Some(value)) => give.is_some_and(|give| give(&value.bits(), 1, give_data)),
            other => go_on(shared, other.map(drop)),
        }
    }
}
