#define NOT_ACROSS (!(farmer && wolf && goat && cabbage))
#define GOAT_ACROSS (goat)
#define FARMER_ACROSS (farmer)

#define LOST (goat != farmer && (goat == wolf || goat == cabbage))
#define CROSS(load) d_step { !LOST && load == farmer -> farmer = !farmer; load = farmer }

bool farmer, wolf, goat, cabbage;

active proctype ferry() { do :: CROSS(farmer) :: CROSS(wolf) :: CROSS(goat) :: CROSS(cabbage) od }
