package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.RdbFormat;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.route.ExpiryRoutes;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.FrozenKeys;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.List;

/** The data at one moment, to be written as an RDB file by one thread while the engine goes on. */
final class FileExport implements AutoCloseable {
  private static final String WAYS_OUT =
      " is Millrace's own, and Redis cannot hold it. Set rdb-export-format to millrace for a file"
          + " that Millrace imports, or rdb-export-omit-queues to yes to leave out queues and routes";

  private final FrozenKeys keys;
  private final List<byte[]> libraries;
  private final List<List<byte[]>> routes = new ArrayList<>();
  private final RdbFormat format;
  private final boolean omitsQueues;
  private final boolean functionsOnly;
  private int version = Code.VERSION_REDIS_5;

  /** Freezes the data, for the file that the settings ask for. The engine is held. */
  FileExport(Engine engine, Scripting scripting, boolean functionsOnly) {
    this(
        engine,
        scripting,
        engine.settings().rdbFormat(),
        engine.settings().get(Directives.RDB_EXPORT_OMIT_QUEUES),
        functionsOnly);
  }

  /** Freezes the data, for a file that leaves nothing out. The engine is held. */
  static FileExport ofEverything(Engine engine, Scripting scripting) {
    return new FileExport(engine, scripting, RdbFormat.MILLRACE, false, false);
  }

  private FileExport(
      Engine engine,
      Scripting scripting,
      RdbFormat format,
      boolean omitsQueues,
      boolean functionsOnly) {
    this.functionsOnly = functionsOnly;
    this.format = format;
    this.omitsQueues = omitsQueues;
    libraries = scripting.librarySources();
    int databases = ExpiryRoutes.databaseCount(engine.keyspace(), engine.settings());
    for (int database = 0; database < databases; database++) {
      routes.add(
          functionsOnly || omitsQueues
              ? List.of()
              : ExpiryRoutes.export(engine.keyspace().metadata(), database));
    }
    keys = engine.keyspace().freezeKeys();
  }

  /** Finds the oldest version that holds the data, or says what the format cannot hold. */
  void chooseVersion() {
    if (!libraries.isEmpty()) {
      admit(Code.FUNCTION);
    }
    if (!routes.stream().allMatch(List::isEmpty)) {
      admit(Code.MILLRACE_ROUTE);
    }
    for (int index = 0; index < routes.size(); index++) {
      int database = index;
      forEachKey(
          database,
          (key, value, deadlineMillis) -> {
            try {
              admit(ValueWriter.typeOf(value, format));
            } catch (RdbException e) {
              throw e.atKey(database, key);
            }
          });
    }
  }

  void writeTo(RdbOutput out) {
    writeStart(version, libraries, out);
    for (int database = 0; database < routes.size(); database++) {
      // An empty database is left out, because a server with fewer databases refuses a file that
      // names it.
      if (!functionsOnly && (keys.size(database) > 0 || !routes.get(database).isEmpty())) {
        beginDatabase(database, routes.get(database), out);
        forEachKey(
            database,
            (key, value, deadlineMillis) -> writeKey(key, value, deadlineMillis, format, out));
      }
    }
    out.unsignedByte(Code.END).finish();
  }

  @Override
  public void close() {
    keys.close();
  }

  static void writeStart(int version, List<byte[]> libraries, RdbOutput out) {
    byte[] signature = Bytes.of(Code.signature(version));
    out.bytes(signature, 0, signature.length);
    out.unsignedByte(Code.AUXILIARY)
        .string(Bytes.of("millrace-ver"))
        .string(Bytes.of(Version.MILLRACE));
    Payloads.writeFunctions(libraries, out);
  }

  static void beginDatabase(int database, List<byte[]> routes, RdbOutput out) {
    out.unsignedByte(Code.SELECT_DATABASE).number(database);
    routes.forEach(route -> out.unsignedByte(Code.MILLRACE_ROUTE).string(route));
  }

  static void writeKey(
      byte[] key, Value value, long deadlineMillis, RdbFormat format, RdbOutput out) {
    if (deadlineMillis != Database.NO_EXPIRY) {
      out.unsignedByte(Code.DEADLINE_MILLIS).littleEndian(deadlineMillis, Long.BYTES);
    }
    int type = ValueWriter.typeOf(value, format);
    ValueWriter.write(value, type, out.unsignedByte(type).string(key));
  }

  private void admit(int type) {
    int needed = Code.versionOf(type);
    if (needed == Code.VERSION_MILLRACE && format != RdbFormat.MILLRACE) {
      throw new RdbException(
          (type == Code.MILLRACE_QUEUE ? "a job queue" : "an expiry route") + WAYS_OUT);
    }
    version = Math.max(version, needed);
  }

  private void forEachKey(int database, FrozenKeys.Visitor visitor) {
    if (!functionsOnly && keys.size(database) > 0) {
      keys.forEach(
          database,
          (key, value, deadlineMillis) -> {
            if (!(omitsQueues && value instanceof JobQueue)) {
              visitor.visit(key, value, deadlineMillis);
            }
          });
    }
  }
}
