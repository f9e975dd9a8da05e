package dev.millrace.broker.internal.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListBlocks;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.NoJournal;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;

/**
 * Compares {@code used_memory} with the collector's count for each row of {@code data-shapes.txt}:
 * when it is filled, when most of it has changed or gone, after a replay, and from a snapshot.
 */
class EstimatesTest {
  /** What a broker's buffers and first pages of timers may take. */
  private static final long SLACK_BYTES = 64 << 10;

  private static final double LEAST_RATIO = 0.9;
  private static final double GREATEST_RATIO = 1.6;

  private static final Map<String, String> WORDS =
      Map.of(
          "$long",
          "l".repeat(200),
          "$large",
          "L".repeat(20_000),
          "$far",
          "4000000000000",
          "$conditions",
          "WHEN /a/b 1 q ".repeat(200).strip(),
          "$library",
          "\0!lua\tname=library#\nredis.register_function('f#',function()end)",
          "$hoard",
          "\0!lua\tname=library#\nlocal\tt=('x'):rep(3e4)"
              + "redis.register_function('f#',function()return\tt\tend)",
          "$plain",
          "local\tt={#}" + "if\tt[1]==2\tthen\tredis.call('get',t[1]..'b')end\n".repeat(60),
          "$dense",
          "local\tt={#}" + "t.a=(function()return\tt[1]\tend)()".repeat(40));

  @Test
  void dataTakesWhatItIsCountedAs() throws Exception {
    Collector.runAlone(EstimatesTest.class);
  }

  /** Given names, it measures only those rows. */
  public static void main(String[] names) throws IOException {
    List<Shape> shapes = Shape.readAll();
    // What classes and first uses take would otherwise count against the first rows.
    shapes.forEach(shape -> new Run(shape.withCount(2)).loadClasses());
    new Run(shapes.get(0)).measure();
    List<String> misses = new ArrayList<>();
    for (Shape shape : shapes) {
      if (names.length == 0 || List.of(names).contains(shape.name)) {
        misses.addAll(new Run(shape).measure());
      }
    }
    assertThat(misses).isEmpty();
  }

  private record Shape(String name, int count, String setUp, String fill, String churn) {
    static List<Shape> readAll() throws IOException {
      try (InputStream in = EstimatesTest.class.getResourceAsStream("data-shapes.txt")) {
        return new String(in.readAllBytes(), UTF_8)
            .lines()
            .filter(line -> !line.isBlank() && !line.startsWith("//"))
            .map(line -> line.split(" ?\\| ?", -1))
            .map(row -> new Shape(row[0], Integer.parseInt(row[1]), row[2], row[3], row[4]))
            .toList();
      }
    }

    Shape withCount(int other) {
      return new Shape(name, other, setUp, fill, churn);
    }
  }

  private static final class Run {
    private final Shape shape;
    private final ManualClock clock = new ManualClock(TestBroker.START);
    private final Tape tape = new Tape();
    private final List<String> misses = new ArrayList<>();
    private Broker broker;
    private String job = "";
    private long emptyBytes;

    Run(Shape shape) {
      this.shape = shape;
      broker = open();
    }

    void loadClasses() {
      run(shape.setUp, 0);
      repeat(shape.fill, number -> true);
      repeat(shape.churn, number -> number > 0);
      tape.replaceWithSnapshot();
      restart();
      broker.close();
    }

    List<String> measure() {
      run(shape.setUp, 0);
      emptyBytes = Collector.liveBytes() - usedBytes();
      repeat(shape.fill, number -> true);
      compare("filled");
      if (!shape.churn.isEmpty()) {
        repeat(shape.churn, number -> number % 8 != 0);
        compare("churned");
      }
      restart();
      compare("replayed");
      tape.replaceWithSnapshot();
      restart();
      compare("from a snapshot");
      broker.close();
      return misses;
    }

