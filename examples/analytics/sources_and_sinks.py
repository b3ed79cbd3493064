"""Loads Satchel's events into DuckDB, and reports where each asset comes from and goes.

Usage: sources_and_sinks.py [DATABASE]

Each run loads what is new and stops at the end of the topic.
"""

import os
import sys
from contextlib import closing

import duckdb
from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

BROKERS = os.environ.get("SATCHEL_BROKERS", "127.0.0.1:9092")
TOPIC = os.environ.get("SATCHEL_NAMESPACE", "satchel") + ".events"

SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    partition INTEGER, position BIGINT, kafka_offset BIGINT,
    time TIMESTAMP, player TEXT, command TEXT, status TEXT, reason TEXT,
    postings STRUCT(asset TEXT, amount BIGINT, "from" TEXT, "to" TEXT)[],
    PRIMARY KEY (partition, position)
)
"""

# Events arrive at least once. The primary key drops the repeats.
INSERT = """
INSERT OR IGNORE INTO events
SELECT event.data.partition, event.data.position, kafka_offset, event.time, event.subject,
       event.data.command, event.data.status, event.data.reason, event.data.postings
FROM (
    SELECT unnest($offsets) AS kafka_offset, from_json(unnest($values), '{
        "time": "TIMESTAMP", "subject": "TEXT",
        "data": {
            "partition": "INTEGER", "position": "BIGINT",
            "command": "TEXT", "status": "TEXT", "reason": "TEXT",
            "postings": [{"asset": "TEXT", "amount": "BIGINT", "from": "TEXT", "to": "TEXT"}]
        }
    }') AS event
)
"""

RESUME = "SELECT partition, max(kafka_offset) + 1 FROM events GROUP BY partition"

# Positions count from 1, so a partition with no gap has as many events as its highest.
GAPS = "SELECT partition FROM events GROUP BY partition HAVING count(*) <> max(position)"

REPORT = """
WITH postings AS (SELECT unnest(postings, recursive := true) FROM events)
SELECT asset, "from", sum(amount) FROM postings WHERE "from" LIKE 'source:%' GROUP BY ALL
UNION ALL
SELECT asset, "to", -sum(amount) FROM postings WHERE "to" LIKE 'sink:%' GROUP BY ALL
ORDER BY 1, 3 DESC, 2
"""


def load(database: duckdb.DuckDBPyConnection, consumer: Consumer) -> None:
    metadata = consumer.list_topics(TOPIC, 30).topics[TOPIC]
    if metadata.error:
        raise KafkaException(metadata.error)
    resume: dict[int, int] = dict(database.execute(RESUME).fetchall())
    unfinished = set(metadata.partitions)
    consumer.assign([TopicPartition(TOPIC, n, resume.get(n, OFFSET_BEGINNING)) for n in unfinished])
    while unfinished:
        batch: list[Message] = []
        for record in consumer.consume(10_000, 0.5):
            error = record.error()
            if error is None:
                batch.append(record)
            elif error.code() == KafkaError._PARTITION_EOF:
                unfinished.discard(record.partition())
            else:
                raise KafkaException(error)
        if batch:
            offsets = [record.offset() for record in batch]
            values = [(record.value() or b"").decode() for record in batch]
            database.execute(INSERT, {"offsets": offsets, "values": values})


def main(path: str = "events.duckdb") -> None:
    consumer = Consumer(
        {
            "bootstrap.servers": BROKERS,
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "log_level": 4,  # warnings
        }
    )
    with closing(consumer), duckdb.connect(path) as database:
        database.execute(SCHEMA)
        load(database, consumer)
        if gaps := [partition for (partition,) in database.execute(GAPS).fetchall()]:
            sys.exit(f"events are missing from partitions {gaps}, so the totals would be wrong")
        for asset, account, amount in database.execute(REPORT).fetchall():
            print(f"{asset:<16} {account:<16} {amount:>+14,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
