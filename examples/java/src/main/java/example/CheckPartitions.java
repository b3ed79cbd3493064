package example;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Writes the keys of partitions.tsv to a scratch topic of 12 partitions, and checks where they go.
 * Its arguments are that file and the topic.
 */
public final class CheckPartitions {
  private CheckPartitions() {}

  public static void main(String[] args) throws Exception {
    List<String[]> rows = Files.readAllLines(Path.of(args[0])).stream().skip(1).map(line -> line.split("\t")).toList();
    try (var producer = Satchel.newProducer(Map.of())) {
      for (String[] row : rows) {
        int partition = producer.send(new ProducerRecord<>(args[1], row[0], "")).get().partition();
        if (partition != Integer.parseInt(row[1])) {
          throw new IllegalStateException(row[0] + " went to partition " + partition + ", not " + row[1]);
        }
      }
    }
    System.out.println(rows.size() + " keys agree");
  }
}
