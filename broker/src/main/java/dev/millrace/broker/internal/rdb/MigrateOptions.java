package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;

/** The arguments of {@code MIGRATE}. Any thread may read them. */
final class MigrateOptions {
  private static final long DEFAULT_TIMEOUT_MILLIS = 1000;
  private static final int MAX_PORT = 0xFFFF;

  final String host;
  final int port;
  final long targetDatabase;

  /** How long the target may be silent. */
  final long timeoutMillis;

  List<byte[]> keys;

  /** The arguments for {@code AUTH}, if any. */
  List<byte[]> credentials = List.of();

  boolean copies;
  boolean replaces;

  MigrateOptions(Call call) {
    keys = call.args(3, 4);
    for (int i = 6; i < call.count(); i++) {
      if (call.is(i, "COPY")) {
        copies = true;
      } else if (call.is(i, "REPLACE")) {
        replaces = true;
      } else if (call.is(i, "AUTH", 1) || call.is(i, "AUTH2", 2)) {
        credentials = call.args(i + 1, i + (call.is(i, "AUTH") ? 2 : 3));
        i += credentials.size();
      } else if (!call.is(i, "KEYS")) {
        throw ErrorReply.syntax();
      } else if (call.arg(3).length > 0) {
        throw new ErrorReply(
            "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string");
      } else {
        keys = call.argsFrom(i + 1);
        break;
      }
    }
    long timeout = call.longArg(5);
    timeoutMillis = timeout > 0 ? timeout : DEFAULT_TIMEOUT_MILLIS;
    targetDatabase = call.longArg(4);
    host = call.text(1);
    port = (int) call.longArg(2, 1, MAX_PORT);
    // Java would take an empty host name to mean this machine.
    if (host.isEmpty()) {
      throw new ErrorReply("ERR the host is empty");
    }
  }
}
