#include "rule.h"

#define FINISHED (pc[0] == 6 && pc[1] == 6)
#define ALL_COUNTED (total == 6)
#define THREE_COUNTED (!FINISHED || total >= 3)
#define TWO_COUNTED (!FINISHED || total >= 2)

#define PROCESS(i) \
    RULE(load##i, pc[i] < 6 && pc[i] % 2 == 0, seen[i] = total; pc[i]++) \
    RULE(store##i, pc[i] % 2 == 1, total = seen[i] + 1; pc[i]++)

byte pc[2], seen[2], total;

PROCESS(0)
PROCESS(1)
