package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The parts of {@code DEBUG} that test suites use, and that need none of Redis's internals. */
final class DebugCommand {
  private static final String NEGATIVE = "ERR value is out of range, must be positive";
  private static final List<String> HELP =
      List.of(
          "DEBUG <subcommand> [<arg> ...]. One of:",
          "SLEEP seconds",
          "    Holds up every client.",
          "SET-ACTIVE-EXPIRE 0|1",
          "    Stops or resumes the timers of keys and jobs. A key still expires when it is used.",
          "ERROR text",
          "    Answers with this error.",
          "POPULATE count [prefix [size]]",
          "    Adds the strings key:0, key:1 and so on, unless they exist.",
          "PROTOCOL type",
          "    Answers with a sample of this reply type.");

  private final Engine engine;

  private DebugCommand(Engine engine) {
    this.engine = engine;
  }

  static void install(Engine engine) {
    engine
        .commands()
        .family(Group.SERVER)
        .add("DEBUG", -2, new DebugCommand(engine)::debug)
        .syntax(
            "(SLEEP seconds:double|SET-ACTIVE-EXPIRE (0|1)|ERROR text|POPULATE count:int [prefix [size:int]]|PROTOCOL type|HELP)")
        .summary("Helps to test clients, if enable-debug-command allows.")
        .flags(AdminCommands.OPERATOR);
  }

  private void debug(Call call) {
    if (!AdminCommands.isEnabled(call, Directives.ENABLE_DEBUG_COMMAND)) {
      throw new ErrorReply(
          "ERR DEBUG command not allowed. Start the server with enable-debug-command yes, or with"
              + " local to allow it from this machine only.");
    }
    if (call.count() == 2 && call.is(1, "HELP")) {
      call.reply().array(HELP.size());
      HELP.forEach(call.reply()::simple);
      return;
    }
    if (call.count() >= 3 && call.count() <= 5 && call.is(1, "POPULATE")) {
      populate(call);
      return;
    }
    switch (call.count() == 3 ? Names.lowerCase(call.arg(1)) : "") {
      case "sleep" -> sleep(call);
      case "set-active-expire" -> {
        call.keyspace().firesTimers(call.longArg(2) != 0);
        call.reply().ok();
      }
      case "error" -> throw new ErrorReply(call.text(2));
      case "protocol" -> writeSample(call, Names.lowerCase(call.arg(2)));
      default -> throw Names.unknownSubcommand(call);
    }
  }

  private static void sleep(Call call) {
    try {
      NANOSECONDS.sleep((long) (Doubles.parse(call.arg(2)) * 1e9));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    call.reply().ok();
  }

  private void populate(Call call) {
    long count = call.longArg(2, 0, NEGATIVE);
    String prefix = (call.count() > 3 ? call.text(3) : "key") + ":";
    long size = call.count() > 4 ? call.longArg(4, 0, NEGATIVE) : 0;
    // DEBUG is not flagged as a write, so the dispatcher has not checked that writes may run.

    if (engine.writeRefusal() != null
        || engine.pause().isActive()
        || engine.journal().replication() != null) {
      throw new ErrorReply("ERR DEBUG POPULATE needs a single server that takes writes");
    }
    // A key's array, its two numbers and its place in the table take less than 128 bytes.
    long keyBytes = 128L + prefix.length() + Math.min(size, Integer.MAX_VALUE);
    if (engine.memory().isFull()
        || keyBytes > Integer.MAX_VALUE
        || count > engine.memory().roomBytes() / keyBytes) {
      throw Scratch.noRoom();
    }
    Scratch scratch = new Scratch(call);
    scratch.countBytes(count * keyBytes);
    scratch.countRecorded(count * keyBytes);
    for (long index = 0; index < count; index++) {
      byte[] key = Bytes.of(prefix + index);
      byte[] value = Bytes.of("value:" + index);
      if (!call.db().contains(key)) {
        call.db()
            .setString(
                key, size == 0 ? value : Arrays.copyOf(value, (int) size), Database.NO_EXPIRY);
      }
    }
    call.reply().ok();
  }

  private static void writeSample(Call call, String type) {
    ReplySink reply = call.reply();
    int size = 3;
    switch (type) {
      case "string" -> reply.bulk("Hello World");
      case "integer" -> reply.integer(12345);
      case "double" -> reply.doubleText(Bytes.of("3.141"));
      case "bignum" -> reply.bigNumber(Bytes.of("1234567999999999999999999999999999999"));
      case "null" -> reply.nullBulk();
      case "true", "false" -> reply.bool(type.equals("true"));
      case "verbatim" -> Names.writeText(reply, "This is a verbatim\nstring");
      case "array" -> {
        reply.array(size);
        IntStream.range(0, size).forEach(reply::integer);
      }
      case "set" -> {
        reply.set(size);
        IntStream.range(0, size).forEach(reply::integer);
      }
      case "map" -> {
        reply.map(size);
        for (int key = 0; key < size; key++) {
          reply.integer(key);
          reply.bool(key == 1);
        }
      }
      case "attrib" -> {
        // No other reply has attributes, so a sink cannot write them. They go to a socket as raw
        // bytes.
        if (reply.isResp3() && reply == call.session().client().replies()) {
          byte[] attribute =
              Bytes.of("|1\r\n$14\r\nkey-popularity\r\n*2\r\n$7\r\nkey:123\r\n:90\r\n");
          call.session().client().writeRaw(attribute, attribute.length);
        }
        reply.bulk("Some real reply following the attribute");
      }
      case "push" -> {
        if (!reply.isResp3() || call.session().client().isInProcess()) {
          throw new ErrorReply("ERR RESP2 is not supported by this command");
        }
        reply.bulk("Some real reply following the push reply");
        call.session()
            .sendUnasked(
                sink -> {
                  sink.push(2);
                  sink.bulk("server-cpu-usage");
                  sink.integer(42);
                });
      }
      default ->
          throw new ErrorReply(
              "ERR Wrong protocol type name. Please use one of the following:"
                  + " string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false");
    }
  }
}
