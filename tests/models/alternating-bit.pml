#include "rule.h"

#define IN_STEP (received == sent || received == sent + 1)
#define DELIVERED (received == 3)

byte sent, received, data = 2, ack = 2;

RULE(transmit, sent < 3 && data == 2, data = sent % 2)
RULE(take, data != 2, received = received + (data == received % 2); ack = data; data = 2)
RULE(confirm, ack != 2, sent = sent + (ack == sent % 2); ack = 2)
RULE(lose_data, data != 2, data = 2)
RULE(lose_ack, ack != 2, ack = 2)
