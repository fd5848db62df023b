% Deliberation adopts and drops escape, bump(X,Y) and visit(X,Y), and keeps blocked(X,Y) for the poles that
% no safe way leads to. A goal activates its task by default, unless something more urgent is in the way. An
% interrupted goal is not dropped, so its task comes back by itself.

task(flee) :- escape.
task(bump(X,Y)) :- bump(X,Y), not blocked(X,Y), not escape.
task(explore(X,Y)) :- visit(X,Y), not task(bump(_,_)), not escape.
task(wait) :- not task(bump(_,_)), not task(explore(_,_)), not escape.

berth(15) :- escape.
berth(12) :- not escape.
