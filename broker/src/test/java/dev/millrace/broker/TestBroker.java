package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.Interceptor;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Spiller;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * A broker on a manual clock, driven by command lines. Closing it checks that its journal and a
 * snapshot each rebuild the same data, so every test of a command also tests its durability.
 */
public final class TestBroker implements AutoCloseable {
  public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  private static final Map<String, String> ALL_COLD = Map.of("spill-to-disk", "always");
  private static final Map<String, String> ON_REQUEST = Map.of("spill-to-disk", "no");

  private static final int COMMANDS_PER_SPILL = 23;

  private final ManualClock clock = new ManualClock(START);
  private final Map<String, String> settings;
  private final ListBlocks blocks;
  private ListJournal journal;
  private Broker broker;
  private BrokerConnection connection;
  private StateImage image;
  private Map<String, Object> dataAtImage;
  private boolean spillsNowAndThen;
  private int commands;

  /**
   * With the system property {@code cold}, it is as {@link #allCold}. Otherwise it has no blocks.
   */
  public TestBroker() {
    this(Boolean.getBoolean("cold") ? ALL_COLD : Map.of());
  }

  private TestBroker(Map<String, String> settings) {
    this.settings = settings;
    blocks = settings.isEmpty() ? null : new ListBlocks();
    open(List.of());
  }

  /** A broker that moves all that it can to its blocks before each command. */
  public static TestBroker allCold() {
    return new TestBroker(ALL_COLD);
  }

  /** A broker that moves data to its blocks as it nears this limit. */
  public static TestBroker spillingAt(String maxmemory) {
    return new TestBroker(Map.of("maxmemory", maxmemory));
  }

  /** A broker that keeps everything in the heap, whatever the property {@code cold} says. */
  public static TestBroker withoutBlocks() {
    return new TestBroker(Map.of());
  }

  /** A broker whose values, however small, move to its blocks when {@link #spill} is called. */
  public static TestBroker spillingOnRequest() {
    return new TestBroker(ON_REQUEST);
  }

  /** Moves parts of each value to the blocks, until about so much of it is left. */
  public void spill(long keptBytes) {
    Engine engine = broker.unwrap(Engine.class);
    Spiller spiller = new Spiller(engine.keyspace(), blocks);
    engine.run(() -> spiller.spillParts(Long.MAX_VALUE, any -> true, keptBytes));
  }

  /** A broker that now and then moves some of its data to its blocks, however little it has. */
  public static TestBroker partlyCold() {
    TestBroker made = new TestBroker(Map.of("spill-to-disk", "yes"));
    Engine engine = made.broker.unwrap(Engine.class);
    engine.run(() -> engine.keyspace().coldData().use(made.blocks, true));
    made.spillsNowAndThen = true;
    return made;
  }

  /** For the tries of a property: a plain broker, a partly cold one and an all cold one in turn. */
  public static TestBroker forTry(int number) {
    return switch (number % 3) {
      case 0 -> new TestBroker();
      case 1 -> partlyCold();
      default -> allCold();
    };
  }

  /** Whether it spills before each command, which is slow with much data. */
  public boolean isAllCold() {
    return settings.equals(ALL_COLD);
  }

  public ListBlocks blocks() {
    return blocks;
  }

  public Broker broker() {
    return broker;
  }

  /** The connection that {@link #run} and {@link #call} use. */
  public BrokerConnection connection() {
    return connection;
  }

  public ListJournal journal() {
    return journal;
  }

  /** Runs a command split at spaces, and gives its reply as {@link Reply#toString} shows it. */
  public String run(String line) {
    spillIfDue();
    return run(connection, line);
  }

  /** As {@link #run(String)}; an error comes back as its line after a minus sign. */
  public static String run(Commands commands, String line) {
    String[] words = line.split(" ");
    try {
      return commands.call(words[0], argumentsOf(words)).toString();
    } catch (BrokerException e) {
      return "-" + e.getMessage();
    }
  }

