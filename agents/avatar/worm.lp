% The worm knows the links of the computers that it has been on. It explores until it finds its target.
strike(home) :- link(_, home).
unseen(C) :- link(_, C), not scanned(C), not strike(_).
explore(C) :- unseen(C), C = #min { D : unseen(D) }.

#defined link/2. #defined scanned/1.
