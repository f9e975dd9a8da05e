package dev.millrace.cluster.move;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.cluster.chunking.Reassembler;
import dev.millrace.cluster.move.Request.Kind;
import dev.millrace.cluster.thread.BoundedCalls;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The target's side of slot moves, which only carries out the source's requests. Any thread may
 * call.
 *
 * <p>A request may come late or twice, also from a deposed leader. So the number of the source's
 * latest attempt is in the replicated state, and requests of earlier attempts are refused.
 */
final class Importer implements KeyListener {
  /** An attempt whose chunks have all come to this replica, and whose keys are all still here. */
  private static final class Arrival {
    final long attempt;
    final Reassembler reassembler = new Reassembler();
    long lastSequence;

    Arrival(long attempt) {
      this.attempt = attempt;
    }
  }

  private final LocalShard shard;
  private final ClusterContext context;

  /** By source. Guarded by the engine. */
  private final Map<String, Arrival> arrivals = new HashMap<>();

  Importer(LocalShard shard, ClusterContext context) {
    this.shard = shard;
    this.context = context;
  }

  /** Returns once the outcome is committed. */
  void handle(Request request) {
    switch (request.kind()) {
      case BEGIN -> {
        if (!context.currentPlan().listed().containsKey(shard.id)) {
          throw new MoveException("it has been removed");
        }
        context.reviewSharedState();
        shard.steps.runCommitted(() -> begin(request));
      }
      case RECORDS, LIBRARIES -> receive(request);
      case TAKE_OVER, TAKE_OVER_LATE -> {
        shard.steps.runCommitted(() -> takeOver(request));
        context.claim(() -> shard.steps.callCommitted(() -> shard.slotsWith(Standing.SERVED)));
      }
      case ABANDON -> shard.steps.runCommitted(() -> abandon(request));
    }
  }

  @Override
  public void keyChanged(int database, byte[] key) {}

  /** A flush or a rebuild has taken keys that the next chunk may build on. */
  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    arrivals.clear();
  }

  private void begin(Request request) {
    BitSet slots = BitSet.valueOf(request.body());
    if (request.attempt() <= shard.ledger.lastAttemptFrom(request.source())) {
      throw new MoveException("that attempt has begun before");
    }
    if (!shard.allAre(slots, State.FOREIGN) || slots.intersects(shard.ledger.leftovers())) {
      throw new MoveException("it has yet to finish with an earlier move of these slots");
    }
    shard.ledger.noteAttemptFrom(request.source(), request.attempt());
    shard.slots.set(slots, incoming(request));
    arrivals.put(request.source(), new Arrival(request.attempt()));
  }

  private void receive(Request request) {
    Arrival arrival = shard.steps.call(() -> admit(request));
    List<byte[]> items = arrival.reassembler.unpack(request.body());
    for (byte[] item : items) {
      if (request.kind() == Kind.LIBRARIES) {
        loadLibrary(item);
      } else {
        shard.steps.run(() -> adopt(request, item));
      }
    }
    shard.steps.runCommitted(() -> arrivalOf(request));
  }

  private Arrival admit(Request request) {
    Arrival arrival = arrivalOf(request);
    if (request.sequence() != arrival.lastSequence + 1) {
      throw new MoveException("a chunk came out of turn");
    }
    arrival.lastSequence++;
    return arrival;
  }

  private void adopt(Request request, byte[] record) {
    arrivalOf(request);
    RecordAdoption.adopt(shard.engine, record);
  }

  /**
   * Loads one of the source's function libraries. A shard that serves slots keeps its own version.
   * One without slots takes the source's, since no client has been able to update its own.
   */
  private void loadLibrary(byte[] source) {
    if (shard.steps.call(() -> shard.slotsWith(Standing.SERVED).isEmpty())) {
      BoundedCalls.call(shard.broker, "FUNCTION", "LOAD", "REPLACE", source);
      return;
    }
    try {
      BoundedCalls.call(shard.broker, "FUNCTION", "LOAD", source);
    } catch (BrokerException e) {
      if (!String.valueOf(e.getMessage()).endsWith("already exists")) {
        throw e;
      }
    }
  }

  private void takeOver(Request request) {
    BitSet slots = shard.slotsWith(incoming(request));
    if (request.attempt() == shard.ledger.lastAttemptFrom(request.source()) && !slots.isEmpty()) {
      arrivals.remove(request.source());
      shard.serve(slots);
      if (request.kind() == Kind.TAKE_OVER_LATE) {
        shard.engine.storedState().resumeNow();
      }
    }
  }

  private void abandon(Request request) {
    if (request.attempt() >= shard.ledger.lastAttemptFrom(request.source())) {
      arrivals.remove(request.source());
      shard.ledger.noteAttemptFrom(request.source(), request.attempt());
      shard.drop(shard.slotsWith(incoming(request)));
    }
  }

  private Arrival arrivalOf(Request request) {
    Arrival arrival = arrivals.get(request.source());
    if (arrival == null
        || arrival.attempt != request.attempt()
        || arrival.attempt != shard.ledger.lastAttemptFrom(request.source())
        || shard.slotsWith(incoming(request)).isEmpty()) {
      throw new MoveException("it has changed its leader or been flushed since the attempt began");
    }
    return arrival;
  }

  private static Standing incoming(Request request) {
    return new Standing(State.INCOMING, request.source());
  }
}
