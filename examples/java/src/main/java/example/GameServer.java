package example;

import example.Satchel.Command;
import example.Satchel.Result;
import java.util.Map;
import java.util.UUID;

/** A game server in Java: it rewards a new player, who then goes shopping. */
public final class GameServer {
  record Goods(Map<String, Long> currencies) {}

  record Purchase(String offerId, int count) {}

  private GameServer() {}

  public static void main(String[] args) throws Exception {
    String player = "java-" + UUID.randomUUID();
    Command purchase = new Command(player, "shop.buy", new Purchase("potion", 2), null);
    Command overdraft = new Command(player, "shop.buy", new Purchase("potion", 50), null);

    try (Satchel satchel = new Satchel()) {
      report("reward", satchel.send(grantGold(player, 100, "quest:1")));
      report("purchase", satchel.send(purchase));
      report("same request again", satchel.send(purchase));
      report("overdraft", satchel.send(overdraft));

      // Both grants reach the log, but only the committed one counts.
      try (var producer = Satchel.newProducer(Map.of("transactional.id", player))) {
        producer.initTransactions();
        producer.beginTransaction();
        producer.send(Satchel.recordOf(grantGold(player, 1_000_000, "jackpot"))).get();
        producer.abortTransaction();
        producer.beginTransaction();
        producer.send(Satchel.recordOf(grantGold(player, 5, "consolation")));
        producer.commitTransaction();
      }
      report("1 more after an aborted 1000000 and a committed 5", satchel.send(grantGold(player, 1, "quest:2")));
    }
  }

  private static Command grantGold(String player, long amount, String reason) {
    return new Command(player, "grant", new Goods(Map.of("gold", amount)), reason);
  }

  private static void report(String step, Result result) {
    if (result.error() != null) {
      System.out.println(step + ": " + result.error().code());
      return;
    }
    String outcome = result.duplicate() ? "duplicate" : "applied";
    System.out.println(step + ": " + outcome + ", " + result.changed().currencies().get("gold") + " gold");
  }
}
