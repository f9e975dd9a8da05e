package dev.millrace.cluster.move;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.pubsub.Subscriber;
import dev.millrace.broker.internal.session.Session;
import java.util.BitSet;
import java.util.function.Predicate;

/** Tells the clients of a leader or follower that slots have left. The engine is held. */
final class SlotLossNotifier {
  private final LocalShard shard;
  private BitSet held = new BitSet();

  SlotLossNotifier(LocalShard shard) {
    this.shard = shard;
  }

  void review() {
    BitSet gone = held;
    held = shard.slots.held();
    gone.andNot(held);
    if (!gone.isEmpty()) {
      announce(name -> gone.get(HashSlot.of(name)));
    }
  }

  private void announce(Predicate<byte[]> isGone) {
    Engine engine = shard.engine;
    engine.router().redirectBlocked();
    engine.watches().keysChanged(0, isGone);
    engine.tracking().invalidateAll(null);
    for (Session session : engine.sessions().listed()) {
      if (session.isSubscribed()) {
        session.subscriber().names(Scope.SHARD).stream()
            .filter(isGone)
            .forEach(channel -> unsubscribe(session, channel));
      }
    }
  }

  private void unsubscribe(Session session, byte[] channel) {
    Subscriber subscriber = session.subscriber();
    shard.engine.pubSub().unsubscribe(subscriber, Scope.SHARD, channel);
    int left = subscriber.count(Scope.SHARD);
    session.sendUnasked(
        sink -> {
          sink.push(3);
          sink.bulk(Scope.SHARD.unsubscribeWord());
          sink.bulk(channel);
          sink.integer(left);
        });
  }
}
