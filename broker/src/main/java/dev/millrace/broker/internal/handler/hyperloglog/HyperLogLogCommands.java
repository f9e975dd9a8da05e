package dev.millrace.broker.internal.handler.hyperloglog;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.hyperloglog.HyperLogLog;
import dev.millrace.broker.internal.types.hyperloglog.Union;

/** Commands that estimate how many distinct elements they have seen. */
public final class HyperLogLogCommands {
  private static final Event ADDED = new Event(NotifyFlag.STRING, "pfadd");

  private HyperLogLogCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family sketches = engine.commands().family(Group.HYPERLOGLOG);
    sketches
        .add("PFADD", -2, HyperLogLogCommands::add)
        .syntax("key [element...]")
        .summary("Shows elements to a HyperLogLog, and says whether it changed.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.INSERT);
    sketches
        .add("PFCOUNT", -2, HyperLogLogCommands::count)
        .syntax("key...")
        .summary("Estimates how many distinct elements these HyperLogLogs have seen together.")
        .flags(READONLY, Flag.MAY_REPLICATE)
        .keys(KeySpec.from(1, KeyUse.READ_AND_CACHE));
    sketches
        .add("PFMERGE", -2, HyperLogLogCommands::merge)
        .syntax("destkey:key [sourcekey:key...]")
        .summary("Adds to a HyperLogLog all that others have seen.")
        .flags(WRITE, DENYOOM)
        .keys(KeySpec.at(1, KeyUse.READ_INSERT), KeySpec.from(2, KeyUse.READ));
    HyperLogLogDebugCommands.declare(sketches);
  }

  private static void add(Call call) {
    byte[] key = call.arg(1);
    boolean changed = !call.db().contains(key);
    HyperLogLog sketch = writeOrCreate(call.db(), key);
    int maxSparseBytes = maxSparseBytes(call);
    for (int i = 2; i < call.count(); i++) {
      changed |= sketch.add(call.arg(i), maxSparseBytes);
    }
    if (changed) {
      call.db().announce(key, ADDED);
    }
    Replies.flag(call.reply(), changed);
  }

  private static void count(Call call) {
    if (call.count() > 2) {
      call.reply().integer(unionOfKeys(call).count());
      return;
    }
    StringValue string = call.db().read(call.arg(1), StringValue.TYPE);
    if (string == null) {
      call.reply().integer(0);
      return;
    }
    HyperLogLog sketch = new HyperLogLog(string);
    long count = sketch.count();
    // The count is kept in the string, where GET sees it, so keeping it is a write.
    if (sketch.isStale() && call.status().writeRefusal() == null) {
      writeOrCreate(call.db(), call.arg(1)).remember(count);
    }
    call.reply().integer(count);
  }

  private static void merge(Call call) {
    Union union = unionOfKeys(call);
    writeOrCreate(call.db(), call.arg(1)).become(union, maxSparseBytes(call));
    call.db().announce(call.arg(1), ADDED);
    call.reply().ok();
  }

  private static Union unionOfKeys(Call call) {
    Union union = new Union();
    for (byte[] key : call.argsFrom(1)) {
      StringValue string = call.db().read(key, StringValue.TYPE);
      if (string != null) {
        union.add(new HyperLogLog(string));
      }
    }
    return union;
  }

  static int maxSparseBytes(Call call) {
    long bytes = call.settings().get(Directives.HLL_SPARSE_MAX_BYTES);
    return (int) Math.min(bytes, Integer.MAX_VALUE);
  }

  static HyperLogLog writeOrCreate(Database db, byte[] key) {
    StringValue string = db.write(key, StringValue.TYPE);
    if (string == null) {
      string = db.writeOrCreate(key, StringValue.TYPE);
      string.writeAt(0, HyperLogLog.empty());
    }
    return new HyperLogLog(string);
  }
}
