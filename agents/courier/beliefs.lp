% Perception keeps near(Thing,Distance) and hold(Item) current, and adds spotted(Thing) and heard(News).

person(clerk).

% An item counts as seen while the map knows where it lies.
see(X) :- spotted(X), not hold(X), not heard(received(X)).
due(X) :- heard(order(X)), not heard(received(X)).

% The gap between the two keeps the courier from turning back at once.
danger :- near(guard,D), D <= 3.
safe :- not near(guard,_).

stranger(P) :- person(P), near(P,D), D <= 2, not greeted(P).
