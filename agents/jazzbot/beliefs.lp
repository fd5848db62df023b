% ---- Things: called(Thing, Kind, Name) joins Jazzbot's names to those of its eye.

weapon(laser; shotgun; uzi; grenadelauncher; electro; crylink; nex; hagar; rocketlauncher).
weapon(porto; minstanex; hook; hlac; tuba; campingrifle; fireball).
called(W,weapon,W) :- weapon(W).
called(A,ammo,A) :- A = (shells; bullets; rockets; cells; fuel).
called(P,powerup,P) :- P = (strength; shield; jetpack; regeneration).
called(small_health,health,small; medium_health,health,medium; large_health,health,large).
called(small_armor,armor,small; medium_armor,armor,medium; large_armor,armor,large).
called(mega_health,health,mega; mega_armor,armor,mega).
called(flag,flag,Colour) :- team(Own), rivals(Own,Colour).
called(own_flag,flag,Own) :- team(Own).
rivals(red,blue; blue,red).

item(X) :- called(X,_,_), X != own_flag.
item(flag).

% ---- The errand. Perception adds spotted(Thing,Id), hold(Item), met(Person), gunshot(Yaw) and threat(Yaw).

due(X) :- order(X), not delivered(X).

% A thing counts as seen while the map knows where it lies.
see(X) :- spotted(X,_).

% The base is where it first spawned. A flag goes to the flag of its own team.
home(flag,own_flag).
home(X,base) :- order(X), X != flag.

destination(X) :- order(X).
destination(Home) :- order(X), home(X,Home).

stranger(P) :- met(P), not greeted(P).
danger :- threat(_).

% ---- Getting about. It is at(Waypoint), or on a leg(From,Kind,Aim), or it has just ended(From,Kind,Aim) one.

% A scan turns in steps of 60°, and fans out four rays at each.
fan(0; 15; 30; 45).

% reading(What, Ending, Further, Higher): what the map makes of an echo, and how far from it the ray ends.
reading(clear,open,0,0).
reading(wall,wall,0,0).
reading((lava; slime; harm),wall,-40,0).
reading((pad; teleporter),passage,80,0).
reading(mover,passage,96,0).
reading(drop,wall,-8,0; drop,passage,80,-128).

% How near its aim a leg ends.
tolerance(40) :- leg(_,ray(wall),_).
tolerance(20) :- leg(_,Kind,_), Kind != ray(wall).

% What a leg should lead to, and what it has shown of the way there and back.
expected(From,To) :- leg(From,(link(To); via(To)),_).
expected(From,To) :- ended(From,(link(To); via(To)),_).
two_way(From) :- ended(From,ray(open; wall),_), not thrown, not fell, not gave_up.
one_way(From,Aim) :- ended(From,(ray(_); via(_)),Aim), not two_way(From), not gave_up.
one_way(From,Aim) :- ended(From,link(_),Aim), thrown.

% How far a dash may stray from its yaw.
swerve(slight,(-30; 0; 30)).
swerve(sharp,(-90; -60; 60; 90)).
swerve(any,(-135; -105; -45; -15; 15; 45; 105; 135; 180)).
