#include "rule.h"

#define BOTH(i, j) (forks[i] == 2 && forks[j] == 2)
#define APART (!(BOTH(0, 1) || BOTH(1, 2) || BOTH(2, 3) || BOTH(3, 0)))
#define UNSTUCK (forks[0] != 1 || forks[1] != 1 || forks[2] != 1 || forks[3] != 1)
#define SOMEONE_EATS (forks[0] == 2 || forks[1] == 2 || forks[2] == 2 || forks[3] == 2)
#define WAITS (forks[1] == 1)
#define EATS (forks[1] == 2)

#define PHILOSOPHER(i, one, other) \
    RULE(reach##i, forks[i] == 0 && !taken[one], taken[one] = true; forks[i] = 1) \
    RULE(eat##i, forks[i] == 1 && !taken[other], taken[other] = true; forks[i] = 2) \
    RULE(think##i, forks[i] == 2, taken[one] = false; taken[other] = false; forks[i] = 0)

byte forks[4];
bool taken[4];

PHILOSOPHER(0, 0, 1)
PHILOSOPHER(1, 1, 2)
PHILOSOPHER(2, 2, 3)
PHILOSOPHER(3, 0, 3)
