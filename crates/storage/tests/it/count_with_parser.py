"""Counts the chunks, entities and blocks of a world with hytale-region-parser, as JSON."""

import json
import sys
from collections import Counter
from pathlib import Path

from hytale_region_parser import RegionFileParser


def main(world: Path) -> None:
    chunks = entities = 0
    blocks: Counter[str] = Counter()
    for file in (world / "chunks").glob("*.region.bin"):
        with RegionFileParser(file) as parser:
            for chunk in parser.iter_chunks():
                chunks += 1
                entities += len(chunk.entities)
                for section in chunk.sections:
                    for entry in section.block_palette:
                        # The parser reads the count as signed, so a full section is -32768.
                        blocks[entry.name] += entry.count & 0xFFFF
    del blocks["Empty"]
    json.dump({"chunks": chunks, "entities": entities, "blocks": blocks}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
