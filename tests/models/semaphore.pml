#include "rule.h"

#define EXCLUSIVE ((pc[0] == 2) + (pc[1] == 2) + (pc[2] == 2) < 2)
#define WAITING (pc[0] == 1)
#define INSIDE (pc[0] == 2)
#define TAKEN (!vacant)

#define PROCESS(i) \
    RULE(ask##i, pc[i] == 0, pc[i] = 1) \
    RULE(enter##i, pc[i] == 1 && vacant, vacant = false; pc[i] = 2) \
    RULE(leave##i, pc[i] == 2, vacant = true; pc[i] = 0)

byte pc[3];
bool vacant = true;

PROCESS(0)
PROCESS(1)
PROCESS(2)
