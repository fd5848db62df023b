#include "rule.h"

#define EXCLUSIVE (pc[0] != 2 || pc[1] != 2)
#define WAITING (pc[0] == 1)
#define INSIDE (pc[0] == 2)

#define PROCESS(i, j) \
    RULE(raise##i, pc[i] == 0, pc[i] = 1) \
    RULE(enter##i, pc[i] == 1 && pc[j] == 0, pc[i] = 2) \
    RULE(leave##i, pc[i] == 2, pc[i] = 0)

byte pc[2];

PROCESS(0, 1)
PROCESS(1, 0)
