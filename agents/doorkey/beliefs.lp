% Perception keeps hold(Thing), mapped(Kind) and way_to(Thing) current.

thing(key; door; goal).

% An open door is on the map as a doorway.
shut_in :- mapped(door), not way_to(goal).

% A key in sight is worth fetching before any door is found.
key_is_useful :- shut_in, not hold(key).
key_is_useful :- mapped(key), not way_to(goal).