  public Reply call(String command, Object... arguments) {
    spillIfDue();
    return connection.call(command, arguments);
  }

  /** Starts a command that may block, on a connection of its own. */
  public CompletableFuture<Reply> start(String line) {
    String[] words = line.split(" ");
    return broker.callAsync(words[0], argumentsOf(words));
  }

  /** Runs each line of the form {@code COMMAND => reply}, and checks the reply. */
  public void expect(String script) {
    for (String line : script.lines().filter(text -> !text.isBlank()).toList()) {
      String[] sides = line.strip().split(" => ", 2);
      assertThat(run(sides[0])).as(sides[0]).isEqualTo(sides[1]);
    }
  }

  /** Moves the clock, and fires what is then due. */
  public void advance(Duration step) {
    clock.skip(step);
    broker.unwrap(Engine.class).fireDueTimers();
  }

  /** As if the broker's process were stopped for so long. Its timers have yet to notice. */
  public void stall(Duration step) {
    clock.stall(step);
  }

  /**
   * Runs a command that meets what has become overdue in this time. The clock moves while the
   * command holds the engine, or the timer thread might come first.
   */
  public String runLate(Duration step, String line) {
    Engine engine = broker.unwrap(Engine.class);
    Interceptor late =
        (session, args) -> {
          clock.skip(step);
          engine.dispatcher().intercept((later, words) -> false);
          return false;
        };
    engine.run(() -> engine.dispatcher().intercept(late));
    return run(line);
  }

  /** Begins a snapshot that stays open. Closing checks that later commands did not leak into it. */
  public void beginSnapshot() {
    // What is due at once would otherwise fire from the timer thread, at any moment.
    broker.unwrap(Engine.class).fireDueTimers();
    checkOpenSnapshot();
    dataAtImage = dump(broker);
    image = journal.freeze();
  }

  /** Stops the broker, lets time pass, and starts it again from its journal. */
  public void restart(Duration downtime) {
    close();
    clock.skip(downtime);
    open(journal.records());
  }

  @Override
  public void close() {
    try (Broker closing = broker) {
      closing.unwrap(Engine.class).fireDueTimers();
      assertThat(journal.resetCause()).as("unexpected failure").isNull();
      checkOpenSnapshot();
      Map<String, Object> data = dump(closing);
      assertThat(dumpOf(journal.records())).as("replayed").isEqualTo(data);
      assertThat(dumpOf(ListJournal.recordsOf(journal.freeze()))).as("snapshot").isEqualTo(data);
      if (blocks != null) {
        assertThat(dumpOf(localSnapshot(journal.freeze()))).as("local snapshot").isEqualTo(data);
      }
    }
  }

  private void spillIfDue() {
    if (spillsNowAndThen && ++commands % COMMANDS_PER_SPILL == 0) {
      spill(1L << (commands % 15));
      Engine engine = broker.unwrap(Engine.class);
      engine.run(() -> new Spiller(engine.keyspace(), blocks).spillWhole(1 << 10, 256));
    }
  }

  private void checkOpenSnapshot() {
    if (image != null) {
      assertThat(dumpOf(localSnapshot(image))).as("open snapshot").isEqualTo(dataAtImage);
      image = null;
    }
  }

  private static List<byte[]> localSnapshot(StateImage image) {
    return ListJournal.recordsOf(image.namingBlocks(Block::address));
  }

  private void open(List<byte[]> records) {
    journal = new ListJournal(records, blocks);
    BrokerBuilder builder =
        Broker.builder().customize(EngineAssembly.class, parts -> parts.journal(journal));
    settings.forEach(builder::config);
    broker = builder.clock(clock).seed(1).build();
    connection = broker.connect();
    if (settings.equals(ON_REQUEST)) {
      Engine engine = broker.unwrap(Engine.class);
      engine.run(() -> engine.keyspace().coldData().use(blocks, true));
    }
  }

