# Satchel's Kafka topics, for `satchel topics apply`. Each name gets the namespace as a prefix.

# The most processors that can share the work. A player's home depends on this number, so it
# cannot change once commands have been sent. Commands and events always have exactly this many.
partitions: 32

# Copies of each partition. A cluster with fewer brokers, counting any that are down, gets one for
# each and a warning. With three or more, min.insync.replicas defaults to 2: a write survives the
# loss of a broker, and so does writing. unclean.leader.election.enable is set to false.
replicas: 3

# Under `config` goes any of Kafka's topic settings. Other topics may set their own `partitions`.
# Add reply topics as `results.NAME`.
topics:
  commands:
    config:
      cleanup.policy: delete
      message.timestamp.type: CreateTime # cooldowns go by the sender's time
      retention.ms: 604800000 # 7 days: the longest that processors may be down
      max.message.bytes: 1048588 # Kafka's default, so that any record fits in a dead letter

  events: # the permanent record, from which the database can be rebuilt
    config:
      cleanup.policy: delete
      message.timestamp.type: CreateTime
      retention.ms: -1
      retention.bytes: -1
      max.message.bytes: 2097152

  results:
    config:
      cleanup.policy: delete
      message.timestamp.type: CreateTime
      retention.ms: 86400000 # 1 day: sending a command again fetches its result again
      max.message.bytes: 2097152

  dead-letters:
    config:
      cleanup.policy: delete
      message.timestamp.type: CreateTime
      retention.ms: 2592000000 # 30 days
      max.message.bytes: 2097152
