#include "rule.h"

#define BOUNDED (items <= 4)
#define FULL (items == 4)
#define ROOMY (items != 4)

byte items;
bool lit;

RULE(produce, ROOMY, items++)
RULE(consume, items > 0, items--)
RULE(blink, true, lit = !lit)
