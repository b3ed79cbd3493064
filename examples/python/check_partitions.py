"""Writes the keys of partitions.tsv to a scratch topic of 12 partitions, and checks where they go.

Usage: check_partitions.py VECTORS TOPIC
"""

import sys
from pathlib import Path

from confluent_kafka import KafkaError, Message

from game_server import TIMEOUT_SECONDS, new_producer


def main(vectors: str, topic: str) -> None:
    rows = (line.split("\t") for line in Path(vectors).read_text(encoding="utf-8").splitlines()[1:])
    expected = {key: int(partition) for key, partition in rows}
    actual: dict[str, int | None] = {}

    def note(error: KafkaError | None, record: Message) -> None:
        if error is None:
            actual[(record.key() or b"").decode()] = record.partition()

    producer = new_producer()
    for key in expected:
        producer.produce(topic, key=key, value="", on_delivery=note)
    producer.flush(TIMEOUT_SECONDS)
    for key, partition in expected.items():
        if actual.get(key) != partition:
            sys.exit(f"{key} went to partition {actual.get(key)}, not {partition}")
    print(len(expected), "keys agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
