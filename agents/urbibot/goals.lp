% Deliberation adopts and drops escape, hide(X,Y), bump(X,Y) and visit(X,Y), and notes as blocked(X,Y) the poles
% that no safe way leads to. A goal activates its task by default, unless something more urgent is in the way. An
% interrupted goal is not dropped, so its task comes back by itself.

task(flee(X,Y)) :- escape, hide(X,Y).
% Where it knows no safe place, it tries the unknown.
task(break_out) :- escape, not hide(_,_).

open(X,Y) :- bump(X,Y), not blocked(X,Y).
must_queue(X,Y) :- open(X,Y), open(U,V), (U,V) < (X,Y).
task(bump(X,Y)) :- open(X,Y), not must_queue(X,Y), not escape.

interrupted :- escape.
interrupted :- open(_,_).

task(explore(X,Y)) :- visit(X,Y), not interrupted.
task(wait) :- not visit(_,_), not interrupted.

% How many cells it keeps between itself and a patrol: in the open, and round a corner. It flees farther than it
% must, so that it does not turn back at once.
berth(12,9) :- not escape.
berth(16,12) :- escape.
