#include "rule.h"

#define EXCLUSIVE (pc[0] != 4 || pc[1] != 4)
#define WAITING (pc[0] == 1)
#define INSIDE (pc[0] == 4)

#define PROCESS(i, j) \
    RULE(ask##i, pc[i] == 0, wants[i] = true; pc[i] = 1) \
    RULE(look##i, pc[i] == 1, pc[i] = (wants[j] -> 2 : 4)) \
    RULE(yield##i, pc[i] == 2, if :: turn == i -> pc[i] = 1 :: else -> wants[i] = false; pc[i] = 3 fi) \
    RULE(retry##i, pc[i] == 3 && turn == i, wants[i] = true; pc[i] = 1) \
    RULE(leave##i, pc[i] == 4, turn = j; wants[i] = false; pc[i] = 0)

byte pc[2], turn;
bool wants[2];

PROCESS(0, 1)
PROCESS(1, 0)
