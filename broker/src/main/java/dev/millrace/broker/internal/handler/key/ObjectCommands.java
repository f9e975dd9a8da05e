package dev.millrace.broker.internal.handler.key;

import static dev.millrace.broker.internal.command.Flag.NEVER_TOUCHES;
import static dev.millrace.broker.internal.command.Flag.READONLY;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Handler;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.EvictionPolicy.Order;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Usage;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** {@code OBJECT} and {@code MEMORY}: how values are held, and what they take. */
public final class ObjectCommands {
  private static final String ADJUSTING =
      " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.";

  private static final String NO_ALLOCATOR = "Stats not supported for the current allocator";

  private ObjectCommands() {}

  public static void install(Engine engine) {
    Declaration object =
        engine.commands().family(Group.GENERIC).container("OBJECT").summary("Inspects a value.");
    inspector(object, "ENCODING", (call, value) -> call.reply().bulk(value.encoding()))
        .summary("Names the encoding that Redis would give such a value.");
    inspector(object, "REFCOUNT", (call, value) -> call.reply().integer(1))
        .summary("Counts the keys that hold a value, which is always one.");
    inspector(object, "IDLETIME", ObjectCommands::idleTime)
        .summary("Gives the seconds since a key was used.");
    inspector(object, "FREQ", ObjectCommands::frequency)
        .summary("Gives the logarithmic count of a key's uses, under an LFU policy.");

    Declaration memory =
        engine.commands().family(Group.SERVER).container("MEMORY").summary("Reports on memory.");
    memory
        .subcommand("USAGE", -3, ObjectCommands::usage)
        .syntax("key [SAMPLES count:int]")
        .summary("Estimates the bytes that a key and its value take.")
        .flags(READONLY, NEVER_TOUCHES)
        .keys(KeySpec.at(2, KeyUse.INSPECT));
    memory
        .subcommand("STATS", 2, ObjectCommands::stats)
        .summary("Gives figures on the heap and the data.");
    memory
        .subcommand("DOCTOR", 2, ObjectCommands::doctor)
        .summary("Tells whether the heap has room.");
    // These two reply as a Redis does that is built without jemalloc.
    memory
        .subcommand("PURGE", 2, call -> call.reply().ok())
        .summary("Does nothing, as the JVM decides when to give memory back.");
    memory
        .subcommand("MALLOC-STATS", 2, call -> call.reply().verbatim("txt", Bytes.of(NO_ALLOCATOR)))
        .summary("Says that the allocator has no statistics.");
  }

  private static Declaration inspector(
      Declaration object, String name, BiConsumer<Call, Value> answer) {
    Handler handler =
        call -> {
          Value value = call.db().lookup(call.arg(2));
          if (value == null) {
            call.reply().nullBulk();
          } else {
            answer.accept(call, value);
          }
        };
    return object
        .subcommand(name, 3, handler)
        .syntax("key")
        .flags(READONLY, NEVER_TOUCHES)
        .keys(KeySpec.at(2, KeyUse.INSPECT));
  }

  private static void idleTime(Call call, Value value) {
    Usage usage = call.keyspace().usage();
    if (usage.policy().order() == Order.LFU) {
      throw new ErrorReply(
          "ERR An LFU maxmemory policy is selected, idle time not tracked." + ADJUSTING);
    }
    if (!usage.policy().tracksUse()) {
      throw new ErrorReply(
          "ERR An LRU or LRM maxmemory policy is not selected, idle time not tracked. Set track-idle-time to yes.");
    }
    call.reply().integer(usage.idleMillis(call.db(), call.arg(2)) / 1000);
  }

  private static void frequency(Call call, Value value) {
    Usage usage = call.keyspace().usage();
    if (usage.policy().order() != Order.LFU) {
      throw new ErrorReply(
          "ERR An LFU maxmemory policy is not selected, access frequency not tracked." + ADJUSTING);
    }
    call.reply().integer(usage.frequency(call.db(), call.arg(2)));
  }

  /** Every value keeps its own total, so there is nothing to sample. */
  private static void usage(Call call) {
    for (int i = 3; i < call.count(); i += 2) {
      if (!call.is(i, "SAMPLES", 1) || call.longArg(i + 1) < 0) {
        throw ErrorReply.syntax();
      }
    }
    if (call.db().contains(call.arg(2))) {
      call.reply().integer(call.db().storedBytes(call.arg(2)));
    } else {
      call.reply().nullBulk();
    }
  }

  private static void stats(Call call) {
    Keyspace keyspace = call.keyspace();
    long keys = 0;
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      keys += keyspace.database(index).size();
    }
    Runtime runtime = Runtime.getRuntime();
    Map<String, Long> figures = new LinkedHashMap<>();
    figures.put("total.allocated", runtime.totalMemory() - runtime.freeMemory());
    figures.put("heap.max", runtime.maxMemory());
    figures.put("keys.count", keys);
    figures.put("keys.bytes-per-key", keys == 0 ? 0 : keyspace.heapBytes() / keys);
    figures.put("dataset.bytes", keyspace.heapBytes());
    call.reply().map(figures.size());
    figures.forEach(
        (name, figure) -> {
          call.reply().bulk(name);
          call.reply().integer(figure);
        });
  }

  private static void doctor(Call call) {
    long dataBytes = call.keyspace().heapBytes();
    long maxBytes = call.settings().dataLimitBytes();
    String advice =
        dataBytes < maxBytes * 0.9
            ? "That leaves room."
            : "That is nearly full: raise -Xmx and maxmemory, or hold less.";
    String report =
        "The data takes about "
            + (dataBytes >> 20)
            + " MiB of a limit of "
            + (maxBytes >> 20)
            + " MiB. "
            + advice
            + "\n";
    call.reply().verbatim("txt", Bytes.of(report));
  }
}
