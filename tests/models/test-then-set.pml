#include "rule.h"

#define EXCLUSIVE (pc[0] != 2 || pc[1] != 2)
#define SOMEONE_INSIDE (pc[0] == 2 || pc[1] == 2)

#define PROCESS(i) \
    RULE(test##i, pc[i] == 0 && !locked, pc[i] = 1) \
    RULE(set##i, pc[i] == 1, locked = true; pc[i] = 2) \
    RULE(leave##i, pc[i] == 2, locked = false; pc[i] = 0)

byte pc[2];
bool locked;

PROCESS(0)
PROCESS(1)
