package dev.millrace.broker;

import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Engine;
import dev.millrace.broker.internal.command.admin.AdminCommands;
import dev.millrace.broker.internal.command.family.BitmapCommands;
import dev.millrace.broker.internal.command.family.CounterCommands;
import dev.millrace.broker.internal.command.family.DatabaseCommands;
import dev.millrace.broker.internal.command.family.ExpireCommands;
import dev.millrace.broker.internal.command.family.GeoCommands;
import dev.millrace.broker.internal.command.family.HashCommands;
import dev.millrace.broker.internal.command.family.HyperLogLogCommands;
import dev.millrace.broker.internal.command.family.KeyCommands;
import dev.millrace.broker.internal.command.family.ListCommands;
import dev.millrace.broker.internal.command.family.ObjectCommands;
import dev.millrace.broker.internal.command.family.PubSubCommands;
import dev.millrace.broker.internal.command.family.SetCommands;
import dev.millrace.broker.internal.command.family.SortCommands;
import dev.millrace.broker.internal.command.family.SortedSetCommands;
import dev.millrace.broker.internal.command.family.StringCommands;
import dev.millrace.broker.internal.command.family.SubstringCommands;
import dev.millrace.broker.internal.command.family.TransactionCommands;
import dev.millrace.broker.internal.command.family.stream.StreamCommands;
import dev.millrace.broker.internal.command.job.JobCommands;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.rdb.RdbCommands;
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
    commands.defer(() -> installRest(engine, admin));
    // Replay and import need every type, and a server should not keep its first clients waiting.
    if (engine.journal().keepsRecords()
        || host != null
        || engine.settings().isGiven(Directives.DIR)) {
      commands.complete();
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
    HashCommands.install(engine);
    SetCommands.install(engine);
    SortedSetCommands.install(engine);
    PubSubCommands.install(engine);
  }

  private static void installRest(Engine engine, AdminCommands admin) {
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
    admin.installRest(scripting);
  }
}
