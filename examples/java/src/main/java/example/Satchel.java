package example;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends one command at a time and waits for its result. */
final class Satchel implements AutoCloseable {
  record Command(String requestId, String playerId, String type, Record payload, String reason) {
    Command(String playerId, String type, Record payload, String reason) {
      this(UUID.randomUUID().toString(), playerId, type, payload, reason);
    }
  }

  record Result(String status, boolean duplicate, Changed changed, Rejection error) {}

  record Changed(Map<String, Long> currencies) {}

  record Rejection(String code, String message) {}

  private static final String BROKERS = System.getenv().getOrDefault("SATCHEL_BROKERS", "127.0.0.1:9092");
  private static final String NAMESPACE = System.getenv().getOrDefault("SATCHEL_NAMESPACE", "satchel");
  private static final String CORRELATION = "satchel-correlation";
  // Later releases add fields to results.
  private static final ObjectMapper JSON = new ObjectMapper()
      .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
      .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

  private final KafkaProducer<String, String> producer = newProducer(Map.of());
  private final KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
      Map.of("bootstrap.servers", BROKERS, "allow.auto.create.topics", false),
      new StringDeserializer(), new StringDeserializer());

  Satchel() {
    List<TopicPartition> partitions = consumer.partitionsFor(NAMESPACE + ".results").stream()
        .map(info -> new TopicPartition(info.topic(), info.partition()))
        .toList();
    // Fix the starting offsets before anything is sent, or a quick result could be missed.
    consumer.assign(partitions);
    consumer.endOffsets(partitions).forEach(consumer::seek);
  }

  /** The default partitioner is already murmur2. */
  static KafkaProducer<String, String> newProducer(Map<String, String> extra) {
    Map<String, Object> config = new HashMap<>(extra);
    config.put("bootstrap.servers", BROKERS);
    config.put("linger.ms", 0);
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  static ProducerRecord<String, String> recordOf(Command command) throws IOException {
    return new ProducerRecord<>(NAMESPACE + ".commands", command.playerId(), JSON.writeValueAsString(command));
  }

  /** Returns the command's result. Resending is safe, since the request id stays the same. */
  Result send(Command command) throws IOException, InterruptedException, ExecutionException, TimeoutException {
    byte[] correlation = UUID.randomUUID().toString().getBytes(StandardCharsets.UTF_8);
    for (int waitSeconds : List.of(2, 4, 8, 16)) {
      ProducerRecord<String, String> request = recordOf(command);
      request.headers().add(CORRELATION, correlation);
      producer.send(request).get();
      Instant deadline = Instant.now().plusSeconds(waitSeconds);
      while (Instant.now().isBefore(deadline)) {
        for (var reply : consumer.poll(Duration.ofMillis(100))) {
          Header header = reply.headers().lastHeader(CORRELATION);
          if (header != null && Arrays.equals(header.value(), correlation)) {
            return JSON.readValue(reply.value(), Result.class);
          }
        }
      }
    }
    throw new TimeoutException("the outcome is unknown: retry with request id " + command.requestId());
  }

  @Override
  public void close() {
    producer.close();
    consumer.close();
  }
}
