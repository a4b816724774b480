"""Checks a running server's transport with the reference client. It takes `--port N`."""

import asyncio
import struct
import sys

import probe
from aioquic.asyncio import connect

PORT = int(sys.argv[2])
GREETING = {"protocolCrc": probe.CRC, "protocolBuildNumber": probe.BUILD, "language": "en-US"}


async def outcome(configure):
    """A client with other TLS settings, once the server has closed on it."""
    settings = probe.client_configuration()
    configure(settings)
    async with connect("127.0.0.1", PORT, configuration=settings, create_protocol=probe.Player) as player:
        player.send("Connect", **GREETING)
        await player.until(lambda: player.closed, "the close")
        return player


async def an_older_alpn_is_told_to_update():
    player = await outcome(lambda settings: setattr(settings, "alpn_protocols", ["hytale/2"]))
    assert player.closed.error_code == 5, player.closed
    assert "outdated" in player.seen["ServerDisconnect"][0]["reason"]["rawText"]


async def a_later_alpn_is_refused():
    try:
        await outcome(lambda settings: setattr(settings, "alpn_protocols", ["hytale/99"]))
    except ConnectionError:
        return
    raise AssertionError("the handshake succeeded")


async def a_client_needs_a_certificate():
    player = await outcome(lambda settings: setattr(settings, "certificate", None))
    certificate_required = 0x100 + 116
    assert player.closed.error_code == certificate_required and not any(player.seen.values()), player.closed


async def players_see_each_other_and_voice_is_declined():
    async with probe.join(PORT, "Ada", 3) as ada, probe.join(PORT, "Bob", 3) as bob:
        moved = ada.position | {"x": ada.position["x"] + 2}
        ada.send("ClientMovement", absolutePosition=moved)
        await bob.until(lambda: ada.own_id in bob.entities, "Ada")
        await bob.until(lambda: bob.entities[ada.own_id]["TransformUpdate"]["transform"]["position"] == moved, "her step")
        await bob.until(lambda: len(bob.sections) == 290, "the whole view")
        assert all(set(bob.cells(section)) <= bob.block_names.keys() for section in list(bob.sections))
        assert bob.seen["ClearWorldMap"] and not ada.faults and not bob.faults, (ada.faults, bob.faults)

        ada._quic.send_stream_data(4, struct.pack("<iib", 1, 460, 1))
        ada.transmit()
        await ada.until(lambda: ada.seen["StreamOpenResponse"], "the answer to StreamOpen")
        assert not ada.seen["StreamOpenResponse"][0]["accepted"] and not ada.closed


for check in (
    an_older_alpn_is_told_to_update,
    a_later_alpn_is_refused,
    a_client_needs_a_certificate,
    players_see_each_other_and_voice_is_declined,
):
    asyncio.run(check())