    private void compare(String when) {
      broker.unwrap(Engine.class).fireDueTimers();
      long usedBytes = usedBytes();
      long liveBytes = Collector.liveBytes() - emptyBytes;
      String line = "%s, %s: %d counted, %d live".formatted(shape.name, when, usedBytes, liveBytes);
      System.out.println(line);
      if (usedBytes + SLACK_BYTES < liveBytes * LEAST_RATIO
          || usedBytes - SLACK_BYTES > liveBytes * GREATEST_RATIO) {
        misses.add(line);
      }
    }

    private long usedBytes() {
      return broker.unwrap(Engine.class).call(broker.unwrap(Engine.class).memory()::usedBytes);
    }

    private void restart() {
      broker.close();
      broker = open();
    }

    private Broker open() {
      return Broker.builder()
          .customize(EngineAssembly.class, parts -> parts.journal(tape))
          .config("spill-to-disk", shape.name.startsWith("cold ") ? "always" : "yes")
          .clock(clock)
          .seed(1)
          .build();
    }

    private void repeat(String commands, IntPredicate chosen) {
      String expanded = commands;
      for (Map.Entry<String, String> word : WORDS.entrySet()) {
        expanded = expanded.replace(word.getKey(), word.getValue());
      }
      for (int number = 0; number < shape.count; number++) {
        if (chosen.test(number)) {
          run(expanded, number);
        }
      }
    }

    private void run(String commands, int number) {
      String text = commands.replace("#", "" + number).replace("%", "" + number % 50);
      for (String command : text.replace('\0', '#').split(";", -1)) {
        int star = command.indexOf(" * JOB");
        int times = star < 0 ? 1 : Integer.parseInt(command.substring(0, star).strip());
        for (int i = 0; i < times; i++) {
          call(command.substring(star < 0 ? 0 : star + 3).strip().replace("$n", "" + i));
        }
      }
    }

    private void call(String command) {
      List<String> words = List.of(command.replace("$job", job).split(" "));
      switch (words.get(0)) {
        case "" -> {}
        case "NO" -> call("QUEUE.CONFIG q keep-events 0");
        case "WAIT" -> clock.skip(Duration.ofMillis(Long.parseLong(words.get(1))));
        default -> {
          Reply reply = broker.call(words.get(0), words.subList(1, words.size()).toArray());
          if (words.get(0).equals("JOB.TAKE")) {
            List<Reply> taken = reply.asList().get(0).asList();
            job = taken.get(0).asString() + " " + taken.get(1).asString();
          }
        }
      }
    }
  }

  /** Blocks where the collector does not count them. */
  private static final class OffHeapBlocks extends ListBlocks {
    private static final ByteBuffer BYTES = ByteBuffer.allocateDirect(32 << 20);

    OffHeapBlocks() {
      BYTES.clear();
    }

    @Override
    public synchronized BlockAddress append(byte[] bytes, int offset, int length) {
      BlockAddress address = new BlockAddress(0, BYTES.position(), length, 0);
      BYTES.put(bytes, offset, length);
      return address;
    }

    @Override
    public synchronized byte[] read(BlockAddress address) {
      byte[] bytes = new byte[address.length()];
      BYTES.get(address.offset(), bytes);
      return bytes;
    }
  }

  /** A journal outside the heap, where the collector does not count it. */
  private static final class Tape extends NoJournal {
    private static final ByteBuffer RECORDS = ByteBuffer.allocateDirect(32 << 20);

    private final BlockStore blocks = new OffHeapBlocks();
    private JournaledState state;

    Tape() {
      RECORDS.clear();
    }

    void replaceWithSnapshot() {
      try (StateImage image = state.freeze(RECORDS::clear)) {
        image.namingBlocks(Block::address).writeTo(this::append);
      }
    }

    @Override
    public void open(JournaledState opened) {
      state = opened;
      opened.useBlocks(blocks);
      opened.rebuild(
          out -> {
            for (ByteBuffer rest = RECORDS.duplicate().flip(); rest.hasRemaining(); ) {
              byte[] record = new byte[rest.getInt()];
              rest.get(record);
              out.accept(record, record.length);
            }
          });
    }

    @Override
    public boolean keepsRecords() {
      return true;
    }

    @Override
    public long append(byte[] record, int length) {
      RECORDS.putInt(length).put(record, 0, length);
      return 0;
    }
  }
}