  /** The data that these records hold, read at the start of time so that none of it is due. */
  private Map<String, Object> dumpOf(List<byte[]> records) {
    ListJournal storage = new ListJournal(records, blocks);
    storage.refuseWrites("it is only being read");
    try (Broker copy =
        Broker.builder()
            .customize(EngineAssembly.class, parts -> parts.journal(storage))
            .clock(new ManualClock(START))
            .seed(2)
            .build()) {
      return dump(copy);
    }
  }

  /** All that the keys and routes hold, in a form that can be compared. */
  public static Map<String, Object> dump(Broker broker) {
    Map<String, Object> data = new TreeMap<>();
    try (BrokerConnection reader = broker.connect()) {
      for (int database = 0; database < Keyspace.FIRST_DATABASES; database++) {
        reader.call("SELECT", database);
        data.put(database + " routes", reader.call("EXPIRY.ROUTE", "LIST"));
        for (Reply key : reader.call("KEYS", "*").asList()) {
          List<Object> facts = new ArrayList<>();
          facts.add(reader.call("PEXPIRETIME", key.asBytes()));
          facts.add(contents(reader, key.asBytes()));
          data.put(database + " " + key + " " + key.hashCode(), facts);
        }
      }
    }
    return data;
  }

  private static Object contents(Commands reader, byte[] key) {
    String type = reader.call("TYPE", key).asString();
    return switch (type) {
      case "string" -> reader.call("GET", key);
      case "list" -> reader.call("LRANGE", key, 0, -1);
      case "hash" -> fieldsOf(reader, key);
      case "set" -> new HashSet<>(reader.call("SMEMBERS", key).asList());
      case "zset" -> reader.call("ZRANGE", key, 0, -1, "WITHSCORES");
      // A consumer's seen time is left out because an empty read is not journalled.
      case "stream" ->
          reader
              .call("XINFO", "STREAM", key, "FULL", "COUNT", 0)
              .toString()
              .replaceAll("seen-time\\W+\\d+", "");
      case "queue" -> queueContents(reader, key);
      default -> throw new AssertionError("no way to read a " + type);
    };
  }

  private static List<Reply> queueContents(Commands reader, byte[] key) {
    List<Reply> partitions = reader.call("QUEUE.PARTITIONS", key).asList();
    if (!partitions.isEmpty()) {
      return partitions;
    }
    List<Reply> facts = new ArrayList<>();
    for (String state :
        List.of(
            "waiting",
            "delayed",
            "active",
            "waiting-children",
            "completed",
            "failed",
            "cancelled")) {
      for (Reply job :
          reader.call("JOB.LIST", key, state, "COUNT", 10_000).asList().get(1).asList()) {
        byte[] id = job.asMap().get("id").asBytes();
        facts.addAll(
            List.of(
                job,
                reader.call("JOB.LOGS", key, id),
                reader.call("JOB.HISTORY", key, id),
                reader.call("JOB.CHILDREN", key, id)));
      }
    }
    facts.add(reader.call("QUEUE.LIST", "FROM", key, "COUNT", 2));
    facts.add(reader.call("QUEUE.COUNTS", key));
    facts.add(reader.call("QUEUE.INFO", key));
    facts.add(reader.call("QUEUE.GROUPS", key, "COUNT", 10_000));
    facts.add(reader.call("QUEUE.EVENTS", key, 0, "COUNT", 10_000));
    facts.add(reader.call("SCHEDULE.LIST", key, "COUNT", 10_000));
    return facts;
  }

  private static Map<Reply, List<Reply>> fieldsOf(Commands reader, byte[] key) {
    Map<Reply, List<Reply>> fields = new HashMap<>();
    for (Reply field : reader.call("HKEYS", key).asList()) {
      byte[] name = field.asBytes();
      fields.put(
          field,
          List.of(
              reader.call("HGET", key, name), reader.call("HPEXPIRETIME", key, "FIELDS", 1, name)));
    }
    return fields;
  }

  private static Object[] argumentsOf(String[] words) {
    return Arrays.copyOfRange(words, 1, words.length, Object[].class);
  }
}
