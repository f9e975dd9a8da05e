package dev.millrace.broker;

import dev.millrace.broker.command.Engine;
import dev.millrace.broker.command.admin.AdminCommands;
import dev.millrace.broker.command.family.BitmapCommands;
import dev.millrace.broker.command.family.CounterCommands;
import dev.millrace.broker.command.family.DatabaseCommands;
import dev.millrace.broker.command.family.ExpireCommands;
import dev.millrace.broker.command.family.GeoCommands;
import dev.millrace.broker.command.family.HashCommands;
import dev.millrace.broker.command.family.HyperLogLogCommands;
import dev.millrace.broker.command.family.KeyCommands;
import dev.millrace.broker.command.family.ListCommands;
import dev.millrace.broker.command.family.ObjectCommands;
import dev.millrace.broker.command.family.PubSubCommands;
import dev.millrace.broker.command.family.SetCommands;
import dev.millrace.broker.command.family.SortCommands;
import dev.millrace.broker.command.family.SortedSetCommands;
import dev.millrace.broker.command.family.StringCommands;
import dev.millrace.broker.command.family.SubstringCommands;
import dev.millrace.broker.command.family.TransactionCommands;
import dev.millrace.broker.command.family.stream.StreamCommands;
import dev.millrace.broker.command.job.JobCommands;
import dev.millrace.broker.config.Host;
import dev.millrace.broker.script.Scripting;
import org.jspecify.annotations.Nullable;

/** The list of every command family. */
final class Families {
  private Families() {}

  static void install(Engine engine, @Nullable Host host) {
    KeyCommands.install(engine);
    ExpireCommands.install(engine);
    StringCommands.install(engine);
    ListCommands.install(engine);
    HashCommands.install(engine);
    SetCommands.install(engine);
    SortedSetCommands.install(engine);
    SortCommands.install(engine);
    ObjectCommands.install(engine);
    StreamCommands.install(engine);
    GeoCommands.install(engine);
    BitmapCommands.install(engine);
    HyperLogLogCommands.install(engine);
    SubstringCommands.install(engine);
    CounterCommands.install(engine);
    DatabaseCommands.install(engine);
    TransactionCommands.install(engine);
    PubSubCommands.install(engine);
    JobCommands.install(engine);
    AdminCommands.install(engine, host, Scripting.install(engine));
  }
}
