package dev.millrace.cluster.move;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.cluster.SlotOwnership;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.LeaderSteps;
import dev.millrace.broker.internal.keyspace.KeyTransfer;
import java.util.BitSet;

/** The parts of one replica that moves work on. All but {@link #steps} need its engine. */
final class LocalShard {
  final String id;
  final Broker broker;
  final Engine engine;
  final LeaderSteps steps;
  final SlotOwnership slots;
  final Ledger ledger;
  final KeyTransfer keyTransfer;

  LocalShard(String id, Broker broker) {
    this.id = id;
    this.broker = broker;
    engine = broker.unwrap(Engine.class);
    steps = new LeaderSteps(engine);
    slots = engine.router().slots();
    ledger = new Ledger(engine.keyspace().metadata());
    keyTransfer = new KeyTransfer(engine.keyspace());
  }

  BitSet slotsWith(Standing standing) {
    return slots.all().getOrDefault(standing, new BitSet());
  }

  boolean allAre(BitSet some, State state) {
    return some.stream().allMatch(slot -> slots.standing(slot).state() == state);
  }

  void serve(BitSet some) {
    slots.set(some, Standing.SERVED);
    keyTransfer.wake();
  }

  /** Makes slots foreign, and leaves their keys to the {@link Sweeper}. */
  void drop(BitSet some) {
    slots.set(some, Standing.FOREIGN);
    ledger.addLeftovers(some);
  }

  long nowNanos() {
    return engine.clock().monotonicNanos();
  }
}
