% Deliberation adopts and drops escape, greet(P), bring(X), get(X) and find(X).
% A goal activates its task by default, unless something more urgent is in the way. An interrupted
% goal is never dropped, so its task comes back by itself.

task(safety) :- escape.
task(communicate) :- greet(_), not escape.

interrupted :- escape.
interrupted :- greet(_).

task(search(X)) :- find(X), not interrupted.
task(pick(X)) :- get(X), not find(X), not interrupted.
task(deliver(X)) :- bring(X), not get(X), not interrupted.
task(wander) :- not bring(_), not interrupted.
