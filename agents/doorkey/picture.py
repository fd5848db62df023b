"""Draws the true maze beside the agent's map: `picture.py ENV_ID SEED FILE`, with the agent's report as input.

The true path comes from making the agent's actions again in the same maze. The other is its own reckoning.
"""

import importlib
import itertools
import os
import sys
from typing import Any

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
gymnasium, pygame = map(importlib.import_module, ["gymnasium", "pygame"])

Cell = tuple[int, int]

TILE, MARGIN = 48, 36
COLOURS = {"free": "#000000", "wall": "#646464", "goal": "#00ff00", "doorway": "#665f00", "lava": "#ff8000"}
THING, UNKNOWN, PATH = "#ffff00", "#c9d3e0", "#4db8ff"


def last_episode(report: str) -> list[list[list[str]]]:
    """Its `do` lines and its `cell` lines, as words."""
    lines = (line.split() for line in report.splitlines())
    return [list(group) for _, group in itertools.groupby(lines, key=lambda words: words[0])][-2:]


def draw_path(panel: Any, cells: list[Cell]) -> None:
    centres = [((x + 0.5) * TILE, (y + 0.5) * TILE) for x, y in cells]
    pygame.draw.lines(panel, PATH, False, centres, 5)
    pygame.draw.circle(panel, PATH, centres[0], 7)


def main(env_id: str, seed: str, file: str) -> None:
    moves, cells = last_episode(sys.stdin.read())
    maze = gymnasium.make(f"minigrid:{env_id}").unwrapped
    maze.reset(seed=int(seed))
    truth = pygame.surfarray.make_surface(maze.get_frame(highlight=False, tile_size=TILE).swapaxes(0, 1))
    path = [tuple(maze.agent_pos)]
    for _, action, _, _ in moves:
        maze.step(maze.actions[action])
        path.append(tuple(maze.agent_pos))
    draw_path(truth, path)

    def placed(x: str, y: str) -> Cell:
        """The agent counts from where it started."""
        return path[0][0] + int(x), path[0][1] + int(y)

    belief = pygame.Surface(truth.get_size())
    belief.fill(UNKNOWN)
    for _, kind, x, y in cells:
        square = pygame.Rect(*(TILE * part for part in placed(x, y)), TILE, TILE)
        pygame.draw.rect(belief, COLOURS.get(kind, THING), square)
        pygame.draw.rect(belief, COLOURS["wall"], square, 1)
    draw_path(belief, [path[0], *(placed(x, y) for _, _, x, y in moves)])

    width, height = truth.get_size()
    page = pygame.Surface((2 * width + 3 * MARGIN, height + 2 * MARGIN))
    page.fill("white")
    pygame.font.init()
    titles = [f"Seed {seed}: {len(moves)} actions", "The agent's map (pale: unknown)"]
    for left, panel, title in zip([MARGIN, width + 2 * MARGIN], [truth, belief], titles, strict=True):
        page.blit(panel, (left, MARGIN))
        page.blit(pygame.font.Font(None, 22).render(title, True, "black"), (left, MARGIN / 3))
    try:
        pygame.image.save(page, file)
    except (OSError, pygame.error) as error:
        sys.exit(f"cannot write {file}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
