package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.broker.internal.memory.ClientMemory;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Starts each {@code MIGRATE}, and tells those under way of changes. Only the engine's holder may
 * call.
 */
final class Migrations implements KeyListener {
  private static final int MAX_RUNNING = 64;

  private final Engine engine;
  private final List<Migration> running = new ArrayList<>();

  private Migrations(Engine engine) {
    this.engine = engine;
  }

  static Migrations of(Engine engine) {
    Migrations migrations = new Migrations(engine);
    engine.keyspace().addListener(migrations);
    // Key listeners are not told when the keyspace is rebuilt, so every key then counts as changed.
    engine
        .storedState()
        .onRestored(
            () -> {
              for (int database = 0; database < engine.keyspace().databaseCount(); database++) {
                migrations.keysChanged(database, key -> true);
              }
            });
    return migrations;
  }

  void start(Call call) {
    MigrateOptions options = new MigrateOptions(call);
    if (call.isNested()) {
      throw new ErrorReply(
          "ERR MIGRATE cannot run in a transaction or script, where every client would wait for the network");
    }
    if (running.size() >= MAX_RUNNING) {
      throw new ErrorReply("ERR " + MAX_RUNNING + " migrations are running already");
    }
    long heldBytes = running.stream().mapToLong(Migration::heapBytes).sum();
    Migration migration =
        new Migration(engine, call, options, engine.memory().heap().replyBytes() - heldBytes);
    if (migration.isEmpty()) {
      call.reply().simple("NOKEY");
      return;
    }
    // The payloads count as a client's memory. Closing their caller ends the transfer.
    ClientMemory.Account account = engine.clientMemory().open(0, call.session()::kill);
    Runnable onEnd =
        () -> {
          running.remove(migration);
          account.close();
        };
    engine.startWorker("millrace-migrate", () -> migration.run(onEnd));
    account.spare(true);
    account.set(migration.heapBytes());
    running.add(migration);
    call.suspend();
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    for (int i = 0; i < running.size(); i++) {
      running.get(i).keyChanged(database, key);
    }
  }

  @Override
  public void bookkeepingChanged(int database, byte[] key) {
    keyChanged(database, key);
  }

  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    running.forEach(migration -> migration.keysChanged(database, affected));
  }
}
