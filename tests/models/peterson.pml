#include "rule.h"

#define EXCLUSIVE (pc[0] != 3 || pc[1] != 3)
#define WAITING (pc[0] == 1)
#define INSIDE (pc[0] == 3)

#define PROCESS(i, j) \
    RULE(ask##i, pc[i] == 0, wants[i] = true; pc[i] = 1) \
    RULE(yield##i, pc[i] == 1, turn = j; pc[i] = 2) \
    RULE(enter##i, pc[i] == 2 && (!wants[j] || turn == i), pc[i] = 3) \
    RULE(leave##i, pc[i] == 3, wants[i] = false; pc[i] = 0)

byte pc[2], turn;
bool wants[2];

PROCESS(0, 1)
PROCESS(1, 0)
