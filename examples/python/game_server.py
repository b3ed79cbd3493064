"""A game server in Python: it rewards a new player, who then goes shopping."""

import json
import os
import time
import uuid
from contextlib import closing
from typing import NotRequired, TypedDict

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

BROKERS = os.environ.get("SATCHEL_BROKERS", "127.0.0.1:9092")
NAMESPACE = os.environ.get("SATCHEL_NAMESPACE", "satchel")
TIMEOUT_SECONDS = 30
LOG_WARNINGS = 4


class Command(TypedDict):
    requestId: str
    playerId: str
    type: str
    payload: dict[str, object]
    reason: NotRequired[str]


class Changed(TypedDict):
    currencies: dict[str, int]


class Rejection(TypedDict):
    code: str
    message: str


class Result(TypedDict):
    requestId: str
    playerId: str
    status: str
    duplicate: bool
    changed: NotRequired[Changed]
    error: NotRequired[Rejection]


def new_producer() -> Producer:
    return Producer(
        {
            "bootstrap.servers": BROKERS,
            # librdkafka's default is CRC32, which puts most players on the wrong partition.
            "partitioner": "murmur2_random",
            "enable.idempotence": True,
            "linger.ms": 0,
            "log_level": LOG_WARNINGS,
        }
    )


class Satchel:
    """Sends one command at a time and waits for its result."""

    def __init__(self) -> None:
        self.producer = new_producer()
        self.consumer = Consumer(
            {
                "bootstrap.servers": BROKERS,
                "group.id": "unused",
                "enable.auto.commit": False,
                "log_level": LOG_WARNINGS,
            }
        )
        # Fix the starting offsets before anything is sent, or a quick result could be missed.
        topic = f"{NAMESPACE}.results"
        metadata = self.consumer.list_topics(topic, TIMEOUT_SECONDS).topics[topic]
        if metadata.error:
            raise KafkaException(metadata.error)
        ends = [TopicPartition(topic, number) for number in metadata.partitions]
        for end in ends:
            _, end.offset = self.consumer.get_watermark_offsets(end, TIMEOUT_SECONDS)
        self.consumer.assign(ends)

    def do(self, command: Command) -> Result:
        """Returns the command's result. Resending is safe, since the request id stays the same."""
        correlation = uuid.uuid4().hex.encode()
        for wait_seconds in (2, 4, 8, 16):
            self.producer.produce(
                f"{NAMESPACE}.commands",
                key=command["playerId"],
                value=json.dumps(command),
                headers={"satchel-correlation": correlation},
            )
            self.producer.flush(wait_seconds)
            deadline = time.monotonic() + wait_seconds
            while time.monotonic() < deadline:
                record = self.consumer.poll(0.1)
                if record is None or record.error():
                    continue
                if ("satchel-correlation", correlation) in (record.headers() or []):
                    result: Result = json.loads(record.value() or b"")
                    return result
        raise TimeoutError(f"the outcome is unknown: retry with request id {command['requestId']}")

    def close(self) -> None:
        self.consumer.close()


def new_command(player: str, command_type: str, payload: dict[str, object]) -> Command:
    request_id = str(uuid.uuid4())
    return {"requestId": request_id, "playerId": player, "type": command_type, "payload": payload}


def describe(result: Result) -> str:
    if "error" in result:
        return result["error"]["code"]
    outcome = "duplicate" if result["duplicate"] else "applied"
    return f"{outcome}, {result['changed']['currencies']['gold']} gold"


def main() -> None:
    player = f"python-{uuid.uuid4()}"
    reward = new_command(player, "grant", {"currencies": {"gold": 100}})
    reward["reason"] = "quest:1"
    purchase = new_command(player, "shop.buy", {"offerId": "potion", "count": 2})
    overdraft = new_command(player, "shop.buy", {"offerId": "potion", "count": 50})

    with closing(Satchel()) as satchel:
        print("reward:", describe(satchel.do(reward)))
        print("purchase:", describe(satchel.do(purchase)))
        print("same request again:", describe(satchel.do(purchase)))
        print("overdraft:", describe(satchel.do(overdraft)))


if __name__ == "__main__":
    main()
