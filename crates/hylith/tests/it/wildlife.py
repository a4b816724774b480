"""Checks with the reference client that NPCs appear and move on a running server. It takes `--port N`."""

import asyncio
import math
import sys

import probe


async def main():
    async with probe.join(int(sys.argv[2]), "Watcher", 5, "") as player:
        first = {}

        def three_have_moved():
            npcs = {key: parts for key, parts in player.entities.items() if "PlayerSkinUpdate" not in parts}
            moved = 0
            for key, parts in npcs.items():
                assert {"ModelUpdate", "MovementStatesUpdate", "EntityStatsUpdate"} <= parts.keys(), parts.keys()
                place = list(parts["TransformUpdate"]["transform"]["position"].values())
                moved += math.dist(first.setdefault(key, place), place) > 1
            return moved >= 3

        await player.until(three_have_moved, "three NPCs to move")
        assert not player.faults, player.faults


asyncio.run(main())
