package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.Router;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.route.ExpiryRoutes;

/** Installs job queues: the value type, its timers and hooks, and every command family. */
public final class JobCommands {
  private JobCommands() {}

  public static void install(Engine engine) {
    Jobs jobs =
        new Jobs(
            engine.keyspace(),
            engine.random(),
            bytes -> engine.memory().roomBytes() >= bytes,
            engine.admission()::consume);
    ExpiryRoutes routes = new ExpiryRoutes(jobs, engine.keyspace(), key -> isServed(engine, key));
    engine.storedState().onRestored(routes::reload);
    engine.storedState().onResumed(jobs::resume);
    engine.storedState().onResumed(jobs::reviewSchedules);
    engine.clockWatch().onSetBack(jobs::reviewSchedules);
    CommandTable.Family family = engine.commands().family(Group.QUEUE);
    new AddCommands(jobs).declare(family);
    new TakeCommand(jobs).declare(family);
    new HolderCommands(jobs).declare(family);
    new ReadCommands(jobs).declare(family);
    new ChangeCommands(jobs).declare(family);
    new QueueCommands(jobs).declare(family);
    new EventsCommand(jobs).declare(family);
    new ScheduleCommands(jobs).declare(family);
    Router router = engine.isCluster() ? engine.router() : null;
    ShardCommands.declare(family, router);
    new RouteCommands(routes, router).declare(family);
  }

  private static boolean isServed(Engine engine, byte[] key) {
    return !engine.isCluster()
        || engine.router().view() == null
        || engine.router().slots().serves(HashSlot.of(key));
  }
}
