asyncapi: 3.0.0
info:
  title: Satchel
  version: 1.0.0
  description: |
    Satchel's Kafka topics, from Satchel's side: it receives commands and sends the rest.
    Readers must tolerate new fields, event types, error codes and account kinds.
defaultContentType: application/json

servers:
  kafka:
    host: "{broker}"
    protocol: kafka
    variables:
      broker: {default: "127.0.0.1:9092"}

channels:
  commands:
    address: "{namespace}.commands"
    description: Only trusted game servers may write it. Partition by murmur2 of the key, as Java's client does.
    parameters: &parameters
      namespace: {$ref: "#/components/parameters/namespace"}
    messages:
      command: {$ref: "#/components/messages/command"}
  results:
    address: "{namespace}.results"
    description: A command's `replyTo` may name another topic, which starts `{namespace}.results.`.
    parameters: *parameters
    messages:
      result: {$ref: "#/components/messages/result"}
  events:
    address: "{namespace}.events"
    description: Kept for ever. Partition N holds the events of command partition N.
    parameters: *parameters
    messages:
      event: {$ref: "#/components/messages/event"}
  deadLetters:
    address: "{namespace}.dead-letters"
    parameters: *parameters
    messages:
      deadLetter: {$ref: "#/components/messages/deadLetter"}

operations:
  applyCommand:
    action: receive
    summary: Applies a command at most once, and answers it once its event is published.
    channel: {$ref: "#/channels/commands"}
    reply:
      channel: {$ref: "#/channels/results"}
  publishEvent:
    action: send
    summary: Publishes one event for each command, at least once. Deduplicate on partition and position.
    channel: {$ref: "#/channels/events"}
  publishDeadLetter:
    action: send
    summary: Keeps a record that cannot be answered, with its cause and origin.
    channel: {$ref: "#/channels/deadLetters"}

components:
  parameters:
    namespace:
      description: Keeps titles and realms apart on one cluster.
      default: satchel
  correlationIds:
    requestId:
      description: Unique together with the playerId.
      location: $message.payload#/requestId
  messageTraits:
    ofPlayer:
      headers:
        type: object
        properties:
          traceparent:
            type: string
            description: W3C trace context, passed from a command to its event and result.
          tracestate:
            type: string
            description: Passed on with traceparent. Events carry it from format 2.
          satchel-correlation:
            type: string
            description: Passed from a command to its result, to tell the answers to two tries apart.
      bindings:
        kafka:
          key: {type: string, description: The playerId.}
  messages:
    command:
      traits: [{$ref: "#/components/messageTraits/ofPlayer"}]
      correlationId: {$ref: "#/components/correlationIds/requestId"}
      payload: {$ref: command.schema.json}
    result:
      traits: [{$ref: "#/components/messageTraits/ofPlayer"}]
      correlationId: {$ref: "#/components/correlationIds/requestId"}
      payload: {$ref: result.schema.json}
    event:
      contentType: application/cloudevents+json
      traits: [{$ref: "#/components/messageTraits/ofPlayer"}]
      payload: {$ref: event.schema.json}
    deadLetter:
      payload: {$ref: dead-letter.schema.json}
