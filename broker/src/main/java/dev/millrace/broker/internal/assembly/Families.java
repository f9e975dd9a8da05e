package dev.millrace.broker.internal.assembly;

import dev.millrace.broker.internal.bullmq.BullMqQueues;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.PrimaryDirectives;
import dev.millrace.broker.internal.config.Renaming;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.admin.AdminCommands;
import dev.millrace.broker.internal.handler.bitmap.BitmapCommands;
import dev.millrace.broker.internal.handler.geo.GeoCommands;
import dev.millrace.broker.internal.handler.hash.HashCommands;
import dev.millrace.broker.internal.handler.hyperloglog.HyperLogLogCommands;
import dev.millrace.broker.internal.handler.job.JobCommands;
import dev.millrace.broker.internal.handler.key.DatabaseCommands;
import dev.millrace.broker.internal.handler.key.ExpireCommands;
import dev.millrace.broker.internal.handler.key.KeyCommands;
import dev.millrace.broker.internal.handler.key.ObjectCommands;
import dev.millrace.broker.internal.handler.key.SortCommands;
import dev.millrace.broker.internal.handler.list.ListCommands;
import dev.millrace.broker.internal.handler.pubsub.PubSubCommands;
import dev.millrace.broker.internal.handler.set.SetCommands;
import dev.millrace.broker.internal.handler.sortedset.SortedSetCommands;
import dev.millrace.broker.internal.handler.stream.StreamCommands;
import dev.millrace.broker.internal.handler.string.CounterCommands;
import dev.millrace.broker.internal.handler.string.StringCommands;
import dev.millrace.broker.internal.handler.string.SubstringCommands;
import dev.millrace.broker.internal.handler.transaction.TransactionCommands;
import dev.millrace.broker.internal.rdb.RdbCommands;
import dev.millrace.broker.internal.replicaof.ReplicaOfCommands;
import dev.millrace.broker.internal.script.Scripting;
import org.jspecify.annotations.Nullable;

/** The list of every command family, in the order that clients tend to need them. */
final class Families {
  private Families() {}

  static void install(Engine engine, @Nullable Host host) {
    CommandTable commands = engine.commands();
    AdminCommands admin = new AdminCommands(engine, host);
    admin.installHandshake();
    commands.defer(admin::installClientCommands);
    commands.defer(() -> installBasics(engine));
    commands.defer(() -> installCollections(engine));
    commands.defer(() -> installRest(engine, admin, host));
    // Replay and import need every type, and a server should not keep its first clients waiting.
    if (engine.journal().keepsRecords()
        || host != null
        || engine.settings().isGiven(Directives.DIR)
        || engine.settings().isGiven(PrimaryDirectives.REPLICAOF)) {
      commands.complete();
    }
    for (Renaming renaming : engine.settings().get(Directives.RENAME_COMMAND)) {
      try {
        commands.rename(renaming.oldName(), renaming.newName());
      } catch (IllegalArgumentException e) {
        throw new SettingException("rename-command " + renaming.oldName() + ": " + e.getMessage());
      }
    }
  }

  private static void installBasics(Engine engine) {
    KeyCommands.install(engine);
    ExpireCommands.install(engine);
    StringCommands.install(engine);
    CounterCommands.install(engine);
    DatabaseCommands.install(engine);
    TransactionCommands.install(engine);
  }

  private static void installCollections(Engine engine) {
    ListCommands.install(engine);
    BullMqQueues.install(engine.keyspace());
    HashCommands.install(engine);
    SetCommands.install(engine);
    SortedSetCommands.install(engine);
    PubSubCommands.install(engine);
  }

  private static void installRest(Engine engine, AdminCommands admin, @Nullable Host host) {
    SortCommands.install(engine);
    ObjectCommands.install(engine);
    StreamCommands.install(engine);
    GeoCommands.install(engine);
    BitmapCommands.install(engine);
    HyperLogLogCommands.install(engine);
    SubstringCommands.install(engine);
    JobCommands.install(engine);
    Scripting scripting = Scripting.install(engine);
    RdbCommands.install(engine, scripting);
    ReplicaOfCommands.install(engine, scripting, host);
    admin.installRest(scripting);
  }
}
