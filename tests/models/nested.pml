#include "rule.h"

#define CHARGED (charge == 3)
#define GONE (gone)
#define GREETED (greeted)

byte charge;
bool door, greeted, gone;

RULE(swing, !gone, door = !door)
RULE(greet, !gone && door, greeted = true)
RULE(idle, !gone && charge < 3, skip)
RULE(fill, !gone && charge < 3, charge++)
RULE(shut, !gone && charge == 3, door = false)
RULE(depart, !gone && charge == 3, gone = true)
