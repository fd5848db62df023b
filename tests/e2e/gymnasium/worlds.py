"""Environments with the spaces and the manners that the standard ones lack."""

import importlib
import os
import sys
from collections import deque
from typing import Any

gymnasium, numpy = map(importlib.import_module, ["gymnasium", "numpy"])
Env: Any = gymnasium.Env
spaces = gymnasium.spaces


class Echo(Env):  # type: ignore[misc]
    """Observes the action that it was given, and ends."""

    def __init__(self) -> None:
        self.action_space = self.observation_space = spaces.Dict(
            box=spaces.Box(-1, 1, (2, 2)),
            dials=spaces.MultiDiscrete([3, 3], dtype=numpy.uint8),
            either=spaces.OneOf([spaces.Discrete(2), spaces.Text(3)]),
            flags=spaces.MultiBinary(2),
            graph=spaces.Graph(spaces.Discrete(3), spaces.Discrete(2)),
            pair=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Text(9, charset='Hi "é\n')]),
            queue=spaces.Sequence(spaces.Discrete(5)),
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, ...]:
        return self.observation_space.sample(), {}

    def step(self, action: Any) -> tuple[Any, ...]:
        return action, 1, True, False, {}


class Rude(Env):  # type: ignore[misc]
    """Prints, reads the standard input, observes what JSON cannot say, and fails at its second action."""

    def __init__(self, word: str = "") -> None:
        self.action_space, self.observation_space = (
            spaces.Discrete(1),
            spaces.Box(-numpy.inf, numpy.inf, (4,)),
        )
        self.info, self.steps = {"word": word, "count": numpy.int8(3), 7: None}, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, ...]:
        print("noise from Python")
        os.write(1, b"noise from C\n")
        return numpy.array([numpy.nan, numpy.inf, -numpy.inf, 0.5], numpy.float32), self.info

    def step(self, action: Any) -> tuple[Any, ...]:
        self.steps += 1 + len(sys.stdin.read())
        if self.steps > 1:
            raise RuntimeError("the wheels came off")
        return numpy.zeros(4, numpy.float32), -numpy.inf, False, False, self.info


class Tensor:
    """Like those of JAX and PyTorch, it is no NumPy array and can give one."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return numpy.array([1.5, 2.5])


class Odd(Env):  # type: ignore[misc]
    """Observes what NumPy did not make."""

    def __init__(self, size: int = 1) -> None:
        self.action_space, self.observation_space = spaces.Discrete(size + 1), spaces.Box(0, 9, (2,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, ...]:
        return Tensor(), {"file": "A\udc80", "keys": {2, 1}, "trail": deque([3, 4])}


def stacked(environment: Any) -> Any:
    return gymnasium.wrappers.FrameStackObservation(environment, 3)


gymnasium.register("Rude-v0", Rude, disable_env_checker=True)
