package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ExpiryRouteTest {
  @AutoClose private final Transcript jobs = new Transcript();

  private void schedule(String key, String value) {
    jobs.broker.call("SET", key, value, "PX", 100);
  }

  @Test
  void fieldChoosesTheQueueAndAnythingElseGoesToTheDefault() {
    jobs.expect(
        "EXPIRY.ROUTE SET r m:* rest WHEN /siteCd köln k WHEN /siteCd 7 seven WHEN /a/0/b true deep");
    schedule("m:1", "{\"n\": {\"siteCd\": 7}, \"siteCd\": \"k\\u00f6ln\"}");
    schedule("m:2", "{\"siteCd\": 7}");
    schedule("m:3", "{\"a\": [{\"b\": true}]}");
    List<String> others =
        List.of(
            "{\"siteCd\": 8}",
            "{\"siteCd\": [7]}",
            "{\"site",
            "plain",
            "",
            "[".repeat(5000),
            "\0\0\0\1");
    others.forEach(value -> schedule("m:other" + others.indexOf(value), value));
    schedule("unrouted", "x");
    CompletableFuture<Reply> worker = jobs.broker.start("JOB.TAKE seven BLOCK 0");
    jobs.expect(
        """
        +100
        JOB.TAKE k COUNT 9 => [["@1", "<t>", "m:1", ...]]
        JOB.TAKE deep COUNT 9 => [["@1", "<t>", "m:3", "{"a": [{"b": true}]}", 1]]
        QUEUE.COUNTS rest => {"waiting": 7,...
        DBSIZE => 4
        """);
    assertThat(worker.join().toString()).contains("m:2");
  }

  @Test
  void keyThatCameDueWhileDownAndIsFoundByAReadBecomesOneJob() {
    jobs.expect("EXPIRY.ROUTE SET r m:* q\nSET m:read a PX 100\nSET m:unread b PX 100");
    jobs.broker.restart(Duration.ofDays(1));
    jobs.expect(
        """
        GET m:read => nil
        +0
        QUEUE.COUNTS q => {"waiting": 2,...
        """);
    jobs.broker.restart(Duration.ZERO);
    jobs.expect("+0\nQUEUE.COUNTS q => {\"waiting\": 2,...");
  }

  @Test
  void deadlineThatIsAlreadyPastRoutesTheKeyAndDeletingDoesNot() {
    jobs.expect(
        """
        EXPIRY.ROUTE SET r m:* q
        MULTI
        SET m:1 a PXAT 5
        GET m:1
        JOB.GET q @1
        EXEC => [OK, nil, {"id": "@1", "name": "m:1"...
        SET m:2 b
        PEXPIREAT m:2 -1 => 1
        SET m:3 c PX 100
        DEL m:3 => 1
        +100
        JOB.TAKE q COUNT 9 => [["@1", "<a>", "m:1", "a", 1], ["@2", "<b>", "m:2", "b", 1]]
        """);
  }

  @Test
  void valueOfAnotherTypeIsKeptUnderANewName() {
    jobs.expect(
        """
        EXPIRY.ROUTE SET r m:* q
        SET m:1:expired taken
        HSET m:1 field value
        PEXPIRE m:1 100
        +100
        JOB.TAKE q => [["@1", "<t>", "m:1", "m:1:expired:2", 1]]
        HGETALL m:1:expired:2 => {"field": "value"}
        TTL m:1:expired:2 => -1
        """);
  }

  @Test
  void targetOfTheWrongTypeIsPassedOver() {
    jobs.expect("EXPIRY.ROUTE SET r m:* q WHEN /to a chosen\nSET chosen text");
    schedule("m:1", "{\"to\": \"a\"}");
    jobs.expect(
        """
        +100
        JOB.TAKE q => [["@1", "<t>", "m:1"...
        MSET q text q:fallback text
        SET m:2 b PX 100
        +100
        JOB.TAKE q:fallback:2 => [["@1", "<t>", "m:2", "b", 1]]
        MGET chosen q q:fallback => ["text", "text", "text"]
        """);
  }

  @Test
  void keyMayExpireIntoAQueueOfItsOwnName() {
    jobs.expect(
        """
        EXPIRY.ROUTE SET r * q
        SET q first PXAT 5
        JOB.ADD q second => "@2"
        QUEUE.COUNTS q => {"waiting": 2,...
        """);
  }

  @Test
  void keyWaitsWhileTheJournalTakesNoWrites() {
    jobs.expect("EXPIRY.ROUTE SET r m:* q\nSET m:1 a PX 100");
    jobs.broker.journal().refuseWrites("the disk is full");
    jobs.expect("+100\nGET m:1 => nil\nEXISTS q => 0");
    jobs.broker.journal().refuseWrites(null);
    jobs.expect("+0\nQUEUE.COUNTS q => {\"waiting\": 1,...");
  }

  @Test
  void firstMatchingRouteOfTheDatabaseWins() {
    jobs.expect(
        """
        EXPIRY.ROUTE SET narrow m:a* wrong
        EXPIRY.ROUTE SET wide m:* wide
        EXPIRY.ROUTE SET narrow m:a* narrow
        EXPIRY.ROUTE SET bad m:* q WHEN site a q => -ERR a JSON pointer begins with a slash...
        FLUSHDB
        SET m:a x PX 100
        SELECT 1
        EXPIRY.ROUTE LIST => []
        SET m:a x PX 100
        +100
        DBSIZE => 0
        SELECT 0
        KEYS * => ["narrow"]
        EXPIRY.ROUTE DEL narrow => 1
        EXPIRY.ROUTE DEL narrow => 0
        EXPIRY.ROUTE LIST => [["wide", "m:*", "wide", []]]
        """);
  }

  @Test
  void fullMemoryRefusesAddsButNotRoutes() {
    jobs.expect(
        """
        EXPIRY.ROUTE SET r m:* q
        SET m:1 a PX 100
        CONFIG SET maxmemory 1
        JOB.ADD q x => -OOM...
        +100
        JOB.TAKE q => [["@1", "<t>", "m:1", "a", 1]]
        JOB.DONE q @1 <t> => OK
        CONFIG SET maxmemory 0
        """);
  }
}
