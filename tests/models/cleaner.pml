#include "rule.h"

#define DIRTY (dirty[2])
#define CLEAN (!dirty[2])
#define SPOTLESS (!dirty[0] && !dirty[1] && !dirty[2])
#define SOIL(i) RULE(soil##i, room != i && !dirty[i], dirty[i] = true)

byte room;
bool dirty[3], dark;

RULE(robot, true, if :: dirty[room] -> dirty[room] = false :: else -> room = (room + 1) % 3 fi)
SOIL(0)
SOIL(1)
SOIL(2)
RULE(sun, true, dark = !dark)
