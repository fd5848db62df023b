//! From a request to a task: only the actions that can help, and only their instances that can be reached.

mod atoms;
mod focus;
mod instantiate;
mod join;
mod prune;
mod reach;

use crate::meter::Meter;
use crate::task::Task;
use crate::{Excess, Request};

pub enum Grounded {
    Task(Box<Task>),
    /// These goals can never hold.
    Unreachable(Vec<usize>),
}

pub async fn ground(request: &Request, meter: &Meter) -> Result<Grounded, Excess> {
    let actions = request.actions();
    let focus = focus::focus(request, &actions, meter).await;
    let useful = || actions.iter().zip(&focus).filter(|(_, focus)| focus.is_some()).map(|(action, _)| action);
    let mut atoms = atoms::Atoms::initial(request, useful().collect(), meter).await?;
    let initially_true = atoms.count();
    let steps = reach::reach(&actions, &focus, &mut atoms, meter).await?;
    Ok(match instantiate::instantiate(request, &actions, steps, atoms, initially_true, meter).await? {
        Grounded::Task(task) => Grounded::Task(Box::new(prune::prune(&task, meter).await)),
        unreachable => unreachable,
    })
}
