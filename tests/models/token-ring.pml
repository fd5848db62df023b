#include "rule.h"

#define FIRST_HAS_IT (x[0] == x[3])
#define ONE_TOKEN (FIRST_HAS_IT + (x[1] != x[0]) + (x[2] != x[1]) + (x[3] != x[2]) == 1)
#define FOLLOWER(i) RULE(follow##i, x[i] != x[i - 1], x[i] = x[i - 1])

byte x[4] = {0, 2, 1, 0};

RULE(lead, FIRST_HAS_IT, x[0] = (x[0] + 1) % 4)
FOLLOWER(1)
FOLLOWER(2)
FOLLOWER(3)
