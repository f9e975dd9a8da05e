package dev.millrace.broker.command.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.bytes.Doubles;
import dev.millrace.broker.command.Call;
import dev.millrace.broker.command.Engine;
import dev.millrace.broker.command.Group;
import dev.millrace.broker.config.Directives;
import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.reply.ReplySink;
import java.util.List;
import java.util.stream.IntStream;

/** The parts of {@code DEBUG} that test suites use, and that touch neither data nor files. */
final class DebugCommand {
  private static final List<String> HELP =
      List.of(
          "DEBUG <subcommand> [<arg> ...]. One of:",
          "SLEEP seconds",
          "    Holds up every client.",
          "SET-ACTIVE-EXPIRE 0|1",
          "    Stops or resumes the timers of keys and jobs. A key still expires when it is used.",
          "ERROR text",
          "    Answers with this error.",
          "PROTOCOL type",
          "    Answers with a sample of this reply type.");

  private DebugCommand() {}

  static void install(Engine engine) {
    engine
        .commands()
        .family(Group.SERVER)
        .add("DEBUG", -2, DebugCommand::debug)
        .syntax("(SLEEP seconds:double|SET-ACTIVE-EXPIRE (0|1)|ERROR text|PROTOCOL type|HELP)")
        .summary("Helps to test clients, if enable-debug-command allows.")
        .flags(AdminCommands.OPERATOR);
  }

  private static void debug(Call call) {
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
    switch (call.count() == 3 ? Names.lowerCase(call.arg(1)) : "") {
      case "sleep" -> sleep(call);
      case "set-active-expire" -> {
        call.engine().keyspace().firesTimers(call.longArg(2) != 0);
        call.reply().ok();
      }
      case "error" -> throw new ErrorReply(call.text(2));
      case "protocol" -> writeSample(call.reply(), Names.lowerCase(call.arg(2)));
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

  private static void writeSample(ReplySink reply, String type) {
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
      default ->
          throw new ErrorReply(
              "ERR Wrong protocol type name. Please use one of the following:"
                  + " string|integer|double|bignum|null|array|set|map|verbatim|true|false");
    }
  }
}
