package dev.millrace.broker.internal.rdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** The files that real servers wrote, and the commands that filled those servers. */
final class Samples {
  static final String EVERY_FEATURE = "functions field-expiry redis-8.8";

  private Samples() {}

  static byte[] resource(String name) {
    try (InputStream in = Samples.class.getResourceAsStream(name)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** In sample.tsv, {@code x*3} stands for {@code xxx}, and a percent sign escapes a character. */
  static void fill(Commands target, String features) {
    for (String line : Bytes.text(resource("sample.tsv")).lines().toList()) {
      String[] words = line.split("\\s", -1);
      if (words[0].equals("all") || features.contains(words[0])) {
        target.call(words[1], Arrays.stream(words).skip(2).map(Samples::expand).toArray());
      }
    }
  }

  private static String expand(String word) {
    String[] parts = word.split("\\*", 2);
    return parts.length == 2
        ? parts[0].repeat(Integer.parseInt(parts[1]))
        : URLDecoder.decode(word, UTF_8);
  }

  /** Ends a payload as a server would. */
  static byte[] seal(byte[] body, int version) {
    ByteArrayOutputStream payload = new ByteArrayOutputStream();
    RdbOutput out = new RdbOutput(64, (piece, length) -> payload.write(piece, 0, length));
    out.bytes(body, 0, body.length).littleEndian(version, Short.BYTES).finish();
    return payload.toByteArray();
  }

  /** Overwrites, nudges, removes or repeats a few bytes. */
  static byte[] damage(byte[] original, Random random) {
    StringBuilder bytes = new StringBuilder(Bytes.text(original));
    for (int edits = 1 + random.nextInt(2); edits > 0 && bytes.length() > 1; edits--) {
      int at = random.nextInt(bytes.length());
      switch (random.nextInt(8)) {
        case 0 -> bytes.deleteCharAt(at);
        case 1 ->
            bytes.insert(
                at, bytes.substring(at, Math.min(bytes.length(), at + 1 + random.nextInt(30))));
        case 2, 3 -> bytes.setCharAt(at, (char) random.nextInt(256));
        default -> bytes.setCharAt(at, (char) ((bytes.charAt(at) + random.nextInt(9) - 4) & 0xFF));
      }
    }
    return Bytes.of(bytes.toString());
  }

  /** Takes a queue through a random life, in which many commands find nothing to do. */
  static void work(TestBroker broker, Random random, int steps) {
    for (int step = 0; step < steps; step++) {
      int n = random.nextInt(6);
      List<String> lines =
          List.of(
              "JOB.ADD q p ID j" + n,
              "JOB.ADD q p LIFO PRIORITY " + (n - 3),
              "JOB.ADD q p GROUP g" + n % 3 + " ATTEMPTS 3 BACKOFF EXPONENTIAL 500 JITTER 10",
              "JOB.ADD q p NAME n DELAY 3000 TIMEOUT 700 DEDUP d" + n,
              "JOB.ADD q p DEBOUNCE b 2000",
              "JOB.ADD q p THROTTLE t 2000",
              "JOB.MADD q JOB p LIFO JOB p DEDUP d1 PRODUCER p " + (3 * step + 1) + " 1",
              "JOB.ADD q p REPLACE ID j" + n,
              "FLOW.ADD 1 q JOB q 0 root JOB q 1 first JOB q 1 second ONFAIL WAIT",
              "JOB.UPDATE q j" + n + " PRIORITY 1 PAYLOAD new",
              "JOB.UPDATE q j" + n + " DELAY 900",
              "JOB.CANCEL q j" + n,
              "JOB.REMOVE q j" + n,
              "QUEUE.RETRY q",
              "QUEUE.CONFIG q keep-completed 2 keep-events 5 rate-limit 4",
              "QUEUE.GROUP q g1 CONCURRENCY 2 RATE-LIMIT 1",
              "QUEUE.PAUSE q FOR 100",
              "SCHEDULE.SET q every EVERY 1500 LIMIT 3 JOB p");
      broker.run(lines.get(random.nextInt(lines.size())));
      if (n < 2) {
        for (Reply job :
            broker
                .call("JOB.TAKE", "q", "LEASE", 1000, "HOLDER", "h", "SERIAL", step + 1)
                .asList()) {
          String held = " q " + job.asList().get(0).asString() + " " + job.asList().get(1);
          broker.run("JOB.LOG" + held + " line");
          broker.run(
              List.of("JOB.DONE" + held, "JOB.FAIL" + held + " why", "PING")
                  .get(random.nextInt(3)));
        }
      } else if (n == 2) {
        broker.advance(Duration.ofMillis(600));
      }
    }
  }
}
