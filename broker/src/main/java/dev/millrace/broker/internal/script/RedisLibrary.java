package dev.millrace.broker.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** The {@code redis} table. */
final class RedisLibrary {
  private static final List<String> LOG_LEVEL_NAMES =
      List.of("LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING");
  private static final List<Level> LOG_LEVELS =
      List.of(Level.TRACE, Level.DEBUG, Level.INFO, Level.WARN);
  private static final int MAX_LOG_BYTES = 4096;
  private static final int WORK_PER_LOG_LINE = 200;
  private static final double REPL_ALL = 3;
  private static final String BAD_REPLY_ARGUMENT = "ERR wrong number or type of arguments";

  private RedisLibrary() {}

  /** Installs the part that a library may use while it is being loaded. */
  static Library installBasics(LuaTable globals) {
    Library redis = Library.named("redis", globals);
    redis.text("REDIS_VERSION", Version.REDIS);
    redis.table().put("REDIS_VERSION_NUM", versionNumber());
    redis.variadic("log", RedisLibrary::log);
    for (int level = 0; level < LOG_LEVEL_NAMES.size(); level++) {
      redis.table().put(LOG_LEVEL_NAMES.get(level), (double) level);
    }
    return redis;
  }

  static void install(LuaTable globals, ScriptKind kind, ScriptClient client) {
    Library redis = installBasics(globals);
    redis.variadic("call", client::call);
    redis.variadic("pcall", client::protectedCall);
    redis.variadic("acl_check_cmd", (state, arguments) -> client.isPermitted(arguments));
    redis.fixed("setresp", (state, version, b, c) -> setResp(state, version, client));
    redis.fixed("sha1hex", (state, value, b, c) -> sha1Hex(state, value));
    redis.fixed("error_reply", (state, text, b, c) -> errorReply(state, text));
    redis.fixed("status_reply", (state, text, b, c) -> statusReply(state, text));
    redis.fixed("set_repl", (state, targets, b, c) -> setRepl(state, targets));
    redis.table().put("REPL_NONE", 0.0);
    redis.table().put("REPL_AOF", 1.0);
    redis.table().put("REPL_SLAVE", 2.0);
    redis.table().put("REPL_REPLICA", 2.0);
    redis.table().put("REPL_ALL", REPL_ALL);
    if (kind == ScriptKind.SCRIPT) {
      // These give the constant answers that Redis gives while its debugger is off.
      redis.fixed("replicate_commands", (state, a, b, c) -> true);
      redis.fixed("breakpoint", (state, a, b, c) -> false);
      redis.fixed("debug", (state, a, b, c) -> Results.NONE);
    }
  }

  /** One byte for each part of the version. */
  private static double versionNumber() {
    return Arrays.stream(Version.REDIS.split("\\."))
        .mapToInt(Integer::parseInt)
        .reduce(0, (number, part) -> (number << Byte.SIZE) | part);
  }

  private static Object setResp(LuaState state, @Nullable Object version, ScriptClient client) {
    int number = onlyInteger(state, version, "setresp");
    if (number != 2 && number != 3) {
      throw Fields.failure("ERR RESP version must be 2 or 3.");
    }
    client.useResp3(number == 3);
    return Results.NONE;
  }

  /**
   * {@code redis.set_repl} changes nothing. Every write must be journalled, since later effects may
   * build on it.
   */
  private static Object setRepl(LuaState state, @Nullable Object targets) {
    int bits = onlyInteger(state, targets, "set_repl");
    if (bits < 0 || bits > REPL_ALL) {
      throw Fields.failure(
          "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
    }
    return Results.NONE;
  }

  private static int onlyInteger(LuaState state, @Nullable Object value, String function) {
    if (Arguments.count(state) != 1) {
      throw Fields.failure("ERR redis." + function + "() requires one argument.");
    }
    Double number = Values.toNumber(value);
    return number == null ? 0 : number.intValue();
  }

  private static LuaString sha1Hex(LuaState state, @Nullable Object value) {
    if (Arguments.count(state) != 1) {
      throw Fields.failure("ERR wrong number of arguments");
    }
    LuaString text = Values.toLuaString(value);
    byte[] bytes = text == null ? Bytes.EMPTY : text.bytes();
    state.workOnBytes(bytes.length);
    return state.memory().copy(Sha1.hex(bytes), 0, Sha1.HEX_LENGTH);
  }

  private static LuaTable statusReply(LuaState state, @Nullable Object value) {
    LuaTable reply =
        Arguments.count(state) == 1 && value instanceof LuaString text
            ? Fields.table(Fields.OK, text)
            : Fields.error(BAD_REPLY_ARGUMENT);
    return reply.chargeTo(state.memory());
  }

  /** The first word is the error's code, unless it is the only one. */
  private static LuaTable errorReply(LuaState state, @Nullable Object value) {
    String line = BAD_REPLY_ARGUMENT;
    if (Arguments.count(state) == 1 && value instanceof LuaString text) {
      String given = Fields.line(text);
      int start = given.startsWith("-") ? 1 : 0;
      int space = given.indexOf(' ');
      String code = space < 0 ? "ERR" : given.substring(start, space);
      line = code + " " + Fields.withoutOuterBreaks(given.substring(Math.max(start, space + 1)));
    }
    state.workOnBytes(line.length());
    LuaString error = state.memory().copy(Bytes.of(line), 0, line.length());
    return Fields.table(Fields.ERR, error).chargeTo(state.memory());
  }

  private static Object log(LuaState state, @Nullable Object[] arguments) {
    if (arguments.length < 2) {
      throw Fields.failure("ERR redis.log() requires two arguments or more.");
    }
    Double level = Values.toNumber(arguments[0]);
    if (level == null) {
      throw Fields.failure("ERR First argument must be a number (log level).");
    }
    if (level.intValue() < 0 || level.intValue() >= LOG_LEVELS.size()) {
      throw Fields.failure("ERR Invalid log level.");
    }
    state.work(WORK_PER_LOG_LINE);
    LoggerFactory.getLogger("dev.millrace.broker.script")
        .atLevel(LOG_LEVELS.get(level.intValue()))
        .addArgument(() -> logLine(arguments))
        .log("{}");
    return Results.NONE;
  }

  private static String logLine(@Nullable Object[] arguments) {
    StringBuilder line = new StringBuilder();
    for (int i = 1; i < arguments.length && line.length() < MAX_LOG_BYTES; i++) {
      LuaString word = Values.toLuaString(arguments[i]);
      if (word != null) {
        line.append(i == 1 ? "" : " ");
        line.append(Bytes.excerpt(word.bytes(), MAX_LOG_BYTES - line.length()));
      }
    }
    return new String(Bytes.of(line.toString()), UTF_8).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
  }
}
