#include "rule.h"

#define EXCLUSIVE ((pc[0] == 2) + (pc[1] == 2) + (pc[2] == 2) < 2)
#define WAITING (pc[0] == 1)
#define INSIDE (pc[0] == 2)

#define PROCESS(i) \
    RULE(draw##i, pc[i] == 0, ticket[i] = roll; roll = (roll + 1) % 3; pc[i] = 1) \
    RULE(enter##i, pc[i] == 1 && ticket[i] == served, pc[i] = 2) \
    RULE(leave##i, pc[i] == 2, served = (served + 1) % 3; pc[i] = 0)

byte pc[3], ticket[3], roll, served;

PROCESS(0)
PROCESS(1)
PROCESS(2)
