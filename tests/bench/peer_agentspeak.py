"""A token ring in python-agentspeak: peer_agentspeak.py NODES HOPS"""

import io
import sys

import agentspeak.runtime
import agentspeak.stdlib

PROGRAM = """
+!token(0) : number(I) <- .result(I).
+!token(N) : next(Next) <- .send(Next, achieve, token(N - 1)).
"""

nodes, hops = map(int, sys.argv[1:])
actions = agentspeak.Actions(agentspeak.stdlib.actions)
actions.add_procedure(".result", (int,), lambda number: print(f"RESULT {number}"))
source = io.StringIO(PROGRAM)
source.name = "node"
environment = agentspeak.runtime.Environment()
agents = environment.build_agents(source, nodes, actions)


def tell(number: int, goal: agentspeak.GoalType, name: str, argument: object) -> None:
    term = agentspeak.Literal(name, (argument,))
    agents[number].call(agentspeak.Trigger.addition, goal, term, agentspeak.runtime.Intention())


for number in range(nodes):
    tell(number, agentspeak.GoalType.belief, "number", number)
    tell(number, agentspeak.GoalType.belief, "next", agentspeak.Literal(agents[(number + 1) % nodes].name))
tell(0, agentspeak.GoalType.achievement, "token", hops)
environment.run()
