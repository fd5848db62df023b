% Deliberation adopts and drops reach(goal), unlock(door) and get(key), and says what is within_reach.
% One task follows from them at a time.

task(enter(T)) :- reach(T), within_reach(T).
task(pick_up(T)) :- get(T), within_reach(T), not task(enter(goal)).
task(open(T)) :- unlock(T), within_reach(T), not get(key).

busy :- task(enter(_)).
busy :- task(pick_up(_)).
busy :- task(open(_)).
task(explore) :- reach(_), not busy.
