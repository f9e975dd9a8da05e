package dev.millrace.broker.internal.handler.key;

import static dev.millrace.broker.internal.command.Category.DANGEROUS;
import static dev.millrace.broker.internal.command.Category.KEYSPACE;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static dev.millrace.broker.internal.command.Flag.STATEFUL;
import static dev.millrace.broker.internal.command.Flag.UNDOABLE;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.cluster.Router;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.tracking.Tracking;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Commands on whole databases. */
public final class DatabaseCommands {
  private final Tracking tracking;
  private final @Nullable Router router;

  private DatabaseCommands(Tracking tracking, @Nullable Router router) {
    this.tracking = tracking;
    this.router = router;
  }

  public static void install(Engine engine) {
    DatabaseCommands commands =
        new DatabaseCommands(engine.tracking(), engine.isCluster() ? engine.router() : null);
    engine
        .commands()
        .family(Group.CONNECTION)
        .add("SELECT", 2, DatabaseCommands::select)
        .syntax("index:int")
        .summary("Points this connection at one of the numbered databases.")
        .flags(LOADING, STALE, FAST, STATEFUL, UNDOABLE);
    CommandTable.Family server = engine.commands().family(Group.SERVER);
    server
        .add("DBSIZE", 1, call -> call.reply().integer(call.db().size()))
        .summary("Counts the keys in this database.")
        .flags(READONLY, FAST)
        .categories(KEYSPACE);
    server
        .add("FLUSHDB", -1, commands::flush)
        .syntax("[ASYNC|SYNC]")
        .summary("Empties this database.")
        .flags(WRITE)
        .categories(KEYSPACE, DANGEROUS);
    server
        .add("FLUSHALL", -1, commands::flushAll)
        .syntax("[ASYNC|SYNC]")
        .summary("Empties every database.")
        .flags(WRITE)
        .categories(KEYSPACE, DANGEROUS);
    server
        .add("SWAPDB", 3, DatabaseCommands::swap)
        .syntax("index1:int index2:int")
        .summary("Exchanges the contents of two databases.")
        .flags(WRITE, FAST)
        .categories(KEYSPACE, DANGEROUS);
  }

  /** The database that an argument numbers. */
  static Database database(Call call, int position) {
    long index = call.longArg(position, Integer.MIN_VALUE, Integer.MAX_VALUE);
    return call.keyspace().database(inRange(call, (int) index));
  }

  /** A cluster has only database 0. */
  static void refuseInCluster(Call call) {
    if (call.isCluster()) {
      String name = call.spec().name().toUpperCase(Locale.ROOT);
      throw new ErrorReply("ERR " + name + " is not allowed in cluster mode");
    }
  }

  private static void select(Call call) {
    if (call.longArg(1, Integer.MIN_VALUE, Integer.MAX_VALUE) != 0) {
      refuseInCluster(call);
    }
    call.session().select(database(call, 1).index());
    call.reply().ok();
  }

  private void flush(Call call) {
    checkFlush(call);
    call.db().flush();
    finishFlush(call);
  }

  private void flushAll(Call call) {
    checkFlush(call);
    for (int index = 0; index < call.keyspace().databaseCount(); index++) {
      call.keyspace().database(index).flush();
    }
    finishFlush(call);
  }

  // As on Redis, a caller that waits for the flush has an empty cache by the time it is answered.
  private void finishFlush(Call call) {
    if (router != null) {
      router.slots().forgetIncoming();
    }
    boolean waits = !call.isNested() && (call.count() == 1 || call.is(1, "SYNC"));
    tracking.invalidateAll(waits ? call.session() : null);
    call.reply().ok();
  }

  private void checkFlush(Call call) {
    // The import's next record may go on with a key that the flush would take.
    if (router != null && router.slots().isImporting()) {
      throw new ErrorReply(Router.IMPORTING);
    }
    if (call.count() > 2 || (call.count() == 2 && !call.is(1, "SYNC") && !call.is(1, "ASYNC"))) {
      throw ErrorReply.syntax();
    }
  }

  private static void swap(Call call) {
    refuseInCluster(call);
    int first = swapIndex(call.arg(1), "ERR invalid first DB index");
    int second = swapIndex(call.arg(2), "ERR invalid second DB index");
    if (inRange(call, first) != inRange(call, second)) {
      call.keyspace().swap(first, second);
    }
    call.reply().ok();
  }

  private static int swapIndex(byte[] argument, String error) {
    long index = Longs.parse(argument, error);
    if (index != (int) index) {
      throw new ErrorReply(error);
    }
    return (int) index;
  }

  private static int inRange(Call call, int index) {
    if (index < 0 || index >= (call.isCluster() ? 1 : call.settings().databases())) {
      throw new ErrorReply("ERR DB index is out of range");
    }
    return index;
  }
}
