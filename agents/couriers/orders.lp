% order(Parcel, From, To), in a town of 20 by 20 blocks.
order(books, (2,3), (9,1)).
order(bread, (18,17), (12,19)).
order(cake, (10,2), (16,4)).
order(flowers, (1,18), (4,11)).
order(keys, (13,18), (6,15)).
order(lamp, (17,5), (19,12)).
order(medicine, (5,10), (3,2)).
order(paint, (18,11), (10,10)).
order(shoes, (7,14), (1,19)).
order(tea, (9,9), (15,15)).

waiting(P) :- order(P, _, _), not assigned(P).
% One at a time, so that no courier bids on a route that another award is about to change.
next(P) :- waiting(P), not on_offer(_).
all_delivered :- delivered(P) : order(P, _, _).
