/* One alternative: a process that tests its guard and has its effect in one step. */
#define RULE(name, guard, effect) active proctype name() { do :: d_step { (guard) -> effect } od }
